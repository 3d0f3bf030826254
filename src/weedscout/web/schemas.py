"""The JSON that the API takes and gives. Positions are in pixels of the upright photo or file."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, create_model

from weedscout.aerial.census import Density
from weedscout.aerial.placing import Placing
from weedscout.core.crops import Crop
from weedscout.core.plants import COLUMNS
from weedscout.project.activity import Headway
from weedscout.project.report_settings import ReportSettings
from weedscout.project.review import MAX_REVIEW
from weedscout.project.spray_settings import SpraySettings

ClassName = Literal["soil", "crop", "grass", "broadleaf", "weed"]
Coordinate = Annotated[float, Field(ge=-1e7, le=1e7, allow_inf_nan=False)]
Pixels = Annotated[int, Field(ge=0, le=10**7)]
Line = Annotated[list[tuple[Coordinate, Coordinate]], Field(min_length=1, max_length=10_000)]
Box = Annotated[tuple[int, int, int], Field(description="Left, top and side of a close-up.")]


class Notice(BaseModel):
    kind: str = Field(description="What to tell notices apart by: their words may change.")
    text: str


Notices = Annotated[list[Notice], Field(description="What the texts beside it say, one by one.")]


class Problem(BaseModel):
    detail: str = Field(description="What went wrong, in words for the user.")
    notices: Notices = []


class Request(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Settings(Request):
    sensitivity: float | None = Field(None, gt=0, lt=1)
    model: int | None = Field(None, ge=1, lt=2**53, description="The model to use from now on.")
    crop: Crop = Field("maize", description="`maize` stands for whichever crop the model knows.")
    row_spacing: float | None = Field(None, description="Metres; a scale for photos without one.")
    spraying: SpraySettings | None = Field(None, description="Those that are left out stay.")
    reporting: ReportSettings | None = Field(None, description="Likewise.")
    reported_flight: str | None = Field(None, description="The `visit` to report on; null for all.")


class Adjustment(Request):
    photos: list[Annotated[int, Field(ge=1, lt=2**53)]] = Field(min_length=1)
    smallest_weed_cm: float | None = None
    height: float | None = None
    take_off: float | None = None
    heading: float | Literal["flight", "gimbal"] | None = None
    pitch: float | None = None
    focal_length: float | None = None
    photo_width: float | None = None


class Control(Request):
    control: str | None


class PickedPlant(Request):
    x: Coordinate
    y: Coordinate
    area_px: int | None = Field(None, description="If given, the plant must still have this area.")


class Marks(Request):
    class_name: ClassName = Field(alias="class", description="`soil` means not a plant.")
    plants: list[PickedPlant] = Field(min_length=1, max_length=50_000)
    unchecked_only: bool = Field(False, description="Pass over plants that have been corrected.")


class Pieces(Request):
    plants: list[PickedPlant] = Field(min_length=2, max_length=1000)


class BrushStroke(Request):
    class_name: ClassName = Field(alias="class", description="`soil` rubs out.")
    points: Line
    radius: float = Field(gt=0, le=2000)


class DrawnLine(Request):
    points: Line


class PickedRow(Request):
    point: tuple[Coordinate, Coordinate]


class Places(Request):
    points: Line = Field(max_length=MAX_REVIEW)


class ConfirmedPart(Request):
    window: tuple[Pixels, Pixels, Pixels, Pixels] = Field(description="Left, top, width, height.")


if TYPE_CHECKING:
    Plant = BaseModel
else:
    Plant = create_model(
        "Plant",
        **{name: (each.type, Field(description=each.about)) for name, each in COLUMNS.items()},
    )


class Detection(BaseModel):
    width: int
    height: int
    counts: dict[str, int]
    cover: dict[str, float] = Field(description="Share of the ground, from 0 to 1.")
    plants: list[Plant]


class OutlinedPlant(Plant):
    point: tuple[int, int] = Field(description="A pixel of the plant, to pick it by.")
    outline: list[list[float]] = Field(description="Rings of x, y pairs, to fill even-odd.")
    checked: bool


class PhotoPlants(BaseModel):
    revision: int = Field(description="Rises with each correction, undo and redo.")
    counts: dict[str, int]
    cover: dict[str, float]
    density: Density | None = Field(description="Null without a scale.")
    species: dict[str, int] = Field(description="The commonest first.")
    quadrat: list[float] | None = Field(
        description="The x, y of the corners of one, if it has one."
    )
    checked: dict[str, int] = Field(description="`soil` counts what was called no plant.")
    complete: bool = Field(description="The user has confirmed the whole photo.")
    note: str | None
    notices: Notices
    unjudged: list[list[float]] = Field(description="The outline of what could not be judged.")
    undo: int = Field(description="Steps that can be undone.")
    redo: int
    plants: list[OutlinedPlant]
    dots: dict[str, list[tuple[int, int]]] | None = Field(
        description="For a window too wide to outline, in place of `plants`: places by class."
    )


class Stand(BaseModel):
    rows: int
    plants: int = Field(description="The crop plants in those rows.")
    gaps: int
    plants_per_m: float | None = Field(description="Null without a scale.")
    plants_per_ha: float | None
    covered_share: float | None = Field(description="Of the rows' length, under the crop's leaves.")
    merged_share: float = Field(description="Of the rows, whose plants are too close to count.")


class PhotoRows(BaseModel):
    stand: Stand
    lines: list[list[float]] = Field(description="The x, y pairs along each row.")
    gaps: list[list[float]] = Field(description="The x and y of both ends of each.")


class MarkedPlants(PhotoPlants):
    step: int | None = Field(description="The step that holds the marks, if any were made.")
    passed_over: list[int] = Field(description="Which of the given plants were left, from 0.")


class DoubtfulPlant(OutlinedPlant):
    photo: int
    photo_name: str
    box: Box


class PhotoSummary(BaseModel):
    id: int
    name: str
    file: str | None = Field(description="Its name in the project's folder; null if refused.")
    width: int
    height: int
    mosaic: bool = Field(description="It is an orthomosaic.")
    placing: Placing = Field(description="What was given in place of its metadata.")
    flight: str | None = Field(description="Its day, or an orthomosaic's name; null without GPS.")
    smallest_weed_cm: float
    demo: bool
    counted: bool = Field(description="False for the demo, once there are real photos.")
    revision: int
    fresh: bool = Field(description="False while the figures are missing or out of date.")
    stamp: str = Field(description="Changes whenever the figures and the thumbnail may have.")
    error: str | None
    counts: dict[str, int] | None
    cover: dict[str, float] | None
    checked: dict[str, int] | None
    complete: bool
    placed: bool = Field(description="Its plants are on the map.")
    stand: Stand | None
    density: Density | None
    visit: str | None = Field(description="What picks it as the `reported_flight`.")
    note: str | None = Field(description="Doubts about its crop, its place or its ground.")
    notices: Notices


class ProjectModel(BaseModel):
    id: int
    name: str
    parent: int | None = Field(description="The model that this one was taught from.")
    kept: bool = Field(description="False for a taught model that awaits a verdict.")
    check_report: dict[str, Any] | None = Field(description="Before and after, on held-out plants.")


class Limits(BaseModel):
    photo_bytes: int
    tiff_bytes: int
    photos: int
    marks_to_teach: int = Field(description="Needed of the crop, and again of weeds.")


class Terminal(BaseModel):
    title: str
    format: str


class StoredTable(BaseModel):
    name: str
    file: str = Field(description="Its place under `plots/` in the project's folder.")


class Plots(StoredTable):
    treatments: list[str]
    control: str | None


class Teaching(BaseModel):
    state: Literal["idle", "running", "cancelling", "cancelled", "failed"]
    stage: str
    done: int
    total: int
    error: str | None
    notices: Notices


class Status(BaseModel):
    changes: int = Field(description="Rises whenever the project changes.")
    teaching: Teaching
    working: dict[int, Headway] = Field(description="Long work, by photo; 0 for the whole project.")


class ProjectState(Status):
    identity: str = Field(description="Send it as `Weedscout-Project` to reach no other project.")
    name: str
    sensitivity: float
    crop: Crop
    crops: dict[str, str] = Field(description="The names that `crop` takes, each with its type.")
    row_spacing: float | None
    species_stamp: str | None = Field(description="Changes with what the named plants teach.")
    field_stamp: str = Field(description="Changes with what all pictures say about the crop.")
    spraying: SpraySettings
    has_spray_settings: bool = Field(description="False while `spraying` holds the defaults.")
    terminals: dict[str, Terminal] = Field(description="What `spraying.terminal` may name.")
    model: int
    boundary: str | None = Field(description="The name of the field boundary's file.")
    boundary_stamp: str = Field(description="Changes whenever the boundary does.")
    drawing_stamp: str = Field(description="Changes with that, and with any shape on the map.")
    reporting: ReportSettings
    counts: StoredTable | None = Field(description="The counts by eye.")
    plots: Plots | None
    reported_flight: str | None
    models: list[ProjectModel]
    lacks_bundled_model: bool = Field(description="This release's model is not among them.")
    photos: list[PhotoSummary]
    limits: Limits


class ReportFigures(BaseModel):
    summary: list[str] = Field(description="The sentences that the report opens with.")
    figures: dict[str, str] = Field(description="In words, by their headings.")
    treatments: list[list[str]] = Field(description="For a trial: the heads, then a row for each.")
    checks: list[str] = Field(description="The tests of a trial, and the counts by eye, in words.")
    notes: list[str]
    notices: Notices
