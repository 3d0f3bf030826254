"""The rows of the tables that a report writes, as plain values. What is missing is None."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from weedscout.classes import NAMES
from weedscout.scouting.amounts import GROUPS, UNNAMED, species_of
from weedscout.scouting.analysis import Comparison, Response
from weedscout.scouting.assessments import Assessment
from weedscout.scouting.eye_counts import Pair
from weedscout.scouting.measures import KINDS, OF_CROP, is_share, parts_of
from weedscout.scouting.sheet import folded
from weedscout.scouting.statistics.agreement import agreement
from weedscout.scouting.trial import CONTROLS, Trial
from weedscout.storage.csv_files import Row


def _with_errors(*columns: str) -> list[str]:
    return [name + end for name in columns for end in ("", "_se")]


_MEASURES = (*(f"{group}_{kind}" for kind in ("per_m2", "cover") for group in GROUPS), "gap_share")
_CONTROLS = [each for each in CONTROLS if "green" not in each]
_INJURY = (
    *(f"{group}_green_cover" for group in GROUPS),
    *(each for each in CONTROLS if "green" in each),
    *("crop_size_cm2", "crop_green_share", *OF_CROP),
)
_REMARKS = ("count_is_lower_bound", "note", "before_spraying")
PLOT_COLUMNS = (
    *("plot", "treatment", "block", "date", "images", "area_m2", "weeds", *_MEASURES, "gaps"),
    *(*_CONTROLS, *_REMARKS, *_INJURY),
)
TREATMENT_COLUMNS = (
    *("treatment", "date", "plots", *_with_errors(*_MEASURES, *_CONTROLS)),
    *(*_REMARKS, "baseline_date", *_with_errors(*_INJURY)),
)
_OF_SPECIES = (*KINDS, *KINDS.values())
_COUNTS = ("weeds", "all_weeds", "without_type", "without_species")
SPECIES_COLUMNS = (
    *("treatment", "date", "species", "class", "plots", *_COUNTS, *_with_errors(*_OF_SPECIES)),
    *("count_is_lower_bound", "before_spraying", "baseline_date"),
)
PLOT_SPECIES_COLUMNS = (
    *("plot", "treatment", "block", "date", "species", "class", "area_m2", *_COUNTS, *_OF_SPECIES),
    *("count_is_lower_bound", "before_spraying"),
)
ANOVA_COLUMNS = (
    *("date", "measure", "species", "treatment", "plots", "mean", "low", "high", "letters"),
    *("design", "model", "f", "df", "residual_df", "p", "dispersion", "note"),
)
RESPONSE_COLUMNS = (
    *("date", "measure", "species", "product", "plots"),
    *(f"ed{percent}{end}" for percent in (50, 90) for end in ("", "_low", "_high")),
    *("upper", "lower", "slope", "lowest_dose", "highest_dose", "note"),
)
AGREEMENT_COLUMNS = (
    *("class", "treatment", "quadrats", "by_eye", "counted"),
    *("bias", "bias_low", "bias_high", "bias_percent", "count_error_percent", "concordance"),
)
DESIGNS = {True: "randomised complete blocks", False: "completely randomised"}


def plot_rows(trial: Trial) -> list[Row]:
    """Those of plots.csv."""
    return _of_trial(trial, PLOT_COLUMNS, ((row, [each]) for each, row in trial.plots.items()))


def treatment_rows(trial: Trial) -> list[Row]:
    """Those of treatments.csv."""
    rows = ((row, trial.groups[key]) for key, row in trial.treatments.items())
    return _of_trial(trial, TREATMENT_COLUMNS, rows)


def species_rows(trial: Trial) -> list[Row]:
    """Those of species.csv. For each treatment and date, they add up to all its weeds."""
    rows = ((row, trial.groups[key]) for key, row in trial.treatments.items())
    return _of_trial(trial, SPECIES_COLUMNS, _by_species(trial, rows))


def plot_species_rows(trial: Trial) -> list[Row]:
    """The same for each plot, if any weed has a species."""
    rows = ((row, [each]) for each, row in trial.plots.items() if trial.species)
    return _of_trial(trial, PLOT_SPECIES_COLUMNS, _by_species(trial, rows))


def _by_species(
    trial: Trial, rows: Iterable[tuple[Row, list[Assessment]]]
) -> Iterator[tuple[Row, list[Assessment]]]:
    every = trial.assessments
    groups = [
        g
        for g in trial.parts
        if trial.count(every, g) or (trial.values(every, f"{g}_cover") > 0).any()
    ]
    figures = [*_with_errors(*_OF_SPECIES), "baseline_date"]
    counted = {"all_weeds": ["weeds"], "without_type": ["untyped"], "without_species": [*UNNAMED]}
    for row, plots in rows:
        is_seen = any(each.amounts for each in plots)
        totals = {name: trial.count(plots, *each) for name, each in counted.items() if is_seen}
        for group in groups:
            own = totals | {name: row.get(f"{group}_{name}") for name in figures}
            own["weeds"] = trial.count(plots, group) if is_seen else None
            name = species_of(group)
            code = trial.species[name] if name else GROUPS[UNNAMED[group]][0]
            yield row | own | {"species": name, "class": NAMES[code]}, plots


def _measure_cells(measure: str) -> Row:
    group, kind = parts_of(measure)
    name = species_of(group)
    return {"measure": f"species_{kind}" if name else measure, "species": name}


def anova_rows(trial: Trial, comparisons: Iterable[Comparison]) -> list[Row]:
    """Those of anova.csv."""

    def rows(each: Comparison) -> Iterator[tuple[Row, list[Assessment]]]:
        for number, (name, plots) in enumerate(each.plots.items()):
            row: Row = {"date": each.date, "treatment": name} | _measure_cells(each.measure)
            row |= {"plots": len(plots), "note": each.note}
            if anova := each.anova:
                row |= vars(anova) | anova.means[number]._asdict()
                row |= {"letters": anova.letters[number], "design": DESIGNS[anova.has_blocks]}
                row["model"] = "quasi-binomial" if is_share(each.measure) else "quasi-Poisson"
            yield row, plots

    return _of_trial(trial, ANOVA_COLUMNS, (row for each in comparisons for row in rows(each)))


def response_rows(trial: Trial, responses: Iterable[Response]) -> list[Row]:
    """Those of dose_response.csv."""
    rows = []
    for each in responses:
        row: Row = vars(each) | {"plots": len(each.plots)} | _measure_cells(each.measure)
        for percent, dose in each.effective.items():
            row |= {f"ed{percent}{end}": dose[n] for n, end in enumerate(("", "_low", "_high"))}
        if curve := each.curve:
            row |= {"upper": curve.upper, "lower": curve.upper * curve.floor, "slope": curve.slope}
            row |= {"lowest_dose": curve.tested[0], "highest_dose": curve.tested[-1]}
        sprayed = [plot for plot, dose in zip(each.plots, each.doses, strict=True) if dose]
        rows.append((row, sprayed or each.plots))
    return _of_trial(trial, RESPONSE_COLUMNS, rows)


def agreement_rows(pairs: Iterable[Pair]) -> list[Row]:
    """Those of agreement.csv: for each class, all the quadrats and then those of each treatment."""
    groups: dict[str, dict[str, list[Pair]]] = defaultdict(lambda: defaultdict(list))
    for pair in pairs:
        for treatment in dict.fromkeys(("", pair.treatment)):
            groups[pair.group][treatment].append(pair)
    rows = []
    for group, treatments in groups.items():
        for treatment, own in treatments.items():
            counted, by_eye = np.array([(each.counted, each.by_eye) for each in own]).T
            bias, share, error, concordance = agreement(counted, by_eye)
            cells = (group, treatment, len(own), int(by_eye.sum()), int(counted.sum()), *bias)
            figures = map(_plain, (*cells, 100 * share, 100 * error, concordance))
            rows.append(dict(zip(AGREEMENT_COLUMNS, figures, strict=True)))
    return rows


def _of_trial(
    trial: Trial, columns: Sequence[str], rows: Iterable[tuple[Row, list[Assessment]]]
) -> list[Row]:
    """Each row, with what the plot file says of all its plots."""
    ours, others = [], []
    for row, plots in rows:
        ours.append({name: _plain(row.get(name)) for name in columns})
        others.append(trial.others(plots))
        if "treatment" in columns:
            ours[-1]["treatment"] = trial.plot_list.details[row["treatment"]].typed
        if "p" in row:
            ours[-1]["p"] = float(f"{row['p']:.4g}")
    for name in others[0] if others else ():
        cells = [each[name] for each in others]
        is_same = cells == [row.get(folded(name)) for row in ours]
        if columns is PLOT_COLUMNS or (any(each is not None for each in cells) and not is_same):
            for row, cell in zip(ours, cells, strict=True):
                row[f"file_{name}" if folded(name) in columns else name] = cell
    return ours


def _plain(value: object) -> object:
    if isinstance(value, float):
        return round(float(value), 6) + 0.0 if np.isfinite(value) else None
    return None if value == "" else value
