"""A trial's tests between treatments, and its curves of weeds against dose."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from weedscout.geo.tangent_plane import Floats
from weedscout.notices import Notice
from weedscout.scouting.amounts import species_group
from weedscout.scouting.assessments import Assessment
from weedscout.scouting.doses import Dose, read_dose, series_of
from weedscout.scouting.measures import is_count, is_share, measures_of
from weedscout.scouting.sheet import is_ambiguous
from weedscout.scouting.statistics.anova import Anova, Indices, UntestableError, analyse
from weedscout.scouting.statistics.dose_response import Curve, fit_curve
from weedscout.scouting.statistics.means import UNKNOWN, Estimate
from weedscout.scouting.trial import Trial

MAIN = ("weeds_per_m2", "weeds_cover")
MOST_SPECIES = 20
"""So many of the commonest are tested, and get curves."""
PERCENTS = (50, 90)
MAT = "weeds in a mat cannot be counted"


@dataclass(frozen=True)
class Comparison:
    """The treatments on one date by one measure. Without an `anova`, `note` says why."""

    date: str
    measure: str
    plots: dict[str, list[Assessment]]
    """Those that were measured, by treatment, in the order of the means and letters."""
    anova: Anova | None
    note: str


@dataclass(frozen=True)
class Response:
    """One product's doses on one date by one measure. `note` says why anything is missing."""

    date: str
    measure: str
    product: str
    unit: str
    plots: list[Assessment]
    doses: Floats
    values: Floats
    """The plots' own, corrected as the curve is for any count before spraying."""
    weights: Floats
    """Of those values in a mean."""
    curve: Curve | None
    effective: dict[int, Estimate]
    """The dose for each of `PERCENTS`."""
    note: str


def comparisons_of(trial: Trial) -> Iterator[Comparison]:
    """For each date and each measure that it has."""
    for day in trial.dates:
        for measure, plots in _measured(
            trial,
            trial.on(day),
            (*_of_weeds(trial), *measures_of("crop"), "crop_size_cm2", "crop_green_share"),
        ):
            groups = defaultdict(list)
            for each in plots:
                groups[each.plot.treatment].append(each)
            numbers = {name: number for number, name in enumerate(groups)}
            treatment = np.array([numbers[each.plot.treatment] for each in plots])
            values, area = _amounts(trial, plots, measure)
            try:
                if not trial.is_countable(plots, measure):
                    raise UntestableError(MAT)
                anova, note = analyse(values, treatment, _blocks(trial, plots), area), ""
            except UntestableError as error:
                anova, note = None, str(error)
            yield Comparison(day, measure, groups, anova, note)


def responses_of(trial: Trial) -> tuple[list[Response], list[Notice]]:
    """For each date after spraying and each product, and why doses give no curve."""
    plot_list = trial.plot_list
    doses = {
        name: dose for name, each in plot_list.details.items() if (dose := read_dose(each.dose))
    }
    if trial.control:
        doses.setdefault(trial.control, Dose(0, "", "0"))
    products = {name: each.product for name, each in plot_list.details.items() if each.product}
    series, responses, notices = series_of(doses, products), list[Response](), []
    if not series and len({each.amount for each in doses.values()}) > 2:
        text = "There is no dose response, as no product is known to have three doses besides 0"
        remedy = "if several treatments are one product, name it in a column product"
        notices.append(Notice("no_dose_series", text, remedy))
    for product, names in series.items():
        given = [doses[name] for name in names if doses[name].amount]
        if doubt := _doubt_about(given):
            notices.append(doubt)
            continue
        if len(given) == len(names):
            zeros = [name for name, dose in doses.items() if not dose.amount]
            names = names + ([trial.control] if trial.control in zeros else zeros)
        for day in trial.dates:
            if any(trial.is_before_spraying(day, name) for name in names if doses[name].amount):
                continue
            own = [each for each in trial.on(day) if each.plot.treatment in names]
            for measure, plots in _measured(trial, own, (*_of_weeds(trial), "crop_green_cover")):
                amounts = np.array([doses[each.plot.treatment].amount for each in plots], float)
                fitted = _fitted(trial, plots, amounts, measure)
                unit = given[0].unit or _unit_in(plot_list.dose_column or "")
                responses.append(Response(day, measure, product, unit, plots, amounts, *fitted))
    return responses, notices


