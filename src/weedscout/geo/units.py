"""The units in which a user gives a rate and reads amounts. Inside, all is metric."""

from dataclasses import dataclass

import numpy as np

from weedscout.errors import WeedscoutError
from weedscout.notices import Notice

M2_PER_HA = 10_000


@dataclass(frozen=True)
class Units:
    """Measures of volume, area and length, each with its size in metric units."""

    volume: str
    litres: float
    area: str
    hectares: float
    length: str
    metres: float
    size: str
    """That of plants."""
    cm: float

    @property
    def rate(self) -> str:
        """The name of their ratio."""
        return f"{self.volume}/{self.area}"

    @property
    def l_ha(self) -> float:
        """The litres a hectare in a rate of 1."""
        return self.litres / self.hectares

    def volume_text(self, litres: float) -> str:
        """An amount of spray, to about three figures."""
        amount = litres / self.litres
        return f"{amount:,.{0 if amount >= 99.95 else 1 if amount >= 9.995 else 2}f} {self.volume}"

    def length_text(self, metres: float) -> str:
        """A setting. Those are given in metric units, which therefore stand beside any others."""
        return _beside(metres, "m", metres / self.metres, self.length)

    def size_text(self, cm: float) -> str:
        """The same for the size of a plant."""
        return _beside(cm, "cm", cm / self.cm, self.size)

    def density_text(self, per_m2: float) -> str:
        """The same for a number of weeds."""
        weeds = "weed" if per_m2 * self.metres**2 == 1 else "weeds"
        if self.metres == 1 or not per_m2:
            return f"{_figure(per_m2)} {weeds} per {self.length}²"
        own = _figure(per_m2 * self.metres**2, 2)
        return f"{own} {weeds} per {self.length}² ({_figure(per_m2)} per m²)"

    def area_text(self, hectares: float) -> str:
        """An area, in square metres or feet if it is a plot."""
        if hectares < 0.1:
            return f"{hectares * M2_PER_HA / self.metres**2:,.1f} {self.length}²"
        return f"{hectares / self.hectares:,.2f} {self.area}"


def _figure(value: float, digits: int = 4) -> str:
    return np.format_float_positional(float(value), digits, fractional=False, trim="-")


def _beside(metric: float, metric_unit: str, own: float, unit: str) -> str:
    text = f"{_figure(metric)} {metric_unit}"
    return text if unit == metric_unit else f"{_figure(own, 2)} {unit} ({text})"


UNITS = {
    "l/ha": Units("L", 1, "ha", 1, "m", 1, "cm", 1),
    "gal/ac": Units("gal", 3.785411784, "ac", 0.40468564224, "ft", 0.3048, "in", 2.54),
}
"""Gallons are those of the US."""


def units_named(name: str) -> Units:
    """One of `UNITS`."""
    if name not in UNITS:
        text = "{option.units} is {names: or }, not '{name}'"
        raise WeedscoutError(Notice("bad_units", text, names=list(UNITS), name=name))
    return UNITS[name]
