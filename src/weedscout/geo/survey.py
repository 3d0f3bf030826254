"""The weeds of a whole flight, each counted once, and the ground that was looked at."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from weedscout.classes import CROP, WEED
from weedscout.core.plants import Plants
from weedscout.errors import WeedscoutError
from weedscout.geo.batches import in_batches
from weedscout.geo.coverage import Coverage
from weedscout.geo.parts import footprints_of
from weedscout.geo.surveyed_image import Footprint, SurveyedImage
from weedscout.notices import COMMAND, Notice

POINT_LAYERS = ("plants", "repeats", "patches")
SPRAY_COLUMNS = ("class", "plant", "confidence", "area_cm2", "radius_m", "species")
"""All that a survey holds of a plant, besides its image and its place."""
_TRAITS = ("likely_species", "species_code", "species_probability", "green_share")
Columns = dict[str, NDArray[Any]]


class MapError(WeedscoutError):
    """A spray map cannot be made as asked."""


@dataclass(frozen=True)
class Missed:
    """An input that failed, was not placed, or could not be judged in whole or in part."""

    name: str
    notices: tuple[Notice, ...]
    ground: shapely.Geometry | None = None
    """In WGS84: polygons that hold what it should have surveyed, or just where it was taken."""

    @property
    def reason(self) -> str:
        """Its notices, as the command words them."""
        return COMMAND.of_all(self.notices) or ""


@dataclass(frozen=True, eq=False)
class Survey:
    """All that a prescription is made from. `ground` is in WGS84 longitude and latitude."""

    weeds: Plants
    """Every sighting, and the patches. Their `image` is an index into `footprints`."""
    ground: shapely.Geometry
    missed: tuple[Missed, ...] = ()
    model: str | None = None
    """The model that found the weeds, if that was recorded."""
    footprints: tuple[Footprint, ...] = ()
    """Of each image. Release 0.1.0 did not record them."""
    model_errors: str = ""
    """What the model's file says of its error rates."""
    crop: Plants = field(default_factory=Plants.of)
    """For a user who calls some of it a weed. It is read from a file only on request."""
    crop_name: str | None = None

    @classmethod
    def of(
        cls,
        images: Sequence[SurveyedImage],
        missed: Sequence[Missed] = (),
        model: str | None = None,
        model_errors: str = "",
        crop_name: str | None = None,
    ) -> "Survey":
        """Merge placed photos and orthomosaics, as writing and reading survey.gpkg does."""
        if not images:
            raise MapError("nothing has a place on the ground, so there is no map to make")
        footprints = footprints_of(images)
        coverage, parts = Coverage(footprints), {name: list[Plants]() for name in POINT_LAYERS}
        for index, image in enumerate(images):
            for layer, columns in point_layers(image, coverage, index):
                kept = (*SPRAY_COLUMNS, "longitude", "latitude")
                slim = {name: columns[name] for name in kept if name in columns}
                parts[layer].append(plants_in(layer, slim, index))
        plants = like_their_weeds(Plants.concatenate([*chain(*parts.values())]))
        weeds, crop = plants[plants.is_weed], plants[plants.code == CROP]
        ground = coverage.ground()
        return cls(
            weeds, ground, tuple(missed), model, tuple(footprints), model_errors, crop, crop_name
        )

    @property
    def smallest_weed_cm(self) -> float | None:
        """The length from which weeds are promised on all of the ground, if that was recorded."""
        return max((each.smallest_weed_cm for each in self.footprints), default=None)

    @cached_property
    def species(self) -> dict[str, int]:
        """How many weeds of each species there are, the commonest first."""
        return self.weeds[self.weeds.has_species & ~self.weeds.patch].species_counts()

    @cached_property
    def covering(self) -> NDArray[np.bool_]:
        """The weeds and patches whose `cover_cm2` adds up to all the leaves, each once."""
        covering, patch = self.weeds.counted.copy(), self.weeds.patch
        if patch.any():
            covering[patch] = Coverage(self.footprints).owned(self.weeds[patch])
        return covering


def point_layers(
    image: SurveyedImage, coverage: Coverage, index: int
) -> Iterator[tuple[str, Columns]]:
    """The columns that an image adds to each of the `POINT_LAYERS`, a batch at a time."""

    def located(plants: Plants) -> Columns:
        place = {"longitude": plants.longitude, "latitude": plants.latitude}
        return place | {"class": plants.names, "radius_m": plants.radius_m, "plant": plants.id}

    counted = coverage.owns(index, image.plants.longitude, image.plants.latitude)
    # The same pixels again add nothing but plants that their edge has cut.
    is_copy = image.is_mosaic and not counted.any() and coverage.is_within_its_parts(index)
    for batch in in_batches(image.plants.with_columns(counted=counted)):
        columns = located(batch)
        own = replace(image, plants=batch).columns()
        columns |= {name: cells for name, cells in own.items() if name not in columns}
        repeated = ~batch.counted & np.isfinite(batch.longitude) & (not is_copy)
        for layer, kept in {"plants": batch.counted, "repeats": repeated}.items():
            yield layer, {name: column[kept] for name, column in columns.items()}
    patches = image.patches[:0] if is_copy else image.patches
    yield "patches", located(patches) | {"area_cm2": patches.area_cm2}


def plants_in(layer: str, columns: Columns, image: int | Iterable[int]) -> Plants:
    """The plants in the columns of one of the `POINT_LAYERS`, given the index of their image."""
    plants = Plants.of_columns(columns)
    return plants.with_columns(
        radius_m=plants.radius_m.clip(0),
        image=np.asarray(image),
        counted=layer == "plants",
        patch=layer == "patches",
    )


def keys_of(plants: Plants) -> NDArray[np.int64]:
    """One number for each pair of an image and an id."""
    return plants.image.astype(np.int64) << 32 | plants.id


def with_own_patches(plants: Plants) -> Plants:
    """After a user's edits: a patch goes with its weed, and is untyped if their types differ."""
    linked = np.flatnonzero(plants.patch & (plants.id > 0))
    if not len(linked):
        return plants
    wanted = keys_of(plants[linked])
    owners = plants[plants.is_weed & ~plants.patch & np.isin(keys_of(plants), wanted)]
    keys, codes = keys_of(owners), plants.code.copy()
    is_alike = np.isin(wanted << 3 | codes[linked], keys << 3 | owners.code)
    codes[linked[~is_alike & plants.is_weed[linked]]] = WEED
    kept = np.ones(len(plants), bool)
    kept[linked] = np.isin(wanted, keys)
    return like_their_weeds(plants.with_columns(code=codes)[kept])


def like_their_weeds(plants: Plants) -> Plants:
    """The same table, in which each patch has the species and the green share of its weed."""
    patches = np.flatnonzero(plants.patch & (plants.id > 0))
    if not len(patches):
        return plants
    keys, whole = keys_of(plants), np.flatnonzero(~plants.patch)
    whole = whole[np.isin(keys[whole], keys[patches])]
    whole, patches = whole[keys[whole].argsort()], patches[np.isin(keys[patches], keys[whole])]
    source = np.arange(len(plants))
    source[patches] = whole[keys[whole].searchsorted(keys[patches])]
    own = plants.arrays()
    return plants.with_columns(**{name: own[name][source] for name in _TRAITS if own[name].ndim})
