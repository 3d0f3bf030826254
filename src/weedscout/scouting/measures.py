"""What is measured in a trial's plots, under the names of the tables' columns."""

import re

import numpy as np

from weedscout.rows.count import CLOSED
from weedscout.scouting.amounts import GROUPS, Amounts

KINDS = {
    "per_m2": "control_percent",
    "cover": "control_cover_percent",
    "green_cover": "control_green_percent",
}
"""The ways to measure a group of plants, each with the name of its percent control."""
OF_CROP = {
    "crop_cover_percent": "crop_cover",
    "crop_size_percent": "crop_size_cm2",
    "crop_green_percent": "crop_green_share",
}
"""The columns that give a measure of the crop in percent of the control's."""
_MEASURE = re.compile(r"(.*?)_(per_m2|green_cover|cover|size_cm2|green_share)", re.DOTALL)


def measures_of(*groups: str) -> tuple[str, ...]:
    """All the `KINDS` for each group."""
    return tuple(f"{group}_{kind}" for group in groups for kind in KINDS)


def controls_of(*groups: str) -> dict[str, str]:
    """Each column of percent control, with the measure that it compares."""
    return {
        f"{group}_{column}".removeprefix("weeds_"): f"{group}_{kind}"
        for group in groups
        for kind, column in KINDS.items()
    }


def parts_of(measure: str) -> tuple[str, str]:
    """Its group and its kind."""
    parts = _MEASURE.fullmatch(measure)
    return (parts[1], parts[2]) if parts else ("", measure)


def is_count(measure: str) -> bool:
    """Whether it is a number of plants per area."""
    return measure.endswith("_per_m2")


def is_share(measure: str) -> bool:
    """Whether it lies between 0 and 1."""
    return measure.endswith(("_cover", "_share"))


def measured(amounts: Amounts, groups: tuple[str, ...], *, has_colour: bool) -> dict[str, float]:
    """A plot's figures for all the `GROUPS` and for some more, with NaN for what cannot be told."""
    figures = {}
    for group in (*GROUPS, *groups):
        figures[f"{group}_per_m2"] = amounts.mean_density(group).mean
        figures[f"{group}_cover"] = amounts.mean_cover(group).mean
        figures[f"{group}_green_cover"] = amounts.mean_green_cover(group) if has_colour else np.nan
    cover, scaled = figures["crop_cover"], amounts[amounts.is_scaled]
    plants, leaves_m2 = scaled.count("crop").sum(), scaled.cover("crop") @ scaled.area_m2
    if cover >= CLOSED or np.isnan(amounts.stand).any():  # its plants have grown together
        figures["crop_per_m2"] = plants = np.nan
    return figures | {
        "crop_size_cm2": 1e4 * leaves_m2 / plants if plants else np.nan,
        "crop_green_share": figures["crop_green_cover"] / cover if cover else np.nan,
        "gap_share": amounts.gap_share(),
    }
