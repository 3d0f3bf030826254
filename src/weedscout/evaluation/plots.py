"""The sensitivity curve and the reliability plot, with a line per model."""

from collections.abc import Mapping
from itertools import cycle
from typing import Any

from matplotlib.axes import Axes

from weedscout.reporting import SERIES, new_plot, plot

_MARGIN = (-0.03, 1.03)


def sensitivity_plot(models: Mapping[str, dict[str, Any]], chosen: float) -> str:
    """Weeds found and crop hit at each sensitivity."""
    axes = new_plot("sensitivity", "share of regions")
    axes.axvline(chosen, color="#aab4ad", linewidth=1)
    for (name, scores), colour in zip(models.items(), cycle(SERIES)):
        curve = scores["sensitivity_curve"]
        for key, style in (("weeds_found", "-"), ("crop_hit", "--")):
            if scores[key] is not None:
                label = key.replace("_", " ") + (f", {name}" if len(models) > 1 else "")
                x, y = ([point[axis] for point in curve] for axis in ("sensitivity", key))
                axes.plot(x, y, style, color=colour, marker="o", markersize=3, label=label)
    caption = f"A higher sensitivity finds more weeds and hits more crop. Scores are at {chosen:g}."
    return _finished(axes, caption)


def reliability_plot(models: Mapping[str, dict[str, Any]]) -> str:
    """How often calls of each confidence were right."""
    axes = new_plot("confidence", "share of calls that are right")
    axes.plot([0, 1], [0, 1], color="#aab4ad", linewidth=1)
    for (name, scores), colour in zip(models.items(), cycle(SERIES)):
        calibration = scores["calibration"]
        if bins := calibration["bins"]:
            x, y = ([each[axis] for each in bins] for axis in ("confidence", "right"))
            label = f"ECE {calibration['ece']:.3f}, Brier {calibration['brier']:.3f}"
            label += f", {name}" if len(models) > 1 else ""
            areas = [8 + 300 * each["plants"] / calibration["plants"] for each in bins]
            # No line joins the dots: it would draw the eye to bins that hold one or two plants.
            axes.scatter(x, y, areas, color=colour, alpha=0.7, lw=0, clip_on=False, label=label)
    caption = (
        "Confidence that means what it says lies on the diagonal. Larger dots hold more plants."
    )
    return _finished(axes, caption)


def _finished(axes: Axes, caption: str) -> str:
    axes.set(xlim=_MARGIN, ylim=_MARGIN)
    if axes.get_legend_handles_labels()[0]:
        axes.legend(fontsize=8, edgecolor="none", markerscale=0.7)
    return plot(axes, caption)
