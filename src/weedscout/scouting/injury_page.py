"""The part of a trial's report on plants that are alive but injured: weeds, and the crop."""

import numpy as np

from weedscout import reporting
from weedscout.scouting import words
from weedscout.scouting.analysis import Comparison
from weedscout.scouting.measures import OF_CROP
from weedscout.scouting.page import Page
from weedscout.scouting.trial import Trial
from weedscout.scouting.trial_page import (
    MOST_BARS,
    bar_chart,
    head,
    in_twos,
    letters_of,
    mean_cell,
    treatment_axes,
)
from weedscout.scouting.words import Terms
from weedscout.storage.csv_files import Row

INJURED = 0.75
"""Weeds are called discoloured if they are less green than this share of the control's."""
_OF_WEEDS = ("weeds_cover", "weeds_green_cover", "control_cover_percent", "control_green_percent")
_GREEN, _NOT_GREEN = "#009e73", "#e69f00"
_MOST_NAMED = 4
_SLIGHT = 5
"""A loss of so many percent is not worth the reader's first look."""
_PERCENTS = {measure: column for column, measure in OF_CROP.items()}


def injury_answer(trial: Trial, comparisons: list[Comparison], say: Terms) -> list[str]:
    """The treatments whose weeds are discoloured, and those that harmed the crop."""
    day, rows, said = trial.last_date, trial.rows_on(trial.last_date), list[str]()
    if trial.control is None or trial.is_before_spraying(day):
        return said
    green = {name: _green_share(row) for name, row in rows.items()}
    pale = [name for name in green if green[name] < INJURED * green[trial.control]]
    if pale := sorted(pale, key=green.__getitem__):
        shares = [f"{words.called(name)} ({green[name]:.0%} green)" for name in pale]
        said.append(
            f"The surviving weeds are discoloured in {words.in_a_row(shares, _MOST_NAMED)}. "
            "They may yet recover, so they count as alive, except in the control by green cover."
        )
    return [*said, *_crop_answer(trial, trial.control, comparisons, say)]


def _crop_answer(
    trial: Trial, control: str, comparisons: list[Comparison], say: Terms
) -> list[str]:
    rows, said, unharmed = trial.rows_on(trial.last_date), [], []
    harms = {"thinner": "crop_per_m2", "smaller": _size_of(rows), "less green": "crop_green_share"}
    for harm, measure in harms.items():
        letters = letters_of(comparisons, trial.last_date, measure)
        if control not in letters or not rows[control][measure]:
            continue
        differing = [name for name in letters if not set(letters[name]) & set(letters[control])]
        losses = {name: 100 - _percent(rows[name], rows[control], measure) for name in differing}
        if harmed := [
            f"{words.called(n)} (by {loss:.0f}%)" for n, loss in losses.items() if loss > _SLIGHT
        ]:
            where = words.in_a_row(harmed, _MOST_NAMED)
            said.append(
                f"Compared with {words.called(control)}, the {say.crop} is {harm} in {where}."
            )
        else:
            unharmed.append(harm)
    if unharmed and not said:
        return [f"No treatment made the {say.crop} clearly {' or '.join(unharmed)}."]
    return said


def _percent(row: Row, control: Row, measure: str) -> float:
    """A measure of the crop in percent of the control's, as the tables have it if they do."""
    column = _PERCENTS.get(measure)
    return float(row[column] if column else 100 * row[measure] / control[measure])


def injury_sections(page: Page, trial: Trial, comparisons: list[Comparison]) -> list[str]:
    """Green cover beside all cover, and the crop beside that of the control, after spraying."""
    days = [day for day in reversed(trial.dates) if not trial.is_before_spraying(day)]
    rows, say, blocks = trial.rows_on(trial.last_date), page.say, list[str]()
    has_charts = len(rows) <= MOST_BARS

    def known(*columns: str) -> list[str]:
        return [name for name in columns if any(np.isfinite(row[name]) for row in rows.values())]

    def tables(columns: list[str]) -> list[str]:
        return [_table(trial, day, columns, comparisons, say) for day in days]

    if days and trial.has_colour:
        charts = [
            bar_chart(page, trial, each, comparisons)
            for each in known("control_green_percent")
            if has_charts
        ]
        blocks += [
            reporting.heading("Injury to the weeds"),
            *tables(known(*_OF_WEEDS)),
            reporting.text(
                "Green cover leaves out leaves that are bleached, yellow, purple or brown. Such a "
                "weed is injured, but it may be alive. Where the control by green cover is much "
                "higher than that by cover, score the plots again later to see which weeds died."
            ),
            *in_twos([_cover_chart(page, trial), *charts] if has_charts else []),
        ]
    if days and any(row["crop_cover"] > 0 for row in rows.values()):
        pairs = [(each, _PERCENTS[each]) for each in (_size_of(rows), "crop_green_share")]
        shown = [each[-1] for pair in pairs if (each := known(*pair)) and has_charts]
        about = (
            "Leaf area is as seen from above. Weeds can hold the crop back in an untreated plot, "
            "so a weed-free control shows injury best. A badly injured crop plant may be taken "
            "for a weed, so check the close-ups below."
        )
        if any(row.get("crop_baseline_date") for row in rows.values()):
            about += " The percentages allow for each plot's crop before spraying."
        blocks += [
            reporting.heading(f"Injury to the {say.crop}"),
            *tables(known(*pairs[0], *pairs[1])),
            reporting.text(about),
            *in_twos([bar_chart(page, trial, each, comparisons) for each in shown]),
        ]
    return blocks


def _green_share(row: Row) -> float:
    return (
        float(row["weeds_green_cover"] / row["weeds_cover"]) if row["weeds_cover"] > 0 else np.nan
    )


def _size_of(rows: dict[str, Row]) -> str:
    """The leaves of one plant or, where plants cannot be counted, those of all."""
    grown = [row for row in rows.values() if row["crop_cover"] > 0]
    return "crop_size_cm2" if all(row["crop_size_cm2"] > 0 for row in grown) else "crop_cover"


def _table(
    trial: Trial, day: str, columns: list[str], comparisons: list[Comparison], say: Terms
) -> str:
    letters = {each: letters_of(comparisons, day, each) for each in columns}
    rows = [
        [
            name,
            *(
                f"{mean_cell(row, each, say)} {letters[each].get(name, '')}".strip()
                for each in columns
            ),
        ]
        for name, row in trial.rows_on(day).items()
    ]
    return reporting.table(["Treatment", *(head(each, say) for each in columns)], rows, caption=day)


def _cover_chart(page: Page, trial: Trial) -> str:
    rows = trial.rows_on(day := trial.last_date)
    axes = treatment_axes(head("weeds_cover", page.say), list(rows), 0.3)
    every, green = 100 * np.array([[row[each] for row in rows.values()] for each in _OF_WEEDS[:2]])
    axes.barh(range(len(rows)), green, 0.65, color=_GREEN, label="green")
    axes.barh(range(len(rows)), every - green, 0.65, green, color=_NOT_GREEN, label="not green")
    axes.figure.legend(loc="outside lower center", ncols=2, frameon=False)
    about = f"{day}: the" if day else "The"
    return page.charts.add(
        "weeds_green_cover", axes, f"{about} mean cover of the weeds, by colour."
    )
