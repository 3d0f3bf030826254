"""The part of a trial's report on each type of weed, and on each species."""

from typing import Any

import numpy as np

from weedscout import reporting
from weedscout.notices import Notice
from weedscout.scouting.amounts import GROUPS, TITLES, UNNAMED, species_group, title_of
from weedscout.scouting.analysis import Comparison
from weedscout.scouting.measures import KINDS, parts_of
from weedscout.scouting.page import Page, sentence
from weedscout.scouting.trial import Trial
from weedscout.scouting.trial_page import (
    MOST_BARS,
    SHARED_LETTER,
    compared,
    factor,
    head,
    in_twos,
    label,
    letters_of,
    mean_cell,
    treatment_axes,
)

MOST_SHOWN = 6
NOTABLE = 0.1
"""From this share of weeds without a type or species, the reader is told at the top."""


def unnamed_notices(trial: Trial, least: float = NOTABLE) -> list[Notice]:
    """How many weeds the figures by type and by species leave out on the last date."""
    plots, notices = trial.on(trial.last_date), []
    weeds = trial.count(plots, "weeds")
    treated = [each for each in plots if each.plot.treatment != trial.control]
    for what, groups in {"type": ["untyped"], "species": [*UNNAMED] * bool(trial.species)}.items():
        if not (count := trial.count(plots, *groups)) or count < least * weeds:
            continue
        text = (
            "{count:,} of the {weeds:,} weeds ({share:.0%}) have no {what}, so the figures by "
            "{what} leave them out"
        )
        left, unnamed = trial.count(treated, "weeds"), trial.count(treated, *groups)
        shares = unnamed / max(1, left), (count - unnamed) / max(1, weeds - left)
        if 0 < left < weeds and shares[0] > shares[1] + NOTABLE:
            text += (
                ". They are {treated:.0%} of the weeds in the treated plots and {untreated:.0%} "
                "of those in the control, so the control by {what} is probably too high"
            )
        values: dict[str, Any] = {
            "count": count,
            "weeds": weeds,
            "share": count / weeds,
            "what": what,
        }
        notices.append(Notice(f"no_{what}", text, **values, treated=shares[0], untreated=shares[1]))
    return notices


def species_sections(page: Page, trial: Trial, comparisons: list[Comparison]) -> list[str]:
    """The amount of each type and species in every treatment on the last date, and its control."""
    kinds = {"type": ["grass", "broadleaf"], "species": [*map(species_group, trial.species)]}
    return [
        block
        for what, groups in kinds.items()
        for block in _section(page, trial, comparisons, what, groups)
    ]


def _section(
    page: Page, trial: Trial, comparisons: list[Comparison], what: str, groups: list[str]
) -> list[str]:
    day, say = trial.last_date, page.say
    rows = trial.rows_on(day)
    measure = compared(rows.values())[0][0]
    kind = parts_of(measure)[1]
    groups = [g for g in groups if any(row[f"{g}_{kind}"] > 0 for row in rows.values())]
    if not (shown := groups[:MOST_SHOWN]):
        return []

    def table(figure: str, title: str) -> list[str]:
        if not any(np.isfinite(row[f"{g}_{figure}"]) for g in shown for row in rows.values()):
            return []
        cells = {name: [name] for name in rows}
        for column in (f"{group}_{figure}" for group in shown):
            letters = letters_of(comparisons, day, column)
            for name, row in rows.items():
                cells[name].append(f"{mean_cell(row, column, say)} {letters.get(name, '')}".strip())
        header, caption = ["Treatment", *map(title_of, shown)], f"{title}, {day}" if day else title
        return [reporting.table(header, cells.values(), caption=caption)]

    left_out = [each for each in unnamed_notices(trial, 0) if each.kind == f"no_{what}"]
    about = [f"Each figure is a mean ± its standard error. {SHARED_LETTER}"]
    about += [sentence(each, page.wording) for each in left_out] or [f"Every weed has a {what}."]
    if len(groups) > len(shown):
        about.append(f"These are the {len(shown)} commonest of {len(groups)} species.")
    parts = [*table(kind, head(measure, say))]
    for control in dict.fromkeys((KINDS[kind], KINDS["cover"])):
        parts += table(control, head(control, say))
    parts += [_chart(page, trial, what, shown, kind)] if len(rows) <= MOST_BARS else []
    parts = in_twos(parts) if len(shown) <= 2 else [*parts[:-1], *in_twos(parts[-1:])]
    return [reporting.heading(f"By {what}"), *map(reporting.text, about), *parts]


def _chart(page: Page, trial: Trial, what: str, groups: list[str], kind: str) -> str:
    rows, total = trial.rows_on(trial.last_date), f"weeds_{kind}"
    axes = treatment_axes(head(total, page.say), list(rows), 0.25 * (len(groups) // 2 + 1))

    def means(measure: str) -> np.ndarray:
        return np.array([row[measure] for row in rows.values()]) * factor(measure, page.say)

    left, bars, names = np.zeros(len(rows)), [], list(map(title_of, groups))
    for group, usual in zip(groups, reporting.SERIES, strict=False):
        colour = reporting.class_colour(GROUPS[group][0]) if group in GROUPS else usual
        bars.append(
            axes.barh(range(len(rows)), own := means(f"{group}_{kind}"), 0.65, left, color=colour)
        )
        left = left + own
    if ((rest := means(total) - left) > 1e-9).any():
        bars.append(axes.barh(range(len(rows)), rest, 0.65, left, color="#c5ccc7"))
        names.append("Other, or not known" if what == "species" else TITLES["untyped"])
    axes.figure.legend(
        [each[0] for each in bars],
        [*map(label, names)],
        loc="outside lower center",
        ncols=2,
        frameon=False,
    )
    return page.charts.add(f"by_{what}", axes, "The mean of each treatment.")
