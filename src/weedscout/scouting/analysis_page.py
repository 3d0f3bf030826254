"""The sections of a report on what a trial shows, and on how its counts hold against the eye's."""

from collections.abc import Callable, Sequence
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator

from weedscout import reporting
from weedscout.core.sentences import counted, listed
from weedscout.notices import Notice
from weedscout.scouting import words
from weedscout.scouting.amounts import TITLES, species_group, title_of
from weedscout.scouting.analysis import MAIN, PERCENTS, Comparison, Response
from weedscout.scouting.eye_counts import Pair
from weedscout.scouting.measures import parts_of
from weedscout.scouting.page import Page
from weedscout.scouting.statistics.anova import Anova
from weedscout.scouting.statistics.means import ALPHA, Estimate
from weedscout.scouting.trial import CONTROLS, Trial
from weedscout.scouting.trial_page import compared, factor, head, in_twos, label
from weedscout.scouting.words import Terms
from weedscout.storage.csv_files import Row

BY = {"weeds_per_m2": "by count", "weeds_cover": "by cover", "weeds_green_cover": "by green cover"}
DOSE_MEASURES = ("weeds_cover", "weeds_green_cover", "weeds_per_m2")
"""Cover leads: a few small false weeds, or dying ones, weigh little in it."""
MOST_SPECIES = 6


def trial_answer(
    trial: Trial, comparisons: list[Comparison], responses: list[Response], say: Terms
) -> list[str]:
    """What the last date shows, in a few sentences."""
    day = trial.last_date
    rows = trial.rows_on(day)
    measure, when = compared(rows.values())[0][0], f" on {day}" if day else ""
    rows = {name: row for name, row in rows.items() if np.isfinite(row[measure])}
    if trial.is_before_spraying(day):
        return [f"The count{when} was made before spraying, so it shows no control."]

    def weeds(name: str) -> str:
        figure = words.amount(rows[name][measure] * factor(measure, say))
        return f"{figure}% weed cover" if "cover" in measure else f"{figure} weeds per {say.square}"

    column = next(name for name, each in CONTROLS.items() if each == measure)
    treated = [name for name in rows if name != trial.control and np.isfinite(rows[name][column])]
    if treated and trial.control:
        best = max(treated, key=lambda name: rows[name][column])
        if rows[best][column] <= 0:
            control = words.called(trial.control)
            return [
                f"No treatment gave any control{when}, against {weeds(trial.control)} in {control}."
            ]
        said = [
            f"{words.called(best, 'T')} gave the most control{when}: "
            f"{words.amount(rows[best][column])}% {BY[measure]}, "
            f"against {weeds(trial.control)} in {words.called(trial.control)}."
        ]
    else:
        best = min(rows, key=lambda name: rows[name][measure])
        said = [f"{words.called(best, 'T')} had the fewest weeds{when}, with {weeds(best)}."]
    for each in comparisons:
        if (each.date, each.measure) == (day, measure) and (anova := each.anova):
            letters = dict(zip(each.plots, anova.letters, strict=True))
            alike = [n for n in letters if n != best and set(letters[n]) & set(letters[best])]
            if anova.p >= ALPHA:
                said.append(f"The treatments do not clearly differ ({_p(anova)}).")
            elif alike:
                said.append(
                    f"It does not clearly differ from {listed([*map(words.called, alike)], 5)}."
                )
            else:
                said.append("It differs clearly from every other treatment.")
    doses: dict[str, str] = {}
    for response in _of(responses, day, DOSE_MEASURES):
        known = {n: dose for n, dose in response.effective.items() if np.isfinite(dose.mean)}
        if parts := [f"ED{n} is {_dose(dose, response.unit)}" for n, dose in known.items()]:
            of = f"For {response.product}, " if response.product else ""
            doses.setdefault(
                response.product, f"{of}{' and '.join(parts)}, {BY[response.measure]}."
            )
    said += doses.values()
    return said


