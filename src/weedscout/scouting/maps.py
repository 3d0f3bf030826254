"""The maps of a scouting report."""

from typing import Any

import numpy as np
import shapely
from matplotlib.artist import Artist
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import Colormap, LinearSegmentedColormap, ListedColormap, Normalize
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, PathPatch
from matplotlib.patheffects import withStroke
from mpl_toolkits.axes_grid1.anchored_artists import AnchoredSizeBar

from weedscout import reporting
from weedscout.core.ground import corners_of
from weedscout.geo.drawing import INK, UNSURVEYED_STYLE, path_of
from weedscout.geo.tangent_plane import Floats, Plane
from weedscout.scouting.amounts import species_group
from weedscout.scouting.overview import Overview, Spots, round_up
from weedscout.scouting.page import Page

STAND_COLOURS = LinearSegmentedColormap.from_list("", ["#f4f8fb", "#56b4e9", "#003a5c"])
WEED_COLOURS = LinearSegmentedColormap.from_list("", ["#fdf4f8", "#f768a1", "#ae017e", "#49006a"])
"""No soil or leaf has these colours."""
GAP_COLOUR = "#e0201b"
MOST_GAPS = 400
MOST_SPECIES = 4
SPARSE = 0.2
"""Spot photos cover less than this share of the ground among them, and are drawn as dots."""
_COVER = "% of the ground"
Style = dict[str, Any]


def weed_maps(page: Page, overview: Overview, spots: Spots, plane: Plane) -> list[str]:
    """Density and cover. The first is that which ranks the worst spots, and shows them."""
    amounts, layers = spots.amounts, [("Weed cover", _COVER, 100 * spots.amounts.cover("weeds"))]
    if amounts.is_scaled.any():
        unit = f"weeds per {page.say.square}" + ", at least" * overview.pieces.is_mat
        density = page.say.m2 * amounts.density("weeds")
        layers.insert(overview.goes_by_cover, ("Weed density", unit, density))
    first, *others = (_Map(page, overview, spots, plane, *each, WEED_COLOURS) for each in layers)
    halo = [withStroke(linewidth=3, foreground="white")]
    style: Style = {"color": INK, "weight": "bold", "path_effects": halo, "zorder": 7}
    for rank, (x, y) in enumerate(spots.places[overview.worst], 1):
        first.axes.annotate(str(rank), (x, y), (5, 5), textcoords="offset points", **style)
        first.axes.plot(x, y, "o", ms=10, mfc="none", mec=INK, mew=1.2, zorder=6)
    caption = "The numbers are the worst spots." if overview.worst else ""
    return [first.finished(caption), *(each.finished() for each in others)]


def species_maps(page: Page, overview: Overview, spots: Spots, plane: Plane) -> list[str]:
    """Rows with a map of each of the commonest species."""
    maps = []
    for number, name in enumerate(list(overview.pieces.species())[:MOST_SPECIES], 1):
        group, unit = species_group(name), f"weeds per {page.say.square}"
        if overview.goes_by_cover:
            layer = (_COVER, 100 * spots.amounts.cover(group))
        else:
            layer = (unit, page.say.m2 * spots.amounts.density(group))
        drawn = _Map(page, overview, spots, plane, name, *layer, WEED_COLOURS)
        drawn.name = f"map_species_{number}"
        maps.append(drawn.finished())
    return [reporting.row(*maps[at : at + 2], columns=2) for at in range(0, len(maps), 2)]


def stand_map(page: Page, overview: Overview, spots: Spots, plane: Plane) -> str:
    """The crop, and its longest gaps."""
    # A cell of whole row spacings holds as much row wherever it lies; any other shows stripes.
    spacing = 1e4 * overview.along_rows("plants_per_m") / overview.along_rows("plants_per_ha")
    side = spacing * max(2, round(spots.side / spacing)) if spacing > 0 else max(2, spots.side)
    spots = overview.spots_of(side) or spots
    layer = ("Crop cover", _COVER, 100 * spots.amounts.cover("crop"))
    if spots.amounts.is_scaled.any() and not overview.crop_has_closed:
        density = page.say.m2 * spots.amounts.density("crop")
        layer = ("Stand", f"{page.say.crop} plants per {page.say.square}", density)
    drawn, ground = _Map(page, overview, spots, plane, *layer, STAND_COLOURS), overview.ground
    if ground and drawn.squares and len(gaps := ground.gaps):
        longest = gaps.shape[np.argsort(-gaps.column("length_m"))[:MOST_GAPS]]
        lines = [ground.metres(shapely.get_coordinates(each)) for each in longest]
        style: Style = {"color": GAP_COLOUR, "linewidth": 1.2}
        drawn.axes.add_collection(LineCollection(lines, zorder=5, **style))
        label = "gaps" if len(gaps) <= MOST_GAPS else f"the {MOST_GAPS} longest gaps"
        drawn.keys.append(Line2D([], [], label=label, **style))
    return drawn.finished()


def _see_through(colours: Colormap) -> Colormap:
    """The imagery shows where the values are low."""
    steps = np.linspace(0, 1, 64)
    return ListedColormap(colours(steps, alpha=0.85 * steps**0.6))