def _of_weeds(trial: Trial) -> tuple[str, ...]:
    species = map(species_group, list(trial.species)[:MOST_SPECIES])
    return measures_of("weeds", "grass", "broadleaf", *species)


def _unit_in(column: str) -> str:
    return "".join(re.findall(r"[(\[](.+)[)\]]", column))


def _doubt_about(doses: Sequence[Dose]) -> Notice | None:
    if len(units := sorted({each.unit for each in doses})) > 1:
        text = "There is no dose response, as the doses are in several units: {units:, }"
        names = [each or "none" for each in units]
        return Notice("dose_units", text, "write all in one", units=names)
    if is_ambiguous(typed := [each.typed for each in doses]):
        text = "There is no dose response, as the dose {dose} may be in thousands or not"
        dose = next(each for each in typed if not each.isdigit())
        return Notice("dose_ambiguous", text, "write it as 1500, or as 1.5", dose=dose)
    if len({each.amount for each in doses}) < len(doses):
        text = "There is no dose response, as several treatments of one product have the same dose"
        return Notice("dose_twice", text, "give each curve its own name in a column product")
    return None


def _fitted(
    trial: Trial, plots: list[Assessment], doses: Floats, measure: str
) -> tuple[Floats, Floats, Curve | None, dict[int, Estimate], str]:
    effective, notes = dict.fromkeys(PERCENTS, UNKNOWN), defaultdict(list)
    values, area = _amounts(trial, plots, measure)
    size = _weediness(trial, plots, measure) * (1 if area is None else area)
    try:
        if not trial.is_countable(plots, measure):
            raise UntestableError(MAT)
        curve = fit_curve(doses, values, _blocks(trial, plots), size)
    except UntestableError as error:
        return values / size, size, None, effective, f"no curve: {error}"
    for percent in PERCENTS:
        try:
            effective[percent] = curve.effective_dose(percent)
        except UntestableError as error:
            notes[str(error)].append(f"ED{percent}")
    note = "; ".join(f"no {' or '.join(names)}: {why}" for why, names in notes.items())
    return values / size, size, curve, effective, note


def _weediness(trial: Trial, plots: list[Assessment], measure: str) -> Floats:
    """Each plot's weeds before spraying, over their mean, if every plot had some. Else 1."""
    day = trial.baseline(plots[0].date, plots[0].plot.treatment)
    counted = {each.plot: each for each in trial.on(day)} if day else {}
    before = [counted[each.plot] for each in plots if each.plot in counted]
    values = trial.values(before, measure)
    is_usable = len(before) == len(plots) and (values > 0).all()
    if is_usable and trial.is_countable(before, measure):
        return values / values.mean()
    return np.ones(len(plots))


def _measured(
    trial: Trial, plots: list[Assessment], measures: Sequence[str]
) -> Iterator[tuple[str, list[Assessment]]]:
    """Each measure with the plots that have it. A class that no plot has is passed over."""
    for measure in measures:
        values = trial.values(plots, measure)
        if (values > 0).any() or (measure in MAIN and np.isfinite(values).any()):
            yield measure, [plots[index] for index in np.flatnonzero(np.isfinite(values))]


def _amounts(trial: Trial, plots: list[Assessment], measure: str) -> tuple[Floats, Floats | None]:
    """Shares alone, or counts with their areas, or the crop's leaves with its number of plants."""
    values, area = (trial.values(plots, each) for each in (measure, "area_m2"))
    if is_share(measure):
        return values.clip(0, 1), None
    if is_count(measure):
        return np.rint(values * area), area
    plants = trial.values(plots, "crop_per_m2") * area
    return values * plants, plants


def _blocks(trial: Trial, plots: list[Assessment]) -> Indices:
    return np.unique(trial.blocks(plots), return_inverse=True)[1]
