"""The figures of a run's inputs together. Where placed images overlap, all counts once."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from statistics import fmean
from typing import TYPE_CHECKING, NamedTuple

from weedscout.batch.outcomes import Outcome
from weedscout.classes import CODES
from weedscout.rows.tables import MOSTLY_MERGED, Stand

if TYPE_CHECKING:
    from weedscout.geo.line_layer import LineLayer
    from weedscout.geo.surveyed_image import SurveyedImage
    from weedscout.geo.totals import Share


class Total(NamedTuple):
    """Of inputs that have figures."""

    counts: dict[str, int]
    cover: dict[str, float]
    """By area if all have a scale, and else the mean of the inputs."""
    area_m2: float
    """Of those that have a scale, which the two densities are for."""
    crop_per_m2: float | None
    weeds_per_m2: float
    stand: Stand


def with_shares(
    outcomes: Sequence[Outcome], images: Iterable["SurveyedImage"], lines: Iterable["LineLayer"]
) -> list[Outcome]:
    """The outcomes, each with its `share` if it is among the placed `images`, read twice."""
    from weedscout.geo.parts import footprints_of
    from weedscout.geo.totals import shares_of

    shares, rows = shares_of(footprints_of(images), images, lines)
    shared = []
    for outcome in outcomes:
        if share := shares.get(outcome.input.label):
            # A row runs through several images, so the first answers for all.
            outcome, rows = replace(outcome, share=_share(outcome, share, rows)), 0
        shared.append(outcome)
    return shared


def total_of(outcomes: Sequence[Outcome]) -> Total:
    """Of one or more outcomes that have counts."""
    parts = [each.share or each for each in outcomes]
    scaled = [each for each in parts if each.density]
    areas = [each.density.area_m2 for each in parts if each.density]
    weights = areas if len(areas) == len(parts) and any(areas) else None
    counts = {name: sum(each.counts[name] for each in parts) for name in parts[0].counts}
    cover = {name: fmean([each.cover[name] for each in parts], weights) for name in counts}
    crop = sum(each.counts["crop"] for each in scaled)
    weeds = sum(sum(each.counts.values()) for each in scaled) - crop
    stand, area = _together(parts), sum(areas)
    is_counted = all(each.density and each.density.crop_per_m2 is not None for each in scaled)
    crop_per_m2 = crop / (area or 1) if is_counted else None
    return Total(counts, cover, area, crop_per_m2, weeds / (area or 1), stand)


def _together(parts: Sequence[Outcome]) -> Stand:
    stands = [each.stand for each in parts if each.stand]
    lengths = [each.row_length or 1e-9 for each in parts if each.stand]

    def mean(figure: str) -> float | None:
        figures = [getattr(each, figure) for each in stands]
        known = [each for each in zip(figures, lengths, strict=True) if each[0] is not None]
        return fmean(*zip(*known, strict=True)) if known else None

    merged = round(mean("merged_share") or 0.0, 6)
    counted = stands if merged <= MOSTLY_MERGED else []
    return Stand(
        sum(each.rows for each in stands),
        sum(each.plants for each in stands),
        sum(each.gaps for each in stands),
        _along_rows(counted, "plants_per_m"),
        _along_rows(counted, "plants_per_ha"),
        mean("covered_share"),
        merged,
    )


def _share(outcome: Outcome, share: "Share", rows: int) -> Outcome:
    density, stand = outcome.density, outcome.stand
    own_rows = share.in_rows / stand.plants if stand and stand.plants else share.ground
    return replace(
        outcome,
        counts={name: int(share.counts[CODES[name]]) for name in outcome.counts},
        cover={
            name: cover * float(share.leaves[CODES[name]]) / share.ground
            for name, cover in outcome.cover.items()
        },
        density=density and replace(density, area_m2=density.area_m2 * share.ground),
        stand=stand and stand._replace(rows=rows, plants=share.in_rows, gaps=share.gaps),
        row_length=outcome.row_length * own_rows,
    )


def _along_rows(stands: list[Stand], figure: str) -> float | None:
    """A mean over the length of the rows, if most of that length has the figure."""
    metres = [(each.plants / each.plants_per_m, each) for each in stands if each.plants_per_m]
    known = [(getattr(each, figure), length) for length, each in metres if getattr(each, figure)]
    if sum(length for _, length in known) <= sum(length for length, _ in metres) / 2:
        return None
    return fmean(*zip(*known, strict=True))
