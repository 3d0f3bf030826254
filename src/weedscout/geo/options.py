"""The settings of a prescription. The command reads their defaults in the light install too."""

from dataclasses import dataclass, fields
from numbers import Real

import numpy as np
from numpy.typing import NDArray

from weedscout.classes import BROADLEAF, GRASS, WEED, WEED_CODES
from weedscout.core.mats import MAT_COVER
from weedscout.core.plants import Plants
from weedscout.errors import WeedscoutError, require_between, wrong_type
from weedscout.geo.units import Units, units_named
from weedscout.notices import Notice

MAP_CODES = {"all": WEED_CODES, "grass": (GRASS, WEED), "broadleaf": (BROADLEAF, WEED)}
JOINED_BY = " + "
"""Between the species in the name of a map for several."""
USUAL_RATE = 200
WEEDS_IN_A_MAT = 100
"""In a square metre of its leaves, at the least."""


def title_of(name: str) -> str:
    """What a report calls a map."""
    return {"all": "All weeds", "grass": "Grass", "broadleaf": "Broadleaf"}.get(name, name)


def map_in_words(name: str) -> str:
    """The same within a sentence."""
    return {"all": "the map for all weeds"}.get(name, f"the {name} map")


def require_isoxml_version(version: object) -> None:
    """Refuse one that cannot be written."""
    if version not in (3, 4):
        text = "{option.isoxml_version} is 3 or 4, not {version}"
        raise WeedscoutError(Notice("bad_isoxml_version", text, version=repr(version)))


@dataclass(frozen=True)
class Threshold:
    """Weeds a square metre or, `by_cover`, the percentage of the ground that they cover."""

    amount: float
    by_cover: bool = False

    @classmethod
    def of(cls, option: str, value: float | str) -> "Threshold":
        """From a number, or from text such as 2 or 0.5%, given for the option of that keyword."""
        text, subject = str(value).strip(), f"{{option.{option}}}"
        try:
            amount, by_cover = float(text.removesuffix("%")), text.endswith("%")
        except ValueError:
            words = (
                " takes weeds a square metre, such as 0.5, or their cover, such as 1%; "
                "not '{value}'"
            )
            raise WeedscoutError(Notice("bad_threshold", subject + words, value=text)) from None
        most, unit = (100, "% of the ground") if by_cover else (10_000, "weeds a square metre")
        require_between(subject, amount, 0, most, unit)
        return cls(amount, by_cover)

    @property
    def option(self) -> float | str:
        """The reverse of `of`."""
        return f"{self.amount}%" if self.by_cover else self.amount

    def amounts(self, weeds: Plants) -> NDArray[np.float64]:
        """What each weed adds to a square metre; NaN where its area is needed and not known.

        A mat cannot be counted. It adds so many that the thinnest reaches any threshold.
        """
        if self.by_cover:
            return weeds.cover_cm2 / 100
        per_cm2 = max(WEEDS_IN_A_MAT, self.amount / MAT_COVER) / 10_000
        return np.fmax(~weeds.patch, weeds.matted * weeds.cover_cm2 * per_cm2)

    def text(self, units: Units, amount: float | None = None) -> str:
        """Itself, or an estimate in its measure."""
        shown = self.amount if amount is None else float(f"{round(amount, 6):.3g}")
        return f"{shown:g}% cover" if self.by_cover else units.density_text(shown)


