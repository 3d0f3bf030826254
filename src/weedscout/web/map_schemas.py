"""The JSON of the spray map. Geometries are GeoJSON, in longitudes and latitudes."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from weedscout.web.schemas import Notices, Request

Geometry = dict[str, Any]
Kind = Literal["boundary", "always", "never", "watercourse", "guidance"]
Steps = Annotated[int, Field(description="How many changes to the shapes it can take.")]


class NewShape(Request):
    kind: Kind = Field(description="`always` and `never` are zones to spray so.")
    geometry: Geometry


class Shape(BaseModel):
    id: str | None = Field(description="Null for a line in the boundary's file, which is fixed.")
    kind: Kind | Literal["unnamed"]
    geometry: Geometry


class DrawnField(BaseModel):
    key: str = Field(description="What picks it, as a `field`.")
    name: str
    surveyed: float = Field(description="The share of it that the imagery covers.")


class Spot(BaseModel):
    photo: int
    x: int
    y: int


class FieldMap(BaseModel):
    ground: Geometry = Field(description="The ground that was surveyed.")
    flights: dict[str, list[float]] = Field(description="The west, south, east and north of each.")
    imagery: str = Field(description="Changes whenever the tiles of the imagery do.")
    species: list[str] = Field(description="Those among the weeds, the commonest first.")
    shapes: list[Shape]
    undo: Steps
    redo: Steps


class WeedMap(BaseModel):
    counts: dict[str, int] = Field(description="Of the weeds inside the boundary, if there is one.")
    weeds: dict[str, list[tuple[float, float]]] = Field(description="Their places, by class.")
    thinned: bool = Field(description="They were too many: smaller `bounds` give them all.")


class SprayAmount(BaseModel):
    sprayed_ha: float
    litres: float
    saving: float = Field(description="Against a blanket spray, from 0 to 1.")
    sprayed: str = Field(description="The area in words, in the chosen units.")
    to_mix: str


class SprayZones(SprayAmount):
    zones: dict[str, Any] = Field(description="GeoJSON features with a `rate` in the chosen units.")
    isoxml: SprayAmount = Field(description="For the grid; the other figures are the shapefile's.")


class MixTable(BaseModel):
    caption: str
    header: list[str]
    rows: list[list[str]]


class SprayMaps(BaseModel):
    maps: dict[str, SprayZones] = Field(description="For `all`, `grass`, `broadleaf` and species.")
    direction: float = Field(description="Of travel, in degrees.")
    unsurveyed: Geometry | None = Field(description="Ground that is sprayed as nobody saw it.")
    buffer: Geometry | None
    mix: list[MixTable] = Field(description="The amounts and costs of products, and the fills.")
    notes: list[str]
    notices: Notices
