"""Figures as a scouting report writes them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from weedscout.core.sentences import listed
from weedscout.geo.units import M2_PER_HA, Units
from weedscout.scouting.statistics.means import Estimate

NOTHING = "–"


def amount(value: float | None) -> str:
    """To two significant figures, or in whole numbers."""
    if value is None or math.isnan(value):
        return NOTHING
    if 0 < value < 0.0005:
        return "< 0.001"
    value = float(f"{value:.2g}") if abs(value) < 10 else value
    decimals = min(3, max(0, 1 - math.floor(math.log10(abs(value))))) if value else 0
    return f"{round(value, decimals) + 0.0:,.{decimals}f}" if abs(value) >= 0.0005 else "0"


def percent(share: float | None) -> str:
    """A share from 0 to 1."""
    return NOTHING if share is None or math.isnan(share) else f"{amount(100 * share)}%"


def interval(estimate: Estimate, written: Callable[[float], str] = amount) -> str:
    """Its ends."""
    if math.isnan(estimate.low):
        return NOTHING
    return f"{written(estimate.low)} to {written(estimate.high)}"


def called(treatment: str, initial: str = "t") -> str:
    """A treatment within a sentence, where a bare number would read as a figure."""
    return treatment if treatment[:1].isalpha() else f"{initial}reatment {treatment}"


def in_a_row(parts: Sequence[str], most: int = 10) -> str:
    """Such as a, b and c."""
    if len(parts) > most:
        return listed(parts, most)
    return " and ".join(filter(None, (", ".join(parts[:-1]), parts[-1])))


def at_least(is_lower_bound: bool) -> str:
    """What stands before a count that is only a lower bound."""
    return "≥ " if is_lower_bound else ""


@dataclass(frozen=True)
class Terms:
    """The reader's units, in which it writes metric figures, and the name of the crop."""

    units: Units
    crop: str = "crop"

    @property
    def square(self) -> str:
        """The area that densities are given for."""
        return f"{self.units.length}²"

    @property
    def m2(self) -> float:
        """Its size."""
        return self.units.metres**2

    @property
    def field_unit(self) -> str:
        """The area that a stand is given for."""
        return "hectare" if self.units.hectares == 1 else "acre"

    def density(self, per_m2: float) -> str:
        """The number in a `square`."""
        return amount(per_m2 * self.m2)

    def stand(self, per_ha: float) -> str:
        """The number in a `field_unit`, to the nearest hundred."""
        return amount(round(per_ha * self.units.hectares, -2))

    def size(self, cm: float) -> str:
        """That of a plant, with its unit."""
        return f"{amount(cm / self.units.cm)} {self.units.size}"

    def length(self, metres: float) -> str:
        """With its unit."""
        return f"{amount(metres / self.units.metres)} {self.units.length}"

    def area(self, m2: float) -> str:
        """With its unit, which is a larger one for a field."""
        if m2 < M2_PER_HA * self.units.hectares / 2:
            return f"{amount(m2 / self.m2)} {self.square}"
        return self.units.area_text(m2 / M2_PER_HA)
