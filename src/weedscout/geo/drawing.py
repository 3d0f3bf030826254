"""What the maps of all reports are drawn with."""

from typing import Any

import shapely
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.path import Path as Outline

from weedscout.geo.polygons import polygons_of

UNSURVEYED, INK = "#8a8f8c", "#1d2722"
DENSITY_COLOURS = LinearSegmentedColormap.from_list("", ["#f9dcc0", "#d55e00", "#3d1a00"])
UNSURVEYED_STYLE: dict[str, Any] = {
    "fill": False,
    "hatch": "////",
    "edgecolor": "#5c6962",
    "linewidth": 0.4,
}


def path_of(geometry: shapely.Geometry) -> Outline:
    """Polygons with their holes, for Matplotlib."""
    polygons = shapely.orient_polygons(polygons_of(geometry))
    rings = (shapely.get_coordinates(ring) for ring in shapely.get_rings(polygons))
    return Outline.make_compound_path(*(Outline(ring, closed=True) for ring in rings))
