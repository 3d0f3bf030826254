"""What grows on some pieces of ground, and the means of that with their uncertainty."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from weedscout.classes import BROADLEAF, CROP, GRASS, NAMES, WEED, WEED_CODES
from weedscout.core.array_table import ArrayTable
from weedscout.core.mats import MAT_COVER, is_lower_bound
from weedscout.core.plants import Plants
from weedscout.geo.tangent_plane import Floats
from weedscout.scouting.findings import Lines, ScoutedImage
from weedscout.scouting.statistics.means import Estimate, mean_count, mean_ratio

GROUPS = {
    "weeds": list(WEED_CODES),
    "grass": [GRASS],
    "broadleaf": [BROADLEAF],
    "untyped": [WEED],
    "crop": [CROP],
}
TITLES = {
    "weeds": "All weeds",
    "grass": "Grass",
    "broadleaf": "Broadleaf",
    "untyped": "Type not known",
    "crop": "Crop",
}
UNNAMED = {f"unnamed_{each}": each for each in ("grass", "broadleaf", "untyped")}
"""Further groups: the weeds of one type that have no species. See also `species_group`."""


def species_group(name: str) -> str:
    """The group of one species' weeds. No name can be mistaken for another group."""
    return f"[{name}]"


def species_of(group: str) -> str:
    """The reverse, and "" for any other group."""
    return group[1:-1] if group.startswith("[") else ""


def title_of(group: str) -> str:
    """What a report calls a group."""
    if group in UNNAMED:
        return TITLES[UNNAMED[group]] + ", no species" * (group != "unnamed_untyped")
    return species_of(group) or TITLES[group]


