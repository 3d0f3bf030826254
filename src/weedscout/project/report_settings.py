"""The heading and the other settings of a project's report. They need none of its libraries."""

import datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from weedscout.errors import require_between
from weedscout.geo.options import Threshold
from weedscout.geo.units import units_named
from weedscout.project.store import Store

Name = Annotated[str, Field(max_length=200)]


class ReportSettings(BaseModel):
    """The options of `weedscout report`. The grower, farm and field head the prescription too."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    grower: Name | None = None
    farm: Name | None = None
    field: Name | None = None
    adviser: Name | None = None
    date: datetime.date | None = Field(default=None, description="Null for the photos' own.")
    comments: Annotated[str, Field(max_length=10_000)] | None = None
    units: str = Field(default="l/ha", description="l/ha, or gal/ac for acres, feet and inches.")
    threshold: float | str | None = Field(default=None, description='Weeds a m², or as in "1%".')
    sown: float | None = Field(default=None, description="Seeds a hectare or an acre.")
    sprayed: datetime.date | None = Field(default=None, description="The day of a trial's spray.")
    design: Literal["blocks", "random"] | None = None

    def changed(self, **changes: Any) -> "ReportSettings":
        """With other values. A change of units alone converts the seeds, so that the rate stays."""
        new = ReportSettings(**self.model_dump() | changes)
        before, after = (units_named(each.units) for each in (self, new))
        if new.threshold is not None:
            Threshold.of("threshold", new.threshold)
        if new.sown and before != after and "sown" not in changes:
            return new.changed(sown=float(f"{new.sown * after.hectares / before.hectares:.4g}"))
        require_between("{option.sown}", new.sown, 1000, 20_000_000, f"seeds/{after.area}")
        return new


def report_settings(store: Store) -> ReportSettings:
    """The stored ones."""
    usual = {"field": "The demo field"} if store.shows_demo else {}
    return ReportSettings(**store.setting(store.of_field("reporting"), usual))


def change_report_settings(store: Store, **changes: Any) -> None:
    """Store other values for some. One that is out of range is refused."""
    changed = report_settings(store).changed(**changes)
    store.set(store.of_field("reporting"), changed.model_dump(mode="json"))