def trial_notices(trial: Trial, comparisons: list[Comparison]) -> list[Notice]:
    """Why there is no test, and whether the first date looks like one before spraying."""
    notices, by_date = [], {e.date: e for e in comparisons if e.measure == "weeds_cover"}
    tested = {each.date for each in comparisons if each.measure in MAIN and each.anova}
    if trial.last_date not in tested:
        text = "The treatments are not tested against each other, as {why}"
        notices.append(Notice("no_test", text, why=by_date[trial.last_date].note))
    first, last = (by_date[each].anova for each in (next(iter(by_date)), trial.last_date))
    is_told = any(each.is_sprayed is not None for each in trial.assessments)
    if trial.control and first and last and last.p < ALPHA <= first.p and not is_told:
        text = (
            "The count on {day} is scored as after spraying, but the treatments did not yet differ"
        )
        remedy = "if it was before, give the day of spraying as {option.sprayed}"
        notices.append(Notice("maybe_before_spraying", text, remedy, day=next(iter(by_date))))
    return notices


def comparison_sections(comparisons: list[Comparison], say: Terms) -> list[str]:
    """A table of adjusted means and letters for each date."""
    tested = [(each, each.anova) for each in comparisons if each.anova and each.measure in BY]
    tables = []
    for day in reversed(dict.fromkeys(each.date for each, _ in tested)):
        own = [(each, anova) for each, anova in tested if each.date == day]
        rows = {name: [name] for each, _ in own for name in each.plots}
        header, tests = ["Treatment"], ["Test of all treatments"]
        for each, anova in own:
            cells = {}
            for name, mean, letters in zip(each.plots, anova.means, anova.letters, strict=True):
                figure, interval = _estimate(mean, factor(each.measure, say))
                cells[name] = [f"{figure} {letters}", interval]
            for name, row in rows.items():
                row += cells.get(name, [words.NOTHING] * 2)
            header += [head(each.measure, say), "95% interval"]
            tests += [f"F({anova.df}, {anova.residual_df}) = {words.amount(anova.f)}", _p(anova)]
        tables.append(reporting.table(header, [*rows.values(), tests], caption=day))
    about = (
        "The means are adjusted for missing plots. Treatments that share a letter do not differ "
        "at the 5% level, by Tukey's test."
    )
    return [reporting.heading("Differences"), *tables, reporting.text(about)] if tables else []


def response_sections(page: Page, trial: Trial, responses: list[Response]) -> list[str]:
    """The effective doses, and each product's curves on the last date."""
    days = list(reversed(dict.fromkeys(each.date for each in responses)))
    if not days:
        return []
    species = [f"{species_group(name)}_cover" for name in trial.species][:MOST_SPECIES]
    blocks: list[str] = [reporting.heading("Dose response")]
    for day in days:
        shown = _of(responses, day, (*DOSE_MEASURES, *species, "crop_green_cover"))
        for product in dict.fromkeys(each.product for each in shown):
            blocks += _dose_table([each for each in shown if each.product == product], page.say)
    blocks.append(
        reporting.text(
            "ED50 and ED90 are the doses at which the curve has made 50% and 90% of its fall. "
            "Cover is the safest guide, because a few small false weeds barely change it."
        )
    )
    last = [e for e in _of(responses, days[0], (*DOSE_MEASURES, *species)) if e.doses.any()]
    for number, product in enumerate(products := list(dict.fromkeys(r.product for r in last)), 1):
        end = f"_{number}" if len(products) > 1 else ""
        own = [each for each in last if each.product == product]
        charts = [_curve(page, trial, each, end) for each in own if each.measure in BY]
        if fitted := [each for each in own if each.measure in species and each.curve]:
            charts.append(_species_curves(page, trial, fitted, end))
        blocks += in_twos(charts)
    return blocks


