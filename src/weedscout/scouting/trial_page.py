"""The sections of a report on a trial: its treatments, their charts and its plots."""

import textwrap
from collections.abc import Iterable
from itertools import cycle
from typing import NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.dates import DateFormatter

from weedscout import reporting
from weedscout.aerial.dates import date_in
from weedscout.scouting import words
from weedscout.scouting.analysis import Comparison
from weedscout.scouting.measures import is_count, is_share
from weedscout.scouting.page import Page
from weedscout.scouting.trial import Trial
from weedscout.scouting.words import Terms
from weedscout.storage.csv_files import Row

_HEADS = {
    "weeds_per_m2": "Weeds per {}",
    "weeds_cover": "Weed cover (%)",
    "control_percent": "Control by count (%)",
    "control_cover_percent": "Control by cover (%)",
    "crop_per_m2": "{crop} per {}",
    "weeds_green_cover": "Green weed cover (%)",
    "control_green_percent": "Control by green cover (%)",
    "crop_size_cm2": "Leaf area of a plant ({size}²)",
    "crop_size_percent": "{crop} size (% of the control)",
    "crop_cover": "{crop} cover (%)",
    "crop_cover_percent": "{crop} cover (% of the control)",
    "crop_green_share": "Green share of the leaves (%)",
    "crop_green_percent": "{crop} greenness (% of the control)",
}
MOST_BARS = 60
SHARED_LETTER = "Treatments that share a letter do not clearly differ."


class KeyTable(NamedTuple):
    """A trial's main figures as text: the heads of the names and of the figures, and the rows."""

    names: list[str]
    figures: list[str]
    rows: list[list[str]]


def head(column: str, say: Terms) -> str:
    """A column's title, with its unit."""
    return _HEADS[column].format(say.square, crop=say.crop.capitalize(), size=say.units.size)


def factor(column: str, say: Terms) -> float:
    """From a column's cells to the unit in its title."""
    column = column.removesuffix("_se")
    if column == "crop_size_cm2":
        return say.units.cm**-2
    return say.m2 if is_count(column) else 100 if is_share(column) else 1


def label(name: str) -> str:
    """A name as it fits beside an axis."""
    return textwrap.fill(name, 26, max_lines=2, placeholder="…")


def compared(rows: Iterable[Row]) -> tuple[list[str], list[str]]:
    """The measures of the weeds and of their control. With a mat anywhere, cover comes first."""
    rows = list(rows)
    step = -1 if any(row["count_is_lower_bound"] for row in rows) else 1
    return _known(rows, list(_HEADS)[:2][::step]), _known(rows, list(_HEADS)[2:4][::step])


def treatment_sections(page: Page, trial: Trial, comparisons: list[Comparison]) -> list[str]:
    """A table for each date, and charts of the last one and of the course."""
    every = list(trial.treatments.values())
    measures, controls = compared(every)
    crop = ["crop_per_m2"] * any(row["crop_per_m2"] > 0 for row in every)
    blocks: list[str] = [reporting.heading("Treatments")]
    for day in reversed(trial.dates):
        own = _on(day, every)
        columns = [*measures, *_known(own, controls), *crop]
        rows = [
            [row["treatment"], row["plots"], *(mean_cell(row, each, page.say) for each in columns)]
            for row in own
        ]
        header = ["Treatment", "Plots", *(head(each, page.say) for each in columns)]
        caption = [day, "before spraying" * trial.is_before_spraying(day)]
        blocks.append(reporting.table(header, rows, caption=", ".join(filter(None, caption))))
    about = "Each figure is the mean of the plots ± its standard error."
    if controls:
        about += f" Control is the reduction against {trial.control} on the same date"
        about += ", block by block" * trial.has_blocks
        is_corrected = any(row.get("baseline_date") for row in every)
        about += ", corrected for the count before spraying." if is_corrected else "."
    blocks.append(reporting.text(about))
    if len(trial.plot_list.details) > MOST_BARS:
        return blocks
    blocks += in_twos(
        [bar_chart(page, trial, each, comparisons) for each in (*controls, *measures)]
    )
    if len(trial.dates) > 1:
        blocks.append(reporting.heading("Time course", 3))
        blocks.append(reporting.row(*(_course(page, trial, each) for each in measures), columns=2))
    return blocks


def plot_section(trial: Trial, say: Terms) -> list[str]:
    """A line for each plot and date."""
    plots = list(trial.plots.values())
    names = [each for each in ("plot", "treatment", "block", "date") if any(r[each] for r in plots)]
    columns = [*compared(plots)[0], *["crop_per_m2"] * any(r["crop_per_m2"] > 0 for r in plots)]
    rows = [
        [*map(row.get, names), row["images"], *(_value(row, each, say) for each in columns)]
        for row in plots
    ]
    header = [*map(str.capitalize, names), "Images", *(head(each, say) for each in columns)]
    return [reporting.heading("Plots"), reporting.table(header, rows, text_columns=2)]


def key_table(trial: Trial, say: Terms) -> KeyTable:
    """For a terminal, or the web page."""
    names = ["treatment", *(["date"] if any(trial.dates) else []), "plots"]
    columns = [each for part in compared(trial.treatments.values()) for each in part]
    rows = [
        [*(str(row[name]) for name in names), *(mean_cell(row, each, say) for each in columns)]
        for row in trial.treatments.values()
    ]
    return KeyTable(list(map(str.capitalize, names)), [head(each, say) for each in columns], rows)