@dataclass(frozen=True)
class SprayOptions:
    """How to turn weeds into zones. Lengths are in metres, but for a weed's size."""

    rate: float
    """In `units`, where spraying."""
    cell: float = 1.0
    """The width of a cell, along the boom."""
    cell_length: float | None = None
    """Its length in the direction of travel; square by default."""
    direction: float = 0.0
    """The direction of travel, in degrees clockwise from true north."""
    margin: float = 2.0
    """The distance sprayed around each weed, for the errors of both GPS receivers."""
    threshold: float | str = 0.0
    """Weeds a square metre, or a cover such as "1%", under which they are left."""
    max_polygons: int = 1000
    """The most polygons in a map, those of rate 0 included; 0 for no limit."""
    grass_threshold: float | str | None = None
    broadleaf_threshold: float | str | None = None
    """In place of `threshold`, for one type."""
    min_size: float = 0.0
    """Centimetres across, under which a weed is left."""
    min_confidence: float = 0.0
    sampled: bool = False
    """Whether to estimate the ground between the images, instead of spraying it."""
    units: str = "l/ha"
    buffer: float = 0.0
    """The distance kept from the boundary and its holes, or from its watercourses."""
    typed_only: bool = False
    """Whether weeds of unknown type stay off the maps for grass and broadleaf."""
    species: tuple[str, ...] = ()
    """Further maps, each for one species or for several, as in "CIRAR + RUMCR"."""

    def __post_init__(self) -> None:
        for each in fields(self):
            value = getattr(self, each.name)
            if isinstance(value, np.generic):  # summary.json takes only Python's own numbers
                vars(self)[each.name] = value = value.item()
            is_number = each.type in (int, float) or (
                each.type == float | None and value is not None
            )
            if is_number and not isinstance(value, Real):
                raise wrong_type(each.name, "a number", value)
            if each.type is bool and not isinstance(value, int):
                raise wrong_type(each.name, "True or False", value)
        units_named(self.units)
        require_between("{option.rate}", self.rate, 0.01, 10_000, self.measures.rate)
        require_between("{option.cell}", self.cell, 0.1, 100, "m")
        require_between("{option.cell_length}", self.cell_length, 0.1, 100, "m")
        require_between("{option.direction}", self.direction, -360, 360, "degrees")
        require_between("{option.margin}", self.margin, 0, 50, "m")
        require_between("{option.buffer}", self.buffer, 0, 500, "m")
        require_between("{option.max_polygons}", self.max_polygons, 0, 10_000_000, "polygons")
        require_between("{option.min_size}", self.min_size, 0, 50, "cm")
        require_between("{option.min_confidence}", self.min_confidence, 0, 1, "(a probability)")
        Threshold.of("threshold", self.threshold)
        for name in self.map_names:
            self.threshold_of(name)

    @property
    def cell_size(self) -> tuple[float, float]:
        """The width and the length of a cell."""
        return self.cell, self.cell_length or self.cell

    @property
    def measures(self) -> Units:
        """What `units` names."""
        return units_named(self.units)

    @property
    def l_ha(self) -> float:
        """The rate in litres a hectare."""
        return self.rate * self.measures.l_ha

    @property
    def has_thresholds_by_type(self) -> bool:
        """Whether the map for all weeds is the others joined."""
        return self.grass_threshold is not None or self.broadleaf_threshold is not None

    @property
    def map_names(self) -> tuple[str, ...]:
        """The three that every prescription has, and those for species."""
        return (*MAP_CODES, *self.species)

    def are_on(self, name: str, weeds: Plants) -> NDArray[np.bool_]:
        """Which weeds a map is for."""
        if name not in MAP_CODES:
            return weeds.has_species & np.isin(weeds.likely_species, [name, *name.split(JOINED_BY)])
        is_typed_only = self.typed_only and name != "all"
        return np.isin(weeds.code, MAP_CODES[name][:1] if is_typed_only else MAP_CODES[name])

    def are_judged(self, name: str, weeds: Plants) -> NDArray[np.bool_]:
        """Those that its own threshold is for: with thresholds by type, what the others lack."""
        if name == "all" and self.has_thresholds_by_type:
            return np.asarray((weeds.code == WEED) & bool(self.typed_only))
        return self.are_on(name, weeds)

    def threshold_of(self, name: str) -> Threshold | None:
        """That of a map, unless it only joins the others."""
        own = {"grass": self.grass_threshold, "broadleaf": self.broadleaf_threshold}
        if (value := own.get(name)) is not None:
            return Threshold.of(f"{name}_threshold", value)
        has_own = name != "all" or self.typed_only or not self.has_thresholds_by_type
        return Threshold.of("threshold", self.threshold) if has_own else None

    def thresholds(self) -> dict[str, Threshold]:
        """Those of the maps that have one."""
        return {name: each for name in self.map_names if (each := self.threshold_of(name))}