def _dose_table(responses: list[Response], say: Terms) -> list[str]:
    """That of one product on one date, and why any of its doses is missing."""
    first, rows, notes = responses[0], [], []
    for each in responses:
        group, kind = parts_of(each.measure)
        plants = say.crop.capitalize() if group == "crop" else title_of(group)
        what = f"{plants}, {BY[f'weeds_{kind}']}"
        rows.append(
            [what, *(c for n in PERCENTS for c in _estimate(each.effective[n], 1, _figures))]
        )
        notes += [f"{what}, gives {each.note}."] * bool(each.note)
    unit = f" ({first.unit})" if first.unit else ""
    header = ["Measured", f"ED50{unit}", "95% interval", f"ED90{unit}", "95% interval"]
    caption = ", ".join(filter(None, (first.product, first.date)))
    return [reporting.table(header, rows, caption=caption), *map(reporting.text, notes)]


def agreement_sections(page: Page, pairs: Sequence[Pair], rows: list[Row]) -> list[str]:
    """The photos' counts against those by eye, with the bias of each treatment."""
    if not rows:
        return []
    lines = [
        [
            TITLES[row["class"]],
            row["treatment"] or "all",
            *(row[name] for name in ("quadrats", "by_eye", "counted")),
            *_estimate(Estimate(*(_nan(row[f"bias{end}"]) for end in ("", "_low", "_high"))), 1),
            words.percent(_nan(row["bias_percent"]) / 100),
        ]
        for row in rows
    ]
    header = ["Class", "Treatment", "Quadrats", "By eye", "In the photos"]
    header += ["Bias per quadrat", "95% interval", "Bias"]
    first = rows[0]
    about = "A negative bias means that the photos show fewer. "
    about += "A bias that differs between treatments carries over into percent control by count."
    if first["concordance"] is not None:
        about += (
            f" Over {counted(first['quadrats'], 'quadrat')}, Lin's concordance is "
            f"{first['concordance']:.2f}, where 1 is perfect."
        )
    chart = _scatter(page, [each for each in pairs if each.group == first["class"]])
    return [
        reporting.heading("Against counts by eye"),
        reporting.table(header, lines, text_columns=2),
        reporting.row(chart, reporting.stack(reporting.text(about))),
    ]


def _of(responses: list[Response], day: str, measures: Sequence[str]) -> list[Response]:
    """By product, and then in the order of the measures."""
    own = [each for each in responses if each.date == day and each.measure in measures]
    products = [each.product for each in own]
    return sorted(own, key=lambda e: (products.index(e.product), measures.index(e.measure)))


def _nan(value: float | None) -> float:
    return np.nan if value is None else value


def _p(anova: Anova) -> str:
    return "p < 0.001" if anova.p < 0.001 else f"p = {anova.p:.2g}"


def _figures(dose: float) -> str:
    return words.NOTHING if np.isnan(dose) else f"{float(f'{dose:.3g}'):,g}"


def _estimate(
    estimate: Estimate, times: float, written: Callable[[float], str] = words.amount
) -> list[str]:
    scaled = Estimate(*(times * each for each in estimate))
    return [written(scaled.mean), words.interval(scaled, written)]


def _dose(dose: Estimate, unit: str) -> str:
    return f"{_figures(dose.mean)} {unit}".strip() + f" ({words.interval(dose, _figures)})"


