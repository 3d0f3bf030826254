"""Pixels from the photos and orthomosaics that `detect` was given."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from weedscout.aerial.geotiff import is_orthomosaic
from weedscout.aerial.resolution import LARGEST_CM, ResolutionLimit
from weedscout.classes import Rgb
from weedscout.core.photo import Photo
from weedscout.core.tiling import Window
from weedscout.errors import WeedscoutError
from weedscout.images.close_up import Box, cut_square
from weedscout.images.read import read_photo

if TYPE_CHECKING:
    from weedscout.aerial.mosaic import Mosaic


class Originals(Protocol):
    """Each gives None for a picture that is gone."""

    def close_up(self, name: str, box: Box) -> Rgb | None:
        """A square of the picture of some name, at any size."""

    def picture(self, name: str, longest: int) -> Rgb | None:
        """All of a photo, at that size or larger."""


class OriginalFiles:
    """A file that no longer has its `size` has been replaced."""

    def __init__(
        self,
        paths: Mapping[str, Path],
        sizes: Mapping[str, tuple[int, int]],
        bands: Sequence[str] | None = None,
    ) -> None:
        self._paths, self._sizes, self._bands = paths, sizes, bands
        self._photo = lru_cache(maxsize=1)(self._read)
        self._mosaic = lru_cache(maxsize=None)(self._open)

    def close_up(self, name: str, box: Box) -> Rgb | None:
        """See `Originals`."""
        if name in self._paths and is_orthomosaic(self._paths[name]):
            return self._of_mosaic(name, box)
        photo = self._photo(name, None)
        return cut_square(photo.rgb, box) if photo else None

    def picture(self, name: str, longest: int) -> Rgb | None:
        """See `Originals`."""
        photo = self._read(name, longest)
        return photo.rgb if photo else None

    def _read(self, name: str, longest: int | None) -> Photo | None:
        try:
            photo = read_photo(self._paths[name], at_least=longest, bands=self._bands)
        except (KeyError, WeedscoutError):
            return None
        return photo if photo.size == self._sizes[name] else None

    def _open(self, name: str) -> "Mosaic":
        from weedscout.aerial.mosaic import Mosaic

        return Mosaic.open(self._paths[name], None, self._bands, ResolutionLimit(LARGEST_CM))

    def _of_mosaic(self, name: str, box: Box) -> Rgb | None:
        (left, top, side), size = box, self._sizes[name]
        window = Window(left, top, side, side).shared_with(Window(0, 0, *size))
        try:
            if (mosaic := self._mosaic(name)).source_size != size:
                return None
            pixels = mosaic.at_size(size).read(window).rgb
        except WeedscoutError:
            return None
        return cut_square(pixels, (left - window.left, top - window.top, side))
