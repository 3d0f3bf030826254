"""Figures as a scouting report writes them."""

import math
from collections.abc import Callable

from weedscout.scouting.amounts import Estimate

NOTHING = "–"


def amount(value: float | None) -> str:
    """To two significant figures, or in whole numbers."""
    if value is None or math.isnan(value):
        return NOTHING
    if 0 < value < 0.0005:
        return "< 0.001"
    value = float(f"{value:.2g}") if abs(value) < 10 else value
    decimals = min(3, max(0, 1 - math.floor(math.log10(abs(value))))) if value else 0
    return f"{value:,.{decimals}f}"


def percent(share: float | None) -> str:
    """A share from 0 to 1."""
    return NOTHING if share is None or math.isnan(share) else f"{amount(100 * share)}%"


def area(m2: float) -> str:
    """In square metres or hectares."""
    return f"{amount(m2)} m²" if m2 < 5000 else f"{m2 / 10_000:,.2f} ha"


def interval(estimate: Estimate, written: Callable[[float], str] = amount) -> str:
    """Its ends."""
    if math.isnan(estimate.low):
        return NOTHING
    return f"{written(estimate.low)} to {written(estimate.high)}"