def in_twos(charts: list[str]) -> list[str]:
    """Rows of two."""
    return [reporting.row(*charts[at : at + 2], columns=2) for at in range(0, len(charts), 2)]


def letters_of(comparisons: Iterable[Comparison], day: str, measure: str) -> dict[str, str]:
    """Those of each treatment, if the measure was tested on that date."""
    for each in comparisons:
        if (each.date, each.measure) == (day, measure) and each.anova:
            return dict(zip(each.plots, each.anova.letters, strict=True))
    return {}


def treatment_axes(title: str, names: list[str], spare: float = 0) -> Axes:
    """For a horizontal bar at 0, 1 and so on for each treatment, with `spare` inches for a key."""
    axes = reporting.new_plot(title, "", (5.4, 1.3 + spare + 0.4 * len(names)))
    axes.set_yticks(range(len(names)), list(map(label, names)))
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.axvline(0, color="#5c6962", linewidth=0.8)
    axes.grid(False, axis="y")
    axes.use_sticky_edges = False
    return axes


def _known(rows: list[Row], columns: list[str]) -> list[str]:
    return [each for each in columns if any(np.isfinite(row[each]) for row in rows)]


def _on(day: str, rows: Iterable[Row]) -> list[Row]:
    return [row for row in rows if row["date"] == day]


def _shown(rows: list[Row], column: str, say: Terms) -> np.ndarray:
    return np.array([row[column] for row in rows], float) * factor(column, say)


def _value(row: Row, column: str, say: Terms) -> str:
    counts_weeds = is_count(column) and column != "crop_per_m2"
    is_bound = bool(row["count_is_lower_bound"] and counts_weeds and row[column] > 0)
    return words.at_least(is_bound) + words.amount(row[column] * factor(column, say))


def mean_cell(row: Row, column: str, say: Terms) -> str:
    """A cell with a treatment's mean and its standard error."""
    mean, error = _value(row, column, say), round(row[f"{column}_se"] * factor(column, say), 6)
    if column.endswith("_percent") and 99 < round(row[column], 6) < 100:
        mean = f"{min(row[column], 99.9):.1f}"  # 100 would say that nothing is left
    decimals = int(0 < error < 1) if error >= 10 or "." not in mean else len(mean.partition(".")[2])
    return mean if np.isnan(error) else f"{mean} ± {error:,.{decimals}f}"


def bar_chart(page: Page, trial: Trial, column: str, comparisons: list[Comparison]) -> str:
    """The treatments on the last date that has the figure, with a dot for each plot."""
    every, say = trial.treatments.values(), page.say
    day = [row["date"] for row in every if np.isfinite(row[column])][-1]
    rows, plots = _on(day, every), _on(day, trial.plots.values())
    axes = treatment_axes(head(column, say), [row["treatment"] for row in rows])
    means, errors = (_shown(rows, name, say) for name in (column, f"{column}_se"))
    colours = ["#c5ccc7" if row["treatment"] == trial.control else "#8cc4e6" for row in rows]
    axes.barh(range(len(rows)), means, 0.65, xerr=errors, color=colours, capsize=4)
    lines = {row["treatment"]: line for line, row in enumerate(rows)}
    x, y = _shown(plots, column, say), [lines[row["treatment"]] for row in plots]
    axes.scatter(x, y, 14, facecolors="white", edgecolors="#1d2722", linewidths=0.7, zorder=3)
    if column.startswith("control"):
        axes.set_xlim(right=104)
    about = f"{day}: means" if day else "Means"
    about += " ± standard errors. Each dot is a plot."
    if letters := letters_of(comparisons, day, column):
        about += f" {SHARED_LETTER}"
    for name, own in letters.items():
        axes.text(1.02, lines[name], own, transform=axes.get_yaxis_transform(), va="center")
    return page.charts.add(column, axes, about)


def _course(page: Page, trial: Trial, column: str) -> str:
    names = trial.plot_list.treatments
    axes = reporting.new_plot("", head(column, page.say), (5.4, 3.6 + 0.22 * (len(names) // 2)))
    days, lines = _time_axis(axes, trial.dates), list[Artist]()
    for name, marker in zip(names, cycle("osD^v"), strict=False):
        rows = [trial.treatments[day, name] for day in trial.dates]
        means, errors = (_shown(rows, each, page.say) for each in (column, f"{column}_se"))
        drawn = axes.errorbar(days, means, errors, marker=marker, markersize=5, capsize=3)
        lines.append(drawn.lines[0])
    axes.set_ylim(bottom=0)
    labels = list(map(label, names))
    axes.figure.legend(lines, labels, loc="outside lower center", ncols=2, frameon=False)
    return page.charts.add(f"course_{column}", axes, "Means with their standard errors.")


def _time_axis(axes: Axes, days: list[str]) -> np.ndarray:
    """Where each assessment lies: at its date or, if one is only a name, at equal steps."""
    if any(date_in(each) != each for each in days):
        axes.set_xticks(range(len(days)), list(map(label, days)))
        return np.arange(len(days))
    moments = np.array(days, "datetime64[D]")
    axes.set_xticks(moments[:: 1 + len(days) // 8])
    axes.xaxis.set_major_formatter(
        DateFormatter("%d %b" if days[0][:4] == days[-1][:4] else "%b %Y")
    )
    return moments
