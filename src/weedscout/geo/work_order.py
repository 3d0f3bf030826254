"""What goes into the tank, and for whom. Products and doses are the user's own."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from weedscout.errors import WeedscoutError
from weedscout.geo.options import SprayOptions
from weedscout.geo.units import UNITS
from weedscout.notices import Notice

_GALLON_L, _POUND_KG = UNITS["gal/ac"].litres, 0.45359237


class Measure(NamedTuple):
    """A unit of product, with its size in litres or in kilograms."""

    name: str
    size: float
    is_liquid: bool


MEASURES = (
    *(Measure(name, size, True) for name, size in (("L", 1), ("mL", 0.001), ("gal", _GALLON_L))),
    *(Measure(name, _GALLON_L / n, True) for name, n in (("qt", 4), ("pt", 8), ("fl oz", 128))),
    *(Measure(name, size, False) for name, size in (("kg", 1), ("g", 0.001), ("lb", _POUND_KG))),
    Measure("oz", _POUND_KG / 16, False),
)


@dataclass(frozen=True)
class Product:
    """A herbicide or an additive. Those for one map are mixed in one tank."""

    name: str
    map: str
    per_ha: float
    """Its dose, in its `measure`."""
    measure: Measure
    dose: str
    """As the user gave it."""
    price: float | None = None
    """Of one `measure`."""

    @property
    def metric_per_ha(self) -> float:
        """Its dose in litres or kilograms."""
        return self.per_ha * self.measure.size

    def amount_text(self, hectares: float) -> str:
        """What so much ground takes, to three figures or more."""
        amount, name = self.per_ha * hectares, self.measure.name
        if amount < 1 and name in ("L", "kg"):
            amount, name = 1000 * amount, "mL" if name == "L" else "g"
        places = max(0, 2 - math.floor(math.log10(amount))) if amount else 0
        return f"{amount:,.{places}f} {name}"

    def cost(self, hectares: float) -> float | None:
        """Of what so much ground takes, if it has a price."""
        return None if self.price is None else self.price * self.per_ha * hectares


@dataclass(frozen=True)
class WorkOrder:
    """All that a contractor needs besides the maps."""

    products: tuple[Product, ...] = ()
    currency: str = ""
    tank: float | None = None
    """What the sprayer holds, in the volume of the prescription's units."""
    grower: str | None = None
    farm: str | None = None
    adviser: str | None = None
    comments: str | None = None

    def money(self, amount: float | None) -> str:
        """With its currency, and "" for an amount that is not known."""
        return "" if amount is None else f"{amount:,.2f} {self.currency}".strip()

    def products_for(self, name: str) -> list[Product]:
        """The tank mix of one map."""
        return [each for each in self.products if each.map == name]

    def water_l_ha(self, name: str, options: SprayOptions) -> float:
        """What the liquid products of a map leave of its rate."""
        liquids = (each for each in self.products_for(name) if each.measure.is_liquid)
        return options.l_ha - sum(each.metric_per_ha for each in liquids)

    def require_room(self, options: SprayOptions) -> None:
        """Refuse doses that are more than all the spray."""
        for name in {each.map for each in self.products}:
            if self.water_l_ha(name, options) < 0:
                text = "the doses for '{map}' are more than the {rate:g} {unit} that are sprayed"
                remedy = "{option.rate} is the spray with its water"
                values = {"map": name, "rate": options.rate, "unit": options.measures.rate}
                raise WeedscoutError(Notice("dose_over_rate", text, remedy, **values))

    def hectares_a_tank(self, options: SprayOptions) -> float | None:
        """The sprayed ground that one fill lasts for."""
        return self.tank and self.tank * options.measures.litres / options.l_ha

    def fills(self, hectares: float, options: SprayOptions) -> tuple[int, float]:
        """How many times the tank is filled, and the hectares that the last fill is for."""
        each = self.hectares_a_tank(options) or math.inf
        count = max(math.ceil(round(hectares / each, 6)), hectares > 0)
        return int(count), hectares - (count - 1) * each if count > 1 else hectares

    def summary(
        self, hectares: Mapping[str, float], field_ha: float, options: SprayOptions
    ) -> dict[str, object]:
        """In plain values, given what each map sprays in one format."""

        def money(amount: float | None) -> float | None:
            return None if amount is None else round(amount, 2)

        products = [
            {
                "product": each.name,
                "map": each.map,
                "dose": each.dose,
                "amount": round(each.per_ha * hectares[each.map], 6),
                "unit": each.measure.name,
                "cost": money(each.cost(hectares[each.map])),
                "blanket_cost": money(each.cost(field_ha)),
            }
            for each in self.products
        ]
        fills = {name: self.fills(each, options)[0] for name, each in hectares.items()}
        return {"products": products, "tank_fills": fills if self.tank else None}
