"""What a report is made from, whether that comes from `detect` or from a web project."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import shapely
from numpy.typing import NDArray

from weedscout.batch.record import LeftOut, RunRecord
from weedscout.batch.result import PictureResult
from weedscout.batch.settings import crop_name
from weedscout.core.array_table import ArrayTable
from weedscout.core.mats import Mats
from weedscout.core.plants import Plants
from weedscout.errors import WeedscoutError
from weedscout.geo.batches import in_batches, slimmed
from weedscout.geo.parts import footprints_of
from weedscout.geo.survey import like_their_weeds
from weedscout.geo.surveyed_image import Footprint, SurveyedImage
from weedscout.geo.tangent_plane import Floats
from weedscout.notices import Notice
from weedscout.scouting.originals import OriginalFiles, Originals

Columns = Mapping[str, NDArray[Any]]


class ReportError(WeedscoutError):
    """A report cannot be made as asked."""


@dataclass(frozen=True, eq=False)
class Lines(ArrayTable):
    """Crop rows, or the gaps in them."""

    figures: Floats
    """A column for each of `LINE_FIGURES`."""
    shape: NDArray[np.object_]
    """In WGS84, or None."""
    share: Floats
    """How much of each counts: another image may show the rest better."""

    @classmethod
    def of(cls, columns: Columns, shapes: NDArray[Any] | None = None) -> Self:
        """From the columns of rows.csv or gaps.csv."""
        count = len(columns.get("row", ()))
        shape = np.full(count, None) if shapes is None else shapes
        figures = [np.full(count, columns.get(name, np.nan), float) for name in LINE_FIGURES]
        return cls(np.column_stack(figures), shape, np.ones(count))

    def column(self, name: str) -> Floats:
        """One of `LINE_FIGURES`."""
        return self.figures[:, LINE_FIGURES.index(name)]

    @property
    def middle(self) -> Floats:
        """Rows of longitude and latitude, for lines that are placed."""
        centres = shapely.centroid(self.shape)
        return np.column_stack([shapely.get_x(centres), shapely.get_y(centres)])


LINE_FIGURES = (
    *("length_px", "length_m", "plants", "doubles", "missing"),
    *("plants_per_m", "plants_per_ha", "spacing_cv", "covered_share", "gap_share"),
)


@dataclass(frozen=True, eq=False)
class ScoutedImage:
    """A photo or an orthomosaic. One with an `error` has no figures, and is never a zero."""

    name: str
    error: Notice | None = None
    notices: Sequence[Notice] = ()
    date: str | None = None
    position: tuple[float, float] | None = None
    size: tuple[int, int] = (0, 0)
    area_m2: float | None = None
    smallest_weed_cm: float | None = None
    cover: Mapping[str, float] = field(default_factory=dict)
    plants: Plants = field(default_factory=Plants.of)
    """Those of a photo that is not placed."""
    batches: Sequence[Plants] = ()
    """Those of an image that is, and the patches of its large weeds."""
    rows: Lines = field(default_factory=lambda: Lines.of({}))
    gaps: Lines = field(default_factory=lambda: Lines.of({}))
    footprint: Footprint | None = None
    """Its ground on the map, if it is placed."""
    thumbnail: bytes = b""
    corners: Floats | None = None
    """As those of a `PictureResult`."""

    @property
    def whole(self) -> str:
        """Its name or, for one of several files of an orthomosaic, that of the first."""
        return (self.footprint and self.footprint.part_of) or self.name

    @classmethod
    def of(cls, result: PictureResult | LeftOut, footprint: Footprint | None = None) -> Self:
        """`footprint` is the result's own, with the orthomosaic that it is a part of."""
        if isinstance(result, LeftOut):
            return cls(result.name, result.notice, date=result.date, position=result.position)
        census, density = result.census, result.census.density
        area_m2 = density.area_m2 if density else None
        plants, batches = Plants.of(), []
        if result.placed is None:
            plants = census.plants.with_columns(matted=census.matted, **census.sizes)
            rows, gaps = Lines.of(result.rows.columns), Lines.of(result.rows.gaps.columns)
        else:
            batches = with_mats(_as_stored(result.placed), result.size, area_m2)
            stand = {each.layer: Lines.of(each.columns, each.shapes) for each in result.placed_rows}
            rows, gaps = (stand.get(layer, Lines.of({})) for layer in ("rows", "gaps"))
        return cls(
            result.name,
            notices=result.notices,
            date=result.date,
            position=result.position,
            size=result.size,
            area_m2=area_m2,
            smallest_weed_cm=density.smallest_weed_cm if density else None,
            cover=census.cover,
            plants=plants,
            batches=batches,
            rows=rows,
            gaps=gaps,
            footprint=footprint,
            thumbnail=result.thumbnail,
            corners=result.corners,
        )


