"""What other thresholds and margins would hit, and what they would take."""

from dataclasses import dataclass, replace
from typing import Any

from weedscout.geo.options import Threshold
from weedscout.geo.prescription import Prescription
from weedscout.geo.units import M2_PER_HA

COUNTS, COVERS = (0.0, 0.1, 1.0, 5.0), (0.0, 0.1, 0.5, 2.0)
MARGINS = (0.25, 1.0, 2.0)


@dataclass(frozen=True)
class Trade:
    """One way to make a map, before the limits of any format."""

    threshold: Threshold
    margin: float
    weeds_sprayed: float
    """The share of the weeds that were found in the field."""
    litres: float
    is_chosen: bool
    """Whether these are the prescription's own settings."""


def trades(prescription: Prescription, name: str = "all") -> list[Trade]:
    """For a map that has a threshold: the usual ones and margins with its own, the lowest first."""
    options, targeting = prescription.options, prescription.targeting
    own, weeds = options.thresholds()[name], targeting.weeds
    found = weeds.counted & prescription.in_field & options.are_on(name, weeds)
    varied: dict[str, Any] = {}
    table = []
    for amount in sorted({own.amount, *(COVERS if own.by_cover else COUNTS)}):
        threshold = replace(own, amount=amount)
        for margin in sorted({options.margin, *MARGINS}):
            varied[f"{name}_threshold" if name in ("grass", "broadleaf") else "threshold"] = (
                threshold.option
            )
            choice = targeting.choose(name, replace(options, margin=margin, **varied))
            hit = float(targeting.hit(choice)[found].mean()) if found.any() else 1.0
            hectares = float(targeting.areas[choice.cells].sum()) / M2_PER_HA
            is_chosen = (threshold, margin) == (own, options.margin)
            table.append(Trade(threshold, margin, hit, hectares * options.l_ha, is_chosen))
    return table
