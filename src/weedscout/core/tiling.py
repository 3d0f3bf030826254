"""Cutting a large picture into tiles that overlap. Nothing here knows of a model."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Window(NamedTuple):
    """A rectangle of pixels."""

    left: int
    top: int
    width: int
    height: int

    @property
    def right(self) -> int:
        return self.left + self.width

    @property
    def bottom(self) -> int:
        return self.top + self.height

    def holds(self, x: Any, y: Any) -> Any:
        """Whether a point lies in it, or which of some points do."""
        return (x >= self.left) & (x < self.right) & (y >= self.top) & (y < self.bottom)

    def meets(self, left: Any, top: Any, width: Any, height: Any) -> Any:
        """Whether a box shares any pixels with it, or which of some boxes do."""
        across = (left < self.right) & (self.left < left + width)
        return across & (top < self.bottom) & (self.top < top + height)

    def encloses(self, left: Any, top: Any, width: Any, height: Any) -> Any:
        """Whether a box lies wholly in it, or which of some boxes do."""
        return self.holds(left, top) & self.holds(left + width - 1, top + height - 1)

    def shared_with(self, other: "Window") -> "Window":
        """The pixels that are in both. If there are none, its width or height is 0."""
        left, top = max(self.left, other.left), max(self.top, other.top)
        right, bottom = min(self.right, other.right), min(self.bottom, other.bottom)
        return Window(left, top, max(0, right - left), max(0, bottom - top))

    def seen_from(self, other: "Window") -> "Window":
        """The same pixels, measured from the corner of another window."""
        return self._replace(left=self.left - other.left, top=self.top - other.top)

    def slices(self, scale: float = 1) -> tuple[slice, slice]:
        """Its rows and columns, in a picture that is `scale` times as large."""
        return (
            slice(round(self.top * scale), round(self.bottom * scale)),
            slice(round(self.left * scale), round(self.right * scale)),
        )


@dataclass(frozen=True)
class Tile:
    """`core` is the part of a picture that a tile answers for, and `seen` what it reads."""

    core: Window
    seen: Window

    @property
    def inner(self) -> Window:
        """The core, measured from the corner of what is seen."""
        return self.core.seen_from(self.seen)


def cut_tiles(
    size: tuple[int, int], side: int, halo: int, origin: tuple[int, int] = (0, 0)
) -> Iterator[Tile]:
    """Tiles in reading order, on a lattice in which the picture's corner lies at `origin`.

    Each sees `halo` pixels of context around its core.
    """
    whole, reach = Window(0, 0, *size), side + 2 * halo
    for top in range(-(origin[1] % side), size[1], side):
        for left in range(-(origin[0] % side), size[0], side):
            core = Window(left, top, side, side)
            seen = Window(left - halo, top - halo, reach, reach)
            yield Tile(core.shared_with(whole), seen.shared_with(whole))


def map_tiles(
    make_maps: Callable[[NDArray[Any]], Sequence[NDArray[Any]]],
    picture: NDArray[Any],
    side: int,
    halo: int,
) -> list[NDArray[Any]]:
    """What `make_maps` would give for a whole picture, put together from its tiles.

    Each map is (channels, rows, columns), and may be coarser than the picture by a whole factor.
    """
    height, width = picture.shape[:2]
    wholes: list[NDArray[Any]] = []
    for tile in cut_tiles((width, height), side, halo):
        for index, part in enumerate(make_maps(np.ascontiguousarray(picture[tile.seen.slices()]))):
            scale = part.shape[1] / tile.seen.height
            if index == len(wholes):
                shape = (len(part), round(height * scale), round(width * scale))
                wholes.append(np.empty(shape, part.dtype))
            wholes[index][:, *tile.core.slices(scale)] = part[:, *tile.inner.slices(scale)]
    return wholes
