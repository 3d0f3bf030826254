"""The maps of a scouting report."""

from typing import Any

import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, PathPatch
from matplotlib.patheffects import withStroke
from mpl_toolkits.axes_grid1.anchored_artists import AnchoredSizeBar

from weedscout import reporting
from weedscout.geo.drawing import DENSITY_COLOURS, INK, UNSURVEYED_STYLE, path_of
from weedscout.geo.tangent_plane import Floats, Plane
from weedscout.scouting.overview import Overview, Spots, round_up

STAND_COLOURS = LinearSegmentedColormap.from_list("", ["#f4f8fb", "#56b4e9", "#003a5c"])
WEED_COLOURS = LinearSegmentedColormap.from_list(
    "", ["#fbf8f1", *DENSITY_COLOURS(np.linspace(0.15, 1, 4))]
)
GAP_COLOUR = "#e0201b"
MOST_GAPS = 400
SPARSE = 0.2
"""Spot photos cover less than this share of the ground among them, and are drawn as dots."""
_SQUARE = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) / 2
Style = dict[str, Any]


class Maps:
    """Of an overview in which something has a place."""

    def __init__(self, overview: Overview, spots: Spots, plane: Plane) -> None:
        self._overview, self._spots, ground = overview, spots, overview.ground
        self._surveyed = ground.surveyed if ground else shapely.MultiPolygon()
        self._field = shapely.transform(overview.boundary, plane.to_metres, interleaved=False)
        is_sparse = self._surveyed.area < SPARSE * self._surveyed.convex_hull.area
        self._squares = 0 if is_sparse else spots.cells

    def weeds(self) -> list[str]:
        """Density and cover, the one that ranks the spots first."""
        amounts, overview = self._spots.amounts, self._overview
        maps = [("Weed cover", "% of the ground", 100 * amounts.cover("weeds"))]
        if amounts.is_scaled.any():
            unit = "weeds per m², at least" if overview.pieces.is_mat else "weeds per m²"
            maps.insert(overview.goes_by_cover, ("Weed density", unit, amounts.density("weeds")))
        drawn = [self._map(*each, WEED_COLOURS) for each in maps]
        for rank, spot in enumerate(overview.worst, 1):
            halo = [withStroke(linewidth=3, foreground="white")]
            style: Style = {"color": INK, "weight": "bold", "path_effects": halo, "zorder": 6}
            at = self._spots.places[spot]
            drawn[0][0].annotate(str(rank), at, (5, 5), textcoords="offset points", **style)
            drawn[0][0].plot(*at, "o", ms=9, mfc="none", mec=INK, mew=1.2, zorder=6)
        captions = ["The numbers are the worst spots." if overview.worst else "", ""]
        return [
            self._finished(*each, caption) for each, caption in zip(drawn, captions, strict=False)
        ]

    def stand(self) -> str:
        """The crop, and its longest gaps."""
        amounts, ground = self._spots.amounts, self._overview.ground
        if amounts.is_scaled.any():
            axes, keys = self._map(
                "Stand", "crop plants per m²", amounts.density("crop"), STAND_COLOURS
            )
        else:
            axes, keys = self._map(
                "Crop cover", "% of the ground", 100 * amounts.cover("crop"), STAND_COLOURS
            )
        if ground and self._squares and len(gaps := ground.gaps):
            longest = gaps.shape[np.argsort(-gaps.column("length_m"))[:MOST_GAPS]]
            lines = [ground.metres(shapely.get_coordinates(each)) for each in longest]
            axes.add_collection(LineCollection(lines, colors=GAP_COLOUR, linewidths=1.2, zorder=5))
            label = "gaps" if len(gaps) <= MOST_GAPS else f"the {MOST_GAPS} longest gaps"
            keys.append(Line2D([], [], color=GAP_COLOUR, label=label))
        return self._finished(axes, keys, "")

    def _map(self, title: str, unit: str, values: Floats, colours: Any) -> tuple[Axes, list[Any]]:
        axes, (_, places, cells, side, _) = reporting.new_plot(size=(5.4, 4.6)), self._spots
        axes.set_title(title, loc="left", fontsize=11, color=INK)
        axes.set_axis_off()
        scale = ScalarMappable(Normalize(0, np.nanmax(values) or 1), colours)
        filled, keys = scale.to_rgba(values), list[Any]()
        filled[np.isnan(values)] = 0
        if squares := self._squares:
            corners = places[:squares, None] + side * _SQUARE
            style: Style = {"linewidths": 0.3, "rasterized": True, "zorder": 2}
            mesh = PolyCollection(corners, color=filled[:squares], **style)
            axes.add_collection(mesh)
            mesh.set_clip_path(path_of(self._surveyed), axes.transData)
            edge = PathPatch(path_of(self._surveyed), fill=False, ec="#aab4ad", lw=0.6, zorder=3)
            axes.add_patch(edge).set_rasterized(True)
        if dots := len(places) - squares:
            size = float(np.clip(8000 / dots, 12, 90))
            order = squares + np.argsort(np.nan_to_num(values[squares:]))
            axes.scatter(
                *places[order].T, size, filled[order], edgecolors=INK, linewidths=0.6, zorder=4
            )
            key: Style = {"marker": "o", "ls": "", "mec": INK, "mew": 0.6}
            label = "a photo" if cells == squares else "photos"
            keys.append(Line2D([], [], mfc=colours(0.4), label=label, **key))
            if np.isnan(values).any():
                keys.append(Line2D([], [], mfc="none", label="without a scale", **key))
        axes.figure.colorbar(scale, ax=axes, label=unit, shrink=0.7)
        return axes, keys

    def _finished(self, axes: Axes, keys: list[Any], caption: str) -> str:
        if self._field:
            axes.add_patch(PathPatch(path_of(self._field), fill=False, ec=INK, lw=0.9, zorder=3))
        if self._squares and not (unsurveyed := self._overview.unsurveyed).is_empty:
            patch = PathPatch(path_of(unsurveyed), zorder=1, rasterized=True, **UNSURVEYED_STYLE)
            axes.add_patch(patch)
            keys.append(Patch(label="not surveyed", **UNSURVEYED_STYLE))
        box = axes.dataLim
        extent = max(box.width, box.height, 1.0 if self._squares else 20.0)
        (x, y), pad = box.get_points().mean(axis=0), 0.05 * extent
        across, up = max(box.width, 0.6 * extent) / 2 + pad, box.height / 2 + pad
        axes.set(xlim=(x - across, x + across), ylim=(y - up - 2 * pad, y + up), aspect="equal")
        length = round_up(extent / 8)
        words = f"{length:g} m" if length < 1000 else f"{length / 1000:g} km"
        bar: Style = {"frameon": False, "size_vertical": extent / 120, "color": INK, "borderpad": 0}
        axes.add_artist(AnchoredSizeBar(axes.transData, length, words, "lower left", **bar))
        axes.text(0.97, 0.01, "N ↑", transform=axes.transAxes, ha="right", color=INK, weight="bold")
        if keys:
            axes.figure.legend(handles=keys, loc="outside lower center", ncols=3, frameon=False)
        cells = f"Squares of {self._spots.side:g} m." if self._squares else ""
        return reporting.plot(axes, f"{cells} {caption}".strip())