@dataclass(frozen=True, eq=False)
class Amounts(ArrayTable):
    """An entry per piece of ground: a photo, a plot or a cell of a map."""

    area_m2: Floats
    """NaN for a photo without a scale."""
    counts: Floats
    shares: Floats
    """Of the ground that is covered. Like `counts`, it has a column per class code."""
    green: Floats
    """The part of `shares` that is green. A plant whose colour was not measured counts as green."""
    named: NDArray[np.object_]
    """None, or by species and class code: the weeds' count, cover and green cover."""
    matted: Floats
    """The share of the ground under mats of weeds."""
    stand: Floats
    """Columns for the crop plants in rows, the gaps, and the plants missing in those."""

    @classmethod
    def of(
        cls,
        area_m2: Floats,
        batches: Iterable[tuple[Plants, NDArray[np.intp]]],
        gaps: Lines,
        gap_owners: NDArray[np.intp],
    ) -> Self:
        """From plants and gaps, and the index of the piece that each of them is on."""
        pieces = len(area_m2)
        sums, named = np.zeros((5, pieces, len(NAMES))), np.full(pieces, None)
        for plants, owners in batches:
            cm2, cells = np.nan_to_num(plants.cover_cm2), owners * len(NAMES) + plants.code
            figures = (
                ~plants.patch,
                plants.row > 0,
                cm2,
                cm2 * _green(plants),
                cm2 * plants.matted,
            )
            for total, each in zip(sums, figures, strict=True):
                total += np.bincount(cells, each, total.size).reshape(total.shape)
            _add_named(named, plants, owners, cm2)
        counts, in_rows, covered = sums[:3]
        ground = np.maximum(1e4 * area_m2, covered.sum(axis=1)).clip(1e-9)
        shares, green, matted = sums[2:] / ground[:, None]
        for piece in np.flatnonzero(named):
            for own in named[piece].values():
                own[1:] /= ground[piece]
        stand = [
            in_rows[:, CROP],
            np.bincount(gap_owners, minlength=pieces),
            np.bincount(gap_owners, np.nan_to_num(gaps.column("missing")), pieces),
        ]
        matted = _at_least_where_dense(matted.sum(axis=1), shares)
        return cls(area_m2, counts, shares, green, named, matted, np.column_stack(stand))

    @classmethod
    def of_photo(cls, image: ScoutedImage) -> Self:
        """The one entry of a photo that is not placed."""
        plants, area = image.plants, np.array([image.area_m2 or np.nan])
        owners, gap_owners = (np.zeros(len(each), np.intp) for each in (plants, image.gaps))
        own = cls.of(area, [(plants, owners)], image.gaps, gap_owners)
        shares = np.array([[image.cover.get(name, 0) for name in NAMES.values()]], float)
        cover, boxes = shares[:, WEED_CODES].sum(axis=1), plants.width * plants.height
        in_mats = boxes[plants.matted].sum() / max(1, boxes[plants.is_weed].sum())
        matted = _at_least_where_dense(cover * in_mats, shares)
        # Leaves that reach into a quadrat are part of its cover, so the plants share that out.
        size = plants.area_cm2 if (plants.area_cm2 > 0).all() else plants.area_px.clip(1)
        part = size / np.bincount(plants.code, size)[plants.code] * shares[0, plants.code]
        green = (shares - np.bincount(plants.code, part * (1 - _green(plants)), len(NAMES))).round(
            12
        )
        _add_named(named := np.full(1, None), plants, owners, part)
        return cls(area, own.counts, shares, green, named, matted, own.stand)

    @property
    def is_scaled(self) -> NDArray[np.bool_]:
        """Which pieces have an area."""
        return self.area_m2 > 0

    @property
    def weights(self) -> Floats:
        """For a mean of cover: the areas or, if one of them is not known, the same for all."""
        return self.area_m2 if self.is_scaled.all() else np.ones(len(self))

    @property
    def is_mat(self) -> bool:
        """Whether the count of weeds on all the pieces together is only a lower bound."""
        return is_lower_bound(*np.array([self.matted, self.cover("weeds")]) @ self.weights)

    @property
    def are_mats(self) -> NDArray[np.bool_]:
        """The same of each piece."""
        return np.array(list(map(is_lower_bound, self.matted, self.cover("weeds"))), bool)

    def count(self, group: str) -> Floats:
        """The plants of a group on each piece."""
        return self._sums(group, self.counts, 0)

    def density(self, group: str) -> Floats:
        """Likewise per square metre, and NaN without a scale."""
        return self.count(group) / np.where(self.is_scaled, self.area_m2, np.nan)

    def cover(self, group: str) -> Floats:
        """Likewise the share of the ground under them."""
        return self._sums(group, self.shares, 1)

    def green_cover(self, group: str) -> Floats:
        """Likewise the share under their green leaves."""
        return self._sums(group, self.green, 2)

    def _sums(self, group: str, by_class: Floats, figure: int) -> Floats:
        if group in GROUPS:
            return by_class[:, GROUPS[group]].sum(axis=1)
        codes, name = GROUPS.get(UNNAMED.get(group, ""), []), species_of(group)
        named = [
            sum(
                own[figure]
                for (its, code), own in (each or {}).items()
                if its == name or code in codes
            )
            for each in self.named
        ]
        sums = np.array(named, float)
        return (by_class[:, codes].sum(axis=1) - sums).round(12).clip(0) if codes else sums

    def species(self) -> dict[str, int]:
        """The class code of each species, the commonest first. In a mat, that goes by cover."""
        totals, figure = defaultdict[str, Floats](lambda: np.zeros(len(NAMES))), int(self.is_mat)
        for each, weight in zip(self.named, self.weights, strict=True):
            for (name, code), own in (each or {}).items():
                totals[name][code] += own[figure] * (weight if figure else 1) + 1e-12
        ranked = sorted(totals, key=lambda name: (-round(totals[name].sum(), 9), name))
        return {name: int(totals[name].argmax()) for name in ranked}

    def mean_density(self, group: str) -> Estimate:
        """All the plants over all the area, on the pieces that have a scale."""
        scaled = self[self.is_scaled]
        return mean_count(scaled.count(group), scaled.area_m2)

    def mean_count(self, group: str) -> Estimate:
        """The plants per piece."""
        return mean_count(self.count(group), np.ones(len(self)))

    def mean_cover(self, group: str) -> Estimate:
        """The share of all the ground that is covered."""
        mean, low, high = mean_ratio(self.cover(group) * self.weights, self.weights)
        return Estimate(mean, *np.clip([low, high], 0, 1).tolist())

    def mean_green_cover(self, group: str) -> float:
        """The same for green leaves."""
        return float(np.average(self.green_cover(group), weights=self.weights))

    def gap_share(self) -> float:
        """The share of the plants in the crop rows that is missing; NaN without rows."""
        standing, _, missing = self.stand.sum(axis=0)
        return float(missing / (standing + missing)) if standing else np.nan


def _green(plants: Plants) -> NDArray[np.floating]:
    return np.nan_to_num(plants.green_share, nan=1).astype(float)


def _add_named(
    named: NDArray[np.object_], plants: Plants, owners: NDArray[np.intp], cover: Floats
) -> None:
    known = plants.has_species & plants.is_weed
    weeds, cover = plants[known], cover[known]
    names, number = np.unique(weeds.likely_species, return_inverse=True)
    shape = (len(named), max(1, len(names)), len(NAMES))
    cells = np.ravel_multi_index((owners[known], number, weeds.code), shape)
    cells, cell = np.unique(cells, return_inverse=True)
    sums = [np.bincount(cell, each) for each in (~weeds.patch, cover, cover * _green(weeds))]
    for piece, name, code, own in zip(
        *np.unravel_index(cells, shape), np.transpose(sums), strict=True
    ):
        named[piece], key = named[piece] or {}, (str(names[name]), int(code))
        named[piece][key] = named[piece].get(key, 0) + own


def _at_least_where_dense(matted: Floats, shares: Floats) -> Floats:
    """A piece that is as thickly covered as a mat is one, though its weeds are rooted outside."""
    cover = shares[:, WEED_CODES].sum(axis=1)
    return np.where(cover >= MAT_COVER, cover, matted)