def _dose_axes(
    trial: Trial, response: Response, title: str, height: float = 3.8
) -> tuple[Axes, float]:
    """Dose 0 has no place on a logarithmic axis, so it stands apart. Also returns its place."""
    doses, name = np.unique(response.doses), trial.plot_list.dose_column or ""
    zero, ticks = doses[doses > 0][0] / 4, doses[:: 1 + len(doses) // 10]
    name = name[:1].upper() + name[1:] + f" ({response.unit})" * (response.unit not in name)
    axes = reporting.new_plot(name, title, (5.4, height))
    axes.set_xscale("log")
    axes.set_xticks(np.maximum(ticks, zero), [f"{each:.4g}" for each in ticks])
    axes.xaxis.set_minor_locator(NullLocator())
    return axes, zero


def _species_curves(page: Page, trial: Trial, responses: list[Response], end: str) -> str:
    height = 3.8 + 0.25 * (len(responses) // 2 + 1)
    axes, zero = _dose_axes(trial, responses[0], "Cover (% of that at dose 0)", height)
    lines = list[Artist]()
    for each, colour, marker in zip(responses, reporting.SERIES, "osD^vP", strict=False):
        if curve := each.curve:
            steps, doses = np.geomspace(2 * zero, each.doses.max(), 100), np.unique(each.doses)
            weights = (each.doses == doses[:, None]) * each.weights
            means = weights @ each.values / weights.sum(axis=1)
            axes.plot(steps, 100 * curve.at(steps) / curve.upper, color=colour)
            x, y = np.maximum(doses, zero), 100 * means / curve.upper
            lines += axes.plot(x, y, marker, color=colour, markersize=5, clip_on=False)
    axes.set_ylim(bottom=0)
    names = [label(title_of(parts_of(each.measure)[0])) for each in responses]
    axes.figure.legend(lines, names, loc="outside lower center", ncols=2, frameon=False)
    return page.charts.add(f"dose_response_species{end}", axes, "Each dot is the mean of a dose.")


def _curve(page: Page, trial: Trial, response: Response, end: str) -> str:
    axes, zero = _dose_axes(trial, response, head(response.measure, page.say))
    times = factor(response.measure, page.say)
    values = times * response.values
    style: dict[str, Any] = {"facecolors": "white", "edgecolors": "#1d2722", "linewidths": 0.7}
    axes.scatter(np.maximum(response.doses, zero), values, 16, zorder=3, clip_on=False, **style)
    if curve := response.curve:
        steps = np.geomspace(2 * zero, response.doses.max(), 100)
        axes.plot(steps, times * curve.at(steps), color=reporting.SERIES[0])
        axes.plot([zero / 1.3, zero * 1.3], [times * curve.upper] * 2, color=reporting.SERIES[0])
        for percent, (dose, low, high) in response.effective.items():
            if np.isfinite(dose):
                y, colour = times * float(curve.at(np.array(dose))), reporting.SERIES[1]
                axes.errorbar(dose, y, xerr=[[dose - low], [high - dose]], fmt="D", color=colour)
                text = f"ED{percent}"
                axes.annotate(text, (dose, y), (6, 8), textcoords="offset points", color=colour)
    axes.set_ylim(bottom=0)
    about = ", ".join(filter(None, (response.product, response.date)))
    about = f"{about}: a dot for each plot" if about else "A dot for each plot"
    if not np.allclose(response.values, trial.values(response.plots, response.measure)):
        about += ", corrected for its count before spraying"
    about += ". The effective doses have their 95% intervals." if curve else "."
    return page.charts.add(f"dose_response_{response.measure}{end}", axes, about)


def _scatter(page: Page, pairs: list[Pair]) -> str:
    names = list(dict.fromkeys(each.treatment for each in pairs))
    title, size = TITLES[pairs[0].group], (5.4, 4.2 + 0.22 * (len(names) // 2))
    axes = reporting.new_plot(f"{title}, by eye", f"{title}, in the photos", size)
    dots = list[Artist]()
    for name, marker in zip(names, cycle("osD^v"), strict=False):
        x, y = np.array([(each.by_eye, each.counted) for each in pairs if each.treatment == name]).T
        dots += axes.plot(x, y, marker, markersize=5, alpha=0.8, clip_on=False)
    most = 1.05 * max(1, *(max(each.by_eye, each.counted) for each in pairs))
    axes.plot([0, most], [0, most], color="#5c6962", linewidth=0.8, zorder=1)
    axes.set(xlim=(0, most), ylim=(0, most))
    if any(names):
        labels = [label(each or "in no plot") for each in names]
        axes.figure.legend(dots, labels, loc="outside lower center", ncols=2, frameon=False)
    return page.charts.add("agreement", axes, "A dot for each quadrat. On the line, both agree.")
