"""What `weedscout.prescribe` returns."""

from dataclasses import dataclass, fields
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Self

from weedscout import reporting
from weedscout.errors import wrong_type
from weedscout.geo.export import write_prescription
from weedscout.geo.isoxml import TaskGrids, task_grids
from weedscout.geo.order_report import TextTable, order_tables
from weedscout.geo.plots import Painter, zone_map
from weedscout.geo.prescription import Prescription
from weedscout.geo.report import order_blocks, spray_table
from weedscout.geo.tangent_plane import Plane
from weedscout.geo.terminals import Terminal
from weedscout.storage import OutputFolder


@dataclass(frozen=True, eq=False, repr=False)
class SprayPlan(Prescription):
    """A prescription that knows how its files are to be laid out."""

    terminal: str | None
    isoxml_version: int
    painter: Painter

    @classmethod
    def of(cls, prescription: Prescription, **layout: Any) -> Self:
        """From a prescription, and the values of the other fields."""
        return cls(*(getattr(prescription, each.name) for each in fields(Prescription)), **layout)

    def write(self, folder: str | PathLike[str] | OutputFolder) -> dict[str, Any]:
        """Write what the command does into a folder. Returns what summary.json holds."""
        if not isinstance(folder, str | PathLike | OutputFolder):
            raise wrong_type("folder", "a path", folder)
        place = folder if isinstance(folder, OutputFolder) else Path(folder)
        return write_prescription(
            self, place, self.isoxml_version, self.terminal, painter=self.painter
        )

    def mix_tables(self) -> list[TextTable]:
        """The products and the tank fills, as the report has them."""
        wanted = self.order.products or self.order.tank
        return order_tables(self, self._grids, self._layout) if wanted else []

    def __repr__(self) -> str:
        each, units = self.maps["all"], self.options.measures
        sprayed, field = units.area_text(each.sprayed_ha), units.area_text(each.field_ha)
        return f"<SprayPlan: {each.weeds:,} weeds, {sprayed} of {field} sprayed>"

    def _repr_html_(self) -> str:
        picture = zone_map(self, "all", Plane(*self.field.bounds[:2]))
        notes = map(reporting.note, self.notes())
        tables = [spray_table(self, self._grids), *order_blocks(self, self._grids, self._layout)]
        return str(reporting.stack(picture, *tables, *notes))

    @property
    def _layout(self) -> Terminal | None:
        return None if self.terminal is None else Terminal.named(self.terminal)

    @cached_property
    def _grids(self) -> TaskGrids:
        return task_grids(self)
