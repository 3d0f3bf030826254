"""A paragraph on how a trial was scored, to adapt for a paper."""

from importlib.metadata import version

import numpy as np

from weedscout.core.sentences import counted
from weedscout.core.version import VERSION
from weedscout.scouting.amounts import UNNAMED
from weedscout.scouting.analysis import Comparison, Response
from weedscout.scouting.measures import is_count
from weedscout.scouting.page import Page
from weedscout.scouting.trial import CONTROLS, Trial


def methods(
    page: Page, trial: Trial, comparisons: list[Comparison], responses: list[Response]
) -> str:
    """It names only what was done."""
    return " ".join([*_imagery(page, trial), *_statistics(trial, comparisons, responses)])


def _imagery(page: Page, trial: Trial) -> list[str]:
    findings, measured = page.findings, [each for each in trial.assessments if each.amounts]
    images = {image for each in measured for image in each.images if not image.error}
    settings = [
        f"{name.replace('_', ' ')} {value}" for name, value in findings.settings.items() if value
    ]
    if sizes := [each.smallest_weed_cm for each in images if each.smallest_weed_cm]:
        settings.append(f"weeds from {page.say.size(max(sizes))} across")
    model = [f"model {findings.model}"] if findings.model else []
    plots, dates = {each.plot for each in measured}, {each.date for each in measured}
    wholes = {each.whole for each in images}
    said = [
        f"Plants were found and classed in {counted(len(wholes), 'image')} of "
        f"{counted(len(plots), 'plot')} on {counted(len(dates), 'date')} with weedscout "
        f"{VERSION}" + (f" ({'; '.join(model + settings)})." if model + settings else ".")
    ]
    areas = trial.values(measured, "area_m2")
    if np.isfinite(areas).any():
        said.append(f"The median area assessed per plot was {page.say.area(np.nanmedian(areas))}.")
    if trial.species:
        weeds, unnamed = trial.count(measured, "weeds"), trial.count(measured, *UNNAMED)
        said.append(
            f"The model assigned {weeds - unnamed:,} of the {weeds:,} weeds to a species, and the "
            "others are left out of the figures by species."
        )
    if trial.has_colour:
        said.append(
            "Cover is the share of the ground under a plant's outline, whatever its colour. Green "
            "cover counts only the pixels of green hue."
        )
    return said


def _statistics(
    trial: Trial, comparisons: list[Comparison], responses: list[Response]
) -> list[str]:
    said, rows = [], trial.treatments.values()
    has_blocks = any(each.anova and each.anova.has_blocks for each in comparisons)
    if any(np.isfinite(row[each]) for row in rows for each in CONTROLS):
        days = sorted({day for row in rows if (day := row.get("baseline_date"))})
        formula = "Abbott's formula"
        if days:
            formula = f"Henderson and Tilton's formula, from the count on {' and '.join(days)},"
        within = " within blocks" * trial.has_blocks
        said.append(f"Percent control was calculated by {formula} against {trial.control}{within}.")
    tested = {is_count(each.measure) for each in comparisons if each.anova}
    models = {
        True: "counts (quasi-Poisson, log link, with the area as offset)",
        False: "cover (quasi-binomial, logit link)",
    }
    if tested:
        fitted = " and ".join(text for is_count, text in models.items() if is_count in tested)
        terms = (
            "block and treatment as fixed effects" if has_blocks else "treatment as fixed effect"
        )
        said.append(
            f"For each date, generalised linear models with {terms} were fitted to {fitted} with "
            f"statsmodels {version('statsmodels')}. Treatments were compared by F tests on the "
            "deviance, and by Tukey's test at the 5% level."
        )
    if any(each.anova and each.measure == "crop_size_cm2" for each in comparisons):
        said.append(
            "The crop's leaf area was analysed as the counts were, with its number of plants as "
            "offset, and its green share as cover was."
        )
    if any(each.curve for each in responses):
        said.append(
            "Log-logistic curves were fitted against dose by quasi-likelihood, with a variance in "
            "proportion to the mean. The lower limit was estimated where the doses reached it, and "
            "was zero otherwise. ED50 and ED90 are relative to the curve's limits, and their "
            "intervals come from the delta method on the logarithm of the dose."
        )
    return said
