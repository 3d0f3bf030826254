"""What a scouting report opens with: the weeds, where they pass the threshold, and the stand."""

import math

import numpy as np

from weedscout.geo.options import Threshold
from weedscout.geo.units import M2_PER_HA
from weedscout.scouting import words
from weedscout.scouting.amounts import UNNAMED, species_group, title_of
from weedscout.scouting.overview import Overview
from weedscout.scouting.words import Terms, at_least

WEEDS_A_SQUARE = 4
"""At the threshold, as for a spray map: in a smaller square, any single weed would reach it."""
MOST_SQUARES = 250_000
MOST_NAMED = 4
TYPES = {"grass": "grasses", "broadleaf": "broadleaf weeds", "untyped": "of no known type"}


def key_figures(overview: Overview, say: Terms) -> dict[str, str]:
    """The few figures that a reader takes away. In a mat, cover comes first."""
    pieces, lengths = overview.pieces, overview.lengths("weeds")

    def mean(group: str) -> str:
        if overview.has_scale:
            return say.density(pieces.mean_density(group).mean)
        return words.amount(pieces.mean_count(group).mean)

    unit = say.square if overview.has_scale else "photo"
    tiles = [
        (f"Weeds per {unit}", at_least(pieces.is_mat) + mean("weeds")),
        ("Weed cover", words.percent(pieces.mean_cover("weeds").mean)),
    ][:: -1 if pieces.is_mat else 1]
    if len(lengths):
        tiles.append(("Median weed size", say.size(np.median(lengths))))
    if overview.crop_has_closed:
        tiles.append(("Crop cover", words.percent(pieces.mean_cover("crop").mean)))
    elif pieces.count("crop").any():
        crop = say.density(_per_ha(overview) / M2_PER_HA) if overview.has_scale else mean("crop")
        tiles.append((f"Crop plants per {unit}", crop))
    if overview.has_scale:
        tiles.append(("Surveyed", say.area(np.nansum(pieces.area_m2))))
    return dict(tiles)


def main_weeds(overview: Overview, say: Terms) -> list[str]:
    """Their species and their types, the commonest first, with their sizes."""
    pieces = overview.pieces

    def amount(group: str) -> float:
        return pieces.mean_cover(group).mean if pieces.is_mat else pieces.count(group).sum()

    def size(group: str) -> str:
        lengths = overview.lengths(group)
        return f", typically {say.size(np.median(lengths))} across" if len(lengths) else ""

    if not (total := amount("weeds")):
        return ["No weeds were found."]
    said, of = [], "the weeds' cover" if pieces.is_mat else "the weeds"
    if species := list(map(species_group, pieces.species())):
        first, *others = (
            f"{title_of(each)} ({words.percent(amount(each) / total)}"
            for each in species[:MOST_NAMED]
        )
        text = f"The main weed is {first} of {of}{size(species[0])})."
        if others := [
            f"{name}{size(each)})" for name, each in zip(others, species[1:], strict=False)
        ]:
            text += f" Next {'are' if others[1:] else 'is'} {words.in_a_row(others)}."
        if unnamed := sum(map(amount, UNNAMED)):
            text += f" The species is not known for {words.percent(unnamed / total)} of {of}."
        said.append(text)
    types = sorted(filter(amount, TYPES), key=lambda each: (each == "untyped", -amount(each)))
    parts = [
        f"{words.percent(amount(each) / total)} are {TYPES[each]}{size(each)}" for each in types
    ]
    text = f"Of the weeds{', by their cover' if pieces.is_mat else ''}, {'; '.join(parts)}."
    if len(lengths := overview.lengths("weeds")) >= 10:
        text += f" Nine in ten are up to {say.size(np.quantile(lengths, 0.9))} across."
    return [*said, text]


def over_threshold(overview: Overview, threshold: Threshold, say: Terms) -> str:
    """The share of the ground, or of the photos, at or over it. A mat passes every count."""
    limit = threshold.text(say.units)
    parts, ground, side = list(overview.photos.values()), overview.ground, 1.0
    if ground:
        if threshold.amount and not threshold.by_cover:
            side = max(side, math.sqrt(WEEDS_A_SQUARE / threshold.amount))
        side = max(side, math.sqrt(ground.surveyed.envelope.area / MOST_SQUARES))
        parts.append(ground.squares(side)[0])
    pieces = parts[0].join(parts)
    pieces = pieces if threshold.by_cover else pieces[pieces.is_scaled]
    if not len(pieces):
        return "Without a scale, the weeds cannot be compared with a threshold by count."
    values = 100 * pieces.cover("weeds") if threshold.by_cover else pieces.density("weeds")
    is_over = (values > 0) & (values >= 0.9999 * threshold.amount)
    if not threshold.by_cover:
        is_over |= pieces.are_mats
    if not ground:
        return (
            f"The weeds reach your threshold of {limit} in {is_over.sum()} of the {len(pieces)} "
            f"photos ({is_over.mean():.0%})."
        )
    share = words.percent(np.average(is_over, weights=pieces.weights))
    return (
        f"The weeds reach your threshold of {limit} on {share} of the surveyed ground, judged in "
        f"squares of {say.length(side)}."
    )


def stand(overview: Overview, sown: float | None, say: Terms) -> str:
    """The crop, and its share of the seeds that were `sown` on a hectare."""
    pieces = overview.pieces
    if not pieces.count("crop").any():
        return f"No {say.crop} was found." if sown else ""
    if overview.crop_has_closed:
        said = f"The {say.crop} has grown together, so its plants were not counted."
        if (covered := overview.along_rows("covered_share")) > 0:
            said += f" It covers {words.percent(covered)} of the length of its rows."
        return said
    if not overview.has_scale:
        return "Without a scale, the stand cannot be compared with what was sown." if sown else ""
    per_ha = _per_ha(overview)
    said = f"The stand is {say.stand(per_ha)} {say.crop} plants per {say.field_unit}"
    return said + (f", {per_ha / sown:.0%} of the {say.stand(sown)} sown." if sown else ".")


def _per_ha(overview: Overview) -> float:
    """The one figure for the stand: along the rows if they give it, which leaves out alleys."""
    in_rows = overview.along_rows("plants_per_ha")
    return in_rows if in_rows > 0 else M2_PER_HA * overview.pieces.mean_density("crop").mean
