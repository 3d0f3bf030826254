"""The settings of a project's prescription. They need none of the libraries for maps."""

from dataclasses import fields
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from weedscout.geo.options import USUAL_RATE, SprayOptions, Threshold
from weedscout.geo.terminals import Terminal
from weedscout.project.store import Store
from weedscout.spraying import FOLLOWED

_FOR_THE_DEMO = {"cell": 0.25, "margin": 0.1}
"""The usual margin would cover all of so small a field."""


Words = Annotated[str, Field(max_length=200)]


class ProductRow(BaseModel):
    """As a row of a product file."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    product: Words
    weeds: Words = Field(description="all, grass, broadleaf or a species.")
    dose: Words = Field(description='With its unit, as in "1.5 L/ha".')
    price: Words = Field(default="", description='As in "€20/L".')


class SprayChoices(BaseModel):
    """The options of `weedscout prescribe`. A threshold is weeds a m², or a cover such as "1%"."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    rate: float = Field(default=USUAL_RATE, description="Where spraying, in `units`.")
    units: str = Field(default=SprayOptions.units, description="l/ha or gal/ac.")
    cell: float = SprayOptions.cell
    cell_length: float | None = None
    margin: float = SprayOptions.margin
    direction: float | str = Field(default=0.0, description="Degrees, edge or guidance.")
    buffer: float = SprayOptions.buffer
    threshold: float | str = SprayOptions.threshold
    grass_threshold: float | str | None = None
    broadleaf_threshold: float | str | None = None
    min_size: float = SprayOptions.min_size
    min_confidence: float = SprayOptions.min_confidence
    typed_only: bool = False
    species: list[str] = Field(default=[], description="Each gets a map of its own.")
    sampled: bool = False
    flights: list[str] = Field(default=[], description="Those to use; none stands for all.")
    terminal: str | None = None
    max_polygons: int | None = Field(default=None, description="Null for the terminal's.")
    isoxml_version: int = Field(default=4, ge=3, le=4)
    tank: float | None = Field(default=None, ge=1, le=100_000, description="Litres or gallons.")


class SpraySettings(SprayChoices):
    """With the products, which do not fit in the query of an address."""

    products: list[ProductRow] = Field(default=[], max_length=100)

    @property
    def layout(self) -> Terminal | None:
        """What `terminal` names."""
        return Terminal.named(self.terminal) if self.terminal else None

    @property
    def options(self) -> SprayOptions:
        """The library's form of them, which refuses values that are out of range."""
        values = self.model_dump(include={each.name for each in fields(SprayOptions)} - {"species"})
        if self.direction in FOLLOWED:  # that takes the boundary
            del values["direction"]
        values["threshold"] = Threshold.of("threshold", self.threshold).option
        usual = (self.layout or SprayOptions).max_polygons
        values["max_polygons"] = usual if self.max_polygons is None else self.max_polygons
        return SprayOptions(**values)

    def changed(self, **changes: Any) -> "SpraySettings":
        """With other values. A change of units converts the rate and the tank, unless given."""
        new = SpraySettings(**self.model_dump() | changes)
        before, after = self.options.measures, new.options.measures
        if "products" in changes:
            from weedscout.spraying.product_file import products_in

            products_in(each.model_dump() for each in new.products)
        if after == before:
            return new
        same = {"rate": self.rate * before.l_ha / after.l_ha}
        same |= {"tank": self.tank * before.litres / after.litres} if self.tank else {}
        return new.changed(
            **{n: float(f"{each:.4g}") for n, each in same.items() if n not in changes}
        )


def spray_settings(store: Store) -> SpraySettings:
    """The stored ones."""
    usual = _FOR_THE_DEMO if store.shows_demo else {}
    return SpraySettings(**store.setting(store.of_field("spraying"), usual))


def change_spray_settings(store: Store, **changes: Any) -> None:
    """Store other values for some. One that is out of range is refused."""
    store.set(store.of_field("spraying"), spray_settings(store).changed(**changes).model_dump())
