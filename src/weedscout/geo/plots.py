"""The maps in a prescription's report."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import LogNorm
from matplotlib.patches import Patch, PathPatch
from matplotlib.path import Path as Outline
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from weedscout import reporting
from weedscout.classes import NAMES, WEED, WEED_CODES
from weedscout.geo.cells import in_metres
from weedscout.geo.drawing import DENSITY_COLOURS, INK, UNSURVEYED, UNSURVEYED_STYLE, path_of
from weedscout.geo.options import title_of
from weedscout.geo.prescription import Prescription
from weedscout.geo.surveyed_image import Footprint
from weedscout.geo.tangent_plane import Plane

SPRAYED, LEFT, BUFFER, NEVER = "#0072b2", "#f1efe8", "#b5dfc9", "#f4b6b0"
ALWAYS_STYLE = {"fill": False, "edgecolor": "#e69f00", "linewidth": 1.4, "zorder": 3}
_KEYS = NAMES | {WEED: "type not known"}
MOST_DOTS = 20_000
DENSITY_BINS = 120
IMAGERY_PX = 600
SEE_THROUGH = 0.7
Style = dict[str, Any]
Rgba = NDArray[np.uint8]
Painter = Callable[
    [Sequence[Footprint], tuple[float, float, float, float], tuple[int, int]], Rgba | None
]
"""Shows some images between west, south, east and north at some size, if they are at hand."""


class Backdrop(NamedTuple):
    """The imagery under the maps, and its west, east, south and north edges in a plane."""

    rgba: Rgba
    extent: tuple[float, float, float, float]


def backdrop_of(
    prescription: Prescription, plane: Plane, painter: Painter | None
) -> Backdrop | None:
    """None for a sampled flight, whose photos are specks on its maps."""
    if painter is None or prescription.options.sampled or prescription.field.is_empty:
        return None
    west, south, east, north = in_metres(prescription.field, plane).bounds
    sides = np.array([east - west, north - south])
    width, height = np.ceil(IMAGERY_PX * sides / sides.max()).astype(int).tolist()
    rgba = painter(prescription.survey.footprints, prescription.field.bounds, (width, height))
    return None if rgba is None else Backdrop(rgba, (west, east, south, north))


class _RoundLengths(MaxNLocator):
    """Ticks at round numbers of a unit of so many `metres`."""

    def __init__(self, metres: float) -> None:
        super().__init__("auto", steps=[1, 2, 5, 10])
        self._metres = metres

    def tick_values(self, vmin: float, vmax: float) -> list[float]:
        ticks = super().tick_values(vmin / self._metres, vmax / self._metres)
        return [each * self._metres for each in ticks]


def weed_map(prescription: Prescription, plane: Plane, backdrop: Backdrop | None) -> str:
    """Each weed or, if there are too many, their density."""
    axes, weeds = _field_plot(prescription, plane, "Weeds", backdrop), prescription.weeds
    x, y = plane.to_metres(weeds.longitude, weeds.latitude)
    keys = []
    if len(weeds) > MOST_DOTS:
        side = max(np.ptp(x), np.ptp(y), 1) / DENSITY_BINS
        edges = [np.arange(each.min(), each.max() + 2 * side, side) for each in (x, y)]
        units = prescription.options.measures
        density = (
            np.ma.masked_equal(np.histogram2d(x, y, edges)[0].T, 0) / (side / units.metres) ** 2
        )
        mesh = axes.pcolormesh(
            *edges, density, cmap=DENSITY_COLOURS, vmin=0, rasterized=True, zorder=2
        )
        axes.figure.colorbar(mesh, label=f"weeds per {units.length}²", shrink=0.7)
    else:
        size = float(np.clip(6000 / max(1, len(weeds)), 2, 24))
        palette = np.array([reporting.class_colour(code) for code in NAMES])
        dots: Style = {"edgecolors": INK, "linewidths": size / 80, "rasterized": True, "zorder": 2}
        axes.scatter(x, y, size, palette[weeds.code], **dots)
        present = [code for code in WEED_CODES if (weeds.code == code).any()]
        keys = [Patch(color=palette[code], label=_KEYS[code]) for code in present]
    return _finished(axes, prescription, plane, keys, "Where the weeds were found")


def estimate_maps(prescription: Prescription, name: str, plane: Plane) -> list[str]:
    """For a sampled flight: the estimate, and the upper bound that decides what is sprayed."""
    estimate = prescription.targeting.estimates[name]
    lattice, threshold = estimate.lattice, prescription.options.thresholds()[name]
    rows, columns = np.indices(np.add(lattice.shape, 1).tolist())
    x, y = plane.to_metres(*lattice.plane.to_degrees(*lattice.corners(columns, rows)))
    units = prescription.options.measures
    times = 1 if threshold.by_cover else units.metres**2
    level, upper = times * estimate.level(threshold), times * estimate.upper_density(threshold)
    scale = LogNorm(level / 4, max(4 * level, upper.max()), clip=True)
    photos = plane.to_metres(*lattice.plane.to_degrees(*estimate.places.T))
    captions = {
        "estimate": "The likeliest amount of weeds. Each dot is a photo, coloured by its weeds",
        "upper bound": "A cautious estimate. Ground above the blue line on the scale is sprayed",
    }
    plots = []
    for title, density in zip(captions, (times * estimate.density, upper), strict=True):
        axes = _field_plot(prescription, plane, f"{title_of(name)}: {title}")
        style: Style = {"cmap": DENSITY_COLOURS, "norm": scale, "rasterized": True, "zorder": 2}
        mesh = axes.pcolormesh(x, y, density.clip(level / 4), **style)
        mesh.set_clip_path(_outline(prescription.field, plane), axes.transData)
        shown = (times * estimate.measured).clip(level / 4)
        axes.scatter(*photos, 12, shown, edgecolors=INK, linewidths=0.3, **style)
        label = "% cover" if threshold.by_cover else f"weeds per {units.length}²"
        bar = axes.figure.colorbar(mesh, label=label, shrink=0.7, format="%g")
        bar.ax.axhline(level, color=SPRAYED)
        bar.ax.yaxis.set_minor_formatter("")
        plots.append(_finished(axes, prescription, plane, [], captions[title]))
    return plots


def zone_map(
    prescription: Prescription, name: str, plane: Plane, backdrop: Backdrop | None = None
) -> str:
    """The polygons of one spray map."""
    spray_map, units = prescription.maps[name], prescription.options.measures
    axes = _field_plot(prescription, plane, f"Spray map: {title_of(name)}", backdrop)
    zones = in_metres(spray_map.zones.polygons[spray_map.zones.sprayed], plane)
    rings = [shapely.get_coordinates(zone) for zone in zones]
    style: Style = {"color": SPRAYED, "linewidths": 0.2, "rasterized": True, "zorder": 2}
    alpha = SEE_THROUGH if backdrop else 1
    if backdrop:  # zones that touch would show their shared edges
        style |= {"alpha": alpha, "linewidths": 0, "antialiaseds": False}
    axes.add_collection(PolyCollection(rings, **style))
    keys = [Patch(color=SPRAYED, alpha=alpha, label=f"{spray_map.rate:g} {units.rate}")]
    keys += [] if backdrop else [Patch(facecolor=LEFT, edgecolor=UNSURVEYED, label="not sprayed")]
    caption = (
        f"{units.area_text(spray_map.sprayed_ha)} sprayed, {units.volume_text(spray_map.litres)}"
    )
    return _finished(axes, prescription, plane, keys, caption)


def _field_plot(
    prescription: Prescription, plane: Plane, title: str, backdrop: Backdrop | None = None
) -> Axes:
    units, ground = prescription.options.measures, prescription.field | prescription.buffer
    west, south, east, north = in_metres(ground, plane).bounds
    height = 2 + 4 * float(np.clip((north - south) / (east - west), 0.3, 0.9))
    axes = reporting.new_plot(f"East ({units.length})", f"North ({units.length})", (5.4, height))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(_RoundLengths(units.metres))
        axis.set_major_formatter(lambda metres, _: f"{metres / units.metres:,.6g}")
    axes.set_title(title, loc="left", fontsize=11, color=INK)
    outline = _outline(prescription.field, plane)
    axes.add_patch(PathPatch(outline, facecolor=LEFT, linewidth=0, zorder=0.8, rasterized=True))
    if backdrop:
        shown = axes.imshow(backdrop.rgba, extent=backdrop.extent, zorder=0.9)
        shown.set_clip_path(outline, axes.transData)
        axes.use_sticky_edges = False
    axes.add_patch(PathPatch(outline, fill=False, edgecolor=INK, linewidth=0.8, zorder=4))
    return axes


def _finished(
    axes: Axes, prescription: Prescription, plane: Plane, keys: list[Patch], caption: str
) -> str:
    grounds: dict[str, tuple[shapely.Geometry, Style]] = {
        "not surveyed": (prescription.unsurveyed, UNSURVEYED_STYLE | {"zorder": 3}),
        "buffer": (prescription.buffer, {"facecolor": BUFFER, "linewidth": 0}),
        "never spray": (prescription.never, {"facecolor": NEVER, "linewidth": 0}),
        "always spray": (prescription.always, ALWAYS_STYLE),
    }
    for label, (ground, style) in grounds.items():
        if not ground.is_empty:
            axes.add_patch(PathPatch(_outline(ground, plane), rasterized=True, **style))
            keys = [*keys, Patch(label=label, **style)]
    axes.set_aspect("equal", adjustable="datalim")
    axes.autoscale_view()
    if keys:
        axes.figure.legend(handles=keys, loc="outside lower center", ncols=3, frameon=False)
    return reporting.plot(axes, caption)


def _outline(geometry: shapely.Geometry, plane: Plane) -> Outline:
    return path_of(in_metres(geometry, plane))