def _as_stored(placed: SurveyedImage) -> list[Plants]:
    """Rounded as in survey.gpkg, so that a report is the same from a folder and from memory."""
    names = ("x", "y", "longitude", "latitude", "area_cm2", "length_cm", "green_share")
    batches = []
    for plants in in_batches(placed.plants):
        cells = replace(placed, plants=plants).columns()
        batches.append(slimmed(plants.with_columns(**{name: cells[name] for name in names})))
    large = [each[np.isin(each.id, placed.patches.id)] for each in batches]
    with_patches = like_their_weeds(Plants.concatenate([*large, slimmed(placed.patches)]))
    return [*batches, with_patches[with_patches.patch]]


def with_mats(
    batches: Sequence[Plants], size: tuple[int, int], area_m2: float | None
) -> list[Plants]:
    """The plants of an image, with the weeds that are `matted` by their classes as they are now.

    Any patches come last, and are matted if their weeds are.
    """
    ground_px, mm_per_px, first = float(size[0] * size[1]), None, (*batches, Plants.of())[0]
    if area_m2 and (known := first.area_cm2 * first.area_px > 0).any():
        mm_per_px = 10 * float(np.sqrt(np.median(first.area_cm2[known] / first.area_px[known])))
        ground_px = 1e6 * area_m2 / mm_per_px**2
    mats, marked, large = Mats(size, ground_px, mm_per_px), [], [np.zeros(0, np.int32)]
    weeds = [each.is_weed & (each.area_px > 0) for each in batches]
    for plants, own in zip(batches, weeds, strict=True):
        mats.add(plants.centroids[own], plants.area_px[own])
    for plants, own in zip(batches, weeds, strict=True):
        matted = np.isin(plants.id, np.concatenate(large)) & plants.patch
        matted[own] = mats.hold(plants.centroids[own])
        large.append(plants.id[matted & plants.has_patches])
        marked.append(plants.with_columns(matted=matted))
    return marked


@dataclass(frozen=True, eq=False)
class Findings:
    """All the inputs of a run or a project."""

    images: Sequence[ScoutedImage]
    model: str | None = None
    model_errors: str = ""
    settings: Mapping[str, str | float] = field(default_factory=dict)
    """The options that the plants were found with, by their keywords."""
    originals: Originals = field(default_factory=lambda: OriginalFiles({}, {}))
    source: str = ""
    """The name of its folder, by which a report on another field is not replaced."""

    @property
    def crop(self) -> str | None:
        """Its name, if that is known."""
        return crop_name(self.settings, (notice for each in self.images for notice in each.notices))

    @classmethod
    def of(cls, record: RunRecord, originals: Originals | None = None) -> Self:
        """Without `originals`, pixels come from the record's paths."""
        own = [each.placed for each in record.inputs if isinstance(each, PictureResult)]
        placed = {each.name: each for each in footprints_of(filter(None, own))}
        images = [ScoutedImage.of(each, placed.get(each.name)) for each in record.inputs]
        sizes = {each.name: each.size for each in images}
        originals = originals or OriginalFiles(record.paths, sizes, record.bands)
        return cls(images, record.model, record.model_errors, record.settings, originals)
