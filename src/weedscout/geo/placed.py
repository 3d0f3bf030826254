"""Plants with their places on the ground."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
import shapely
from numpy.typing import NDArray

from weedscout.classes import is_weed
from weedscout.geo.ground import data_cells, outline_of
from weedscout.geo.plane import Floats, Plane
from weedscout.plants import Plants
from weedscout.runs import Ints, Runs
from weedscout.scene import Scene

Locator = Callable[[Floats, Floats], tuple[Floats, Floats]]
"""From pixel positions (x, y) to (longitude, latitude)."""

PATCH_RADIUS_M = 0.4
"""A weed that reaches further than this from its centre is covered by several discs."""
PATCH_BLOCK_MM = 250
ROWS_AT_ONCE = 50_000


@dataclass(frozen=True, eq=False)
class Discs:
    """Circles on the ground that together cover plants, as parallel arrays."""

    longitude: Floats
    latitude: Floats
    radius_m: Floats
    code: NDArray[np.uint8]
    counted: NDArray[np.bool_]
    """True for one disc of each plant, however many photos show it."""
    patch: NDArray[np.bool_]
    """True for the discs that cover a large weed between them."""

    def __len__(self) -> int:
        return len(self.code)

    def __getitem__(self, which: Any) -> Self:
        return type(self)(*(getattr(self, field.name)[which] for field in fields(self)))

    @classmethod
    def join(cls, parts: list[Self]) -> Self:
        """All the discs of one or more tables."""
        names = [field.name for field in fields(cls)]
        return cls(*(np.concatenate([getattr(part, name) for part in parts]) for name in names))


@dataclass(frozen=True, eq=False)
class Placed:
    """The plants of one photo or orthomosaic, and the ground that it shows well enough.

    The arrays follow `plants`, and are NaN for a plant beyond the horizon. `centre` is the point
    below the camera: where photos overlap, plants are counted in the one with the nearest centre.
    """

    name: str
    plants: Plants
    longitude: Floats
    latitude: Floats
    area_cm2: Floats
    radius_m: Floats
    patches: Discs
    ground: shapely.Geometry
    centre: tuple[float, float]

    def arrays(self) -> dict[str, NDArray[Any]]:
        """All but the name and the plants as plain arrays, for a job's result."""
        return {
            "places": np.stack([self.longitude, self.latitude, self.area_cm2, self.radius_m]),
            "ground": np.frombuffer(self.ground.wkb, np.uint8),
            "centre": np.array(self.centre),
            **{f"patch_{each.name}": getattr(self.patches, each.name) for each in fields(Discs)},
        }

    @classmethod
    def from_arrays(cls, name: str, plants: Plants, arrays: dict[str, NDArray[Any]]) -> Self:
        """The reverse of `arrays`."""
        longitude, latitude, area_cm2, radius_m = arrays["places"]
        patches = Discs(*(arrays[f"patch_{each.name}"] for each in fields(Discs)))
        ground = shapely.from_wkb(arrays["ground"].tobytes())
        centre = tuple(arrays["centre"].tolist())
        return cls(name, plants, longitude, latitude, area_cm2, radius_m, patches, ground, centre)

    def columns(self) -> dict[str, Floats]:
        """The columns that plants.csv gains where the place is known."""
        return {
            "longitude": self.longitude.round(8),
            "latitude": self.latitude.round(8),
            "area_cm2": self.area_cm2.round(2),
        }

    def rows(self) -> Iterator[dict[str, Any]]:
        """Each plant in plain Python values, under the column names of plants.csv."""
        columns = self.columns()
        for start in range(0, len(self.plants), ROWS_AT_ONCE):
            part = slice(start, start + ROWS_AT_ONCE)
            places = zip(*(column[part].tolist() for column in columns.values()), strict=True)
            for row, place in zip(self.plants[part].rows(), places, strict=True):
                yield row if np.isnan(place[0]) else row | dict(zip(columns, place, strict=True))


def place_plants(
    name: str,
    plants: Plants,
    blocks: Ints,
    block_size: tuple[float, float],
    seen: shapely.Geometry,
    locate: Locator,
    centre: tuple[float, float],
) -> Placed:
    """Put plants, and the part `seen` of their image, on the ground.

    `blocks` lists the (plant index, block row, block column) in which plants have pixels.
    """
    plane = Plane(*centre)

    def metres(x: Floats, y: Floats) -> NDArray[np.complex128]:
        east, north = plane.to_metres(*locate(x, y))
        return east + 1j * north

    def reach(middle: NDArray[np.complex128], left: Any, top: Any, width: Any, height: Any) -> Any:
        corners = ((x, y) for x in (left, left + width) for y in (top, top + height))
        return np.max([abs(metres(x, y) - middle) for x, y in corners], axis=0)

    middle = metres(plants.x, plants.y)
    across, down = metres(plants.x + 1, plants.y) - middle, metres(plants.x, plants.y + 1) - middle
    area_cm2 = abs((across.conj() * down).imag) * plants.area_px * 1e4
    radius = reach(middle, plants.left, plants.top, plants.width, plants.height)

    # One disc around a grassy headland would cover the field that it encloses.
    large = ~(radius <= PATCH_RADIUS_M)
    plant, row, column = blocks[(large & is_weed(plants.code))[blocks[:, 0]]].T
    x, y = (column + 0.5) * block_size[0], (row + 0.5) * block_size[1]
    left, top = column * block_size[0], row * block_size[1]
    patch_radius = reach(metres(x, y), left, top, *block_size)
    every = np.ones(len(plant), bool)
    patches = Discs(*locate(x, y), patch_radius, plants.code[plant], ~every, every)

    longitude, latitude = locate(plants.x, plants.y)
    return Placed(
        name=name,
        plants=plants,
        longitude=longitude,
        latitude=latitude,
        area_cm2=area_cm2,
        radius_m=np.where(large, PATCH_RADIUS_M, radius),
        patches=patches[np.isfinite(patch_radius)],
        ground=shapely.make_valid(shapely.transform(seen, locate, interleaved=False)),
        centre=centre,
    )


def place_scene(
    name: str,
    scene: Scene,
    mm_per_px: float,
    outline: shapely.Geometry,
    locate: Locator,
    centre: tuple[float, float],
) -> Placed:
    """Put a scene on the ground. `outline` is the part of it, in pixels, that is fine enough."""
    grid_px = np.divide(scene.size, scene.labels.shape[::-1])
    side = max(1, round(PATCH_BLOCK_MM / (mm_per_px * grid_px[0])))
    blocks = Runs.of(scene.labels).blocks(side) - (1, 0, 0)
    if (valid := scene.photo.valid) is not None:
        decoded_px = np.divide(scene.size, valid.shape[::-1])
        outline = outline & outline_of(data_cells(valid), (decoded_px[0], decoded_px[1]))
    block_size = (side * grid_px[0], side * grid_px[1])
    return place_plants(name, scene.plants, blocks, block_size, outline, locate, centre)