class _Map:
    """A value for each spot, north up, with the field, the unsurveyed ground and a scale bar."""

    def __init__(
        self,
        page: Page,
        overview: Overview,
        spots: Spots,
        plane: Plane,
        title: str,
        unit: str,
        values: Floats,
        colours: Colormap,
    ) -> None:
        surveyed = overview.ground.surveyed if overview.ground else shapely.MultiPolygon()
        self.squares = 0 if surveyed.area < SPARSE * surveyed.convex_hull.area else spots.cells
        """How many of the spots are drawn as squares."""
        self.axes, self.keys, self._side = reporting.new_plot(), list[Artist](), spots.side
        self._page, self.name = page, "map_" + title.lower().replace(" ", "_")
        self.axes.set_title(title, loc="left", fontsize=11, color=INK)
        self.axes.set_axis_off()
        if self.squares and (imagery := page.imagery(overview)):
            colours = _see_through(colours)
            shown = self.axes.imshow(imagery.rgba, extent=imagery.extent, zorder=1.5)
            shown.set_clip_path(path_of(surveyed), self.axes.transData)
        scale = ScalarMappable(Normalize(0, np.nanmax(values) or 1), colours)
        self.axes.figure.colorbar(scale, ax=self.axes, label=unit, shrink=0.8)
        if self.squares:
            cells = np.s_[: self.squares]
            self._draw_squares(spots.places[cells], scale.to_rgba(values[cells]), surveyed)
            self._hatch(overview.unsurveyed)
        if len(dots := values[self.squares :]):
            self._draw_dots(spots.places[self.squares :], dots, scale)
        if overview.boundary:
            field = path_of(
                shapely.transform(overview.boundary, plane.to_metres, interleaved=False)
            )
            self.axes.add_patch(PathPatch(field, fill=False, ec=INK, lw=0.9, zorder=3))

    def finished(self, caption: str = "") -> str:
        """As a block of the report."""
        axes, box = self.axes, self.axes.dataLim
        extent = max(box.width, box.height, 1.0 if self.squares else 20.0)
        (x, y), pad = box.get_points().mean(axis=0), 0.05 * extent
        up = max(box.height, 0.5 * extent) / 2 + pad
        across = max(box.width / 2 + pad, up + pad)
        axes.set(xlim=(x - across, x + across), ylim=(y - up - 2 * pad, y + up), aspect="equal")
        axes.figure.figure.set_size_inches(5.4, 1.3 + 4 * (up + pad) / across)
        units = self._page.say.units
        length = round_up(extent / 8 / units.metres)
        words, length = f"{length:,g} {units.length}", length * units.metres
        bar: Style = {"frameon": False, "size_vertical": extent / 120, "color": INK, "borderpad": 0}
        axes.add_artist(AnchoredSizeBar(axes.transData, length, words, "lower left", **bar))
        axes.text(0.97, 0.01, "N ↑", transform=axes.transAxes, ha="right", color=INK, weight="bold")
        if self.keys:
            axes.figure.legend(
                handles=self.keys, loc="outside lower center", ncols=3, frameon=False
            )
        cells = f"Squares of {self._page.say.length(self._side)}." if self.squares else ""
        return self._page.charts.add(self.name, axes, f"{cells} {caption}".strip())

    def _draw_squares(self, middles: Floats, colours: Any, surveyed: shapely.Geometry) -> None:
        corners, outline = middles[:, None] + self._side * (corners_of(1) - 0.5), path_of(surveyed)
        mesh = PolyCollection(list(corners), fc=colours, lw=0, rasterized=True, zorder=2)
        mesh.set_antialiased(False)  # or their seams would show
        self.axes.add_collection(mesh, autolim=False)
        mesh.set_clip_path(outline, self.axes.transData)
        edge = PathPatch(outline, fill=False, ec="#aab4ad", lw=0.6, rasterized=True, zorder=3)
        self.axes.add_patch(edge)

    def _hatch(self, unsurveyed: shapely.Geometry) -> None:
        if not unsurveyed.is_empty:
            patch = PathPatch(path_of(unsurveyed), zorder=1, rasterized=True, **UNSURVEYED_STYLE)
            self.axes.add_patch(patch)
            self.keys.append(Patch(label="not surveyed", **UNSURVEYED_STYLE))

    def _draw_dots(self, places: Floats, values: Floats, scale: ScalarMappable) -> None:
        size, known = float(np.clip(8000 / len(values), 12, 90)), np.isfinite(values)
        order = np.flatnonzero(known)[np.argsort(values[known])]
        style: Style = {"linewidths": 0.6, "zorder": 4}
        x, y = places.T
        self.axes.scatter(x[order], y[order], size, scale.to_rgba(values[order]), ec=INK, **style)
        self.keys.append(
            Line2D([], [], ls="", marker="o", mec=INK, mfc=scale.cmap(0.4), label="photos")
        )
        if not known.all():
            self.axes.scatter(x[~known], y[~known], size / 2, INK, marker="x", **style)
            self.keys.append(Line2D([], [], ls="", marker="x", color=INK, label="without a scale"))
