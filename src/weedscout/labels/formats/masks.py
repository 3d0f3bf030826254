"""A mask picture for each photo: of class codes, of other index values, or of colours."""

import re
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from weedscout.classes import COLOURS, NO_DATA, SOIL, Mask
from weedscout.errors import LabelError
from weedscout.images.read import PHOTO_SUFFIXES
from weedscout.labels.entry import Entry, Reading, blame, size_of, wrong_size
from weedscout.labels.formats.legends import colour_name, find_legend
from weedscout.labels.listing import Listing, missing_photo

NAME = "masks"

_MOST_VALUES = 256
_MOST_UNNAMED = 24
_MASK_ENDING = re.compile(r"[ ._-](mask|label|labels|annotation|gt|seg)$", re.IGNORECASE)
_OWN_COLOURS = {colour_name(colour): code for code, colour in COLOURS.items()}


def find(listing: Listing) -> list[Path]:
    return [path for path in listing.with_suffix(*PHOTO_SUFFIXES) if listing.is_mask(path)]


def read(files: list[Path], reading: Reading) -> Iterator[Entry]:
    listing = reading.listing
    reading.obvious |= {str(code): code for code in COLOURS} | _OWN_COLOURS
    legends = {folder: find_legend(folder, listing) for folder in {f.parent for f in files}}
    flagged = {name.lower() for name in reading.classes}
    seen: set[str] = set()
    for path in files:
        photo = listing.photo_beside(path, path.stem, _MASK_ENDING.sub("", path.stem))
        if photo is None:
            raise missing_photo(path, f"{path.stem}.*")
        legend = legends[path.parent]
        size = size_of(photo)
        with blame(path):
            names = _name_values(_open(path, photo, size), flagged | set(legend))
        names = {value: _look_up(name, legend, flagged, path) for value, name in names.items()}
        if len(set(names.values()) - flagged - set(legend.values())) > _MOST_UNNAMED:
            raise _blended(path)
        seen.update(names.values())
        draw = partial(_draw, path, photo, size, names)
        yield Entry(photo, path, list(names.values()), draw, listing.split_of(path))
    if seen == {str(SOIL), str(NO_DATA)}:
        # Black and white masks mean plant by white, which would otherwise label nothing at all.
        del reading.obvious[str(NO_DATA)]


def _open(path: Path, photo: Path, size: tuple[int, int]) -> Image.Image:
    """The upright mask, as one band of index values or as RGB."""
    try:
        with Image.open(path) as stored:
            if stored.format == "JPEG":
                raise _blended(path)
            if sorted(stored.size) != sorted(size):
                raise wrong_size(path, stored.size, photo, size)
            image = ImageOps.exif_transpose(stored)
    except (Image.UnidentifiedImageError, Image.DecompressionBombError) as error:
        raise LabelError(f"{path}: not a readable mask picture") from error
    if image.size != size:
        raise wrong_size(path, image.size, photo, size)
    if image.mode in ("P", "L"):
        return image
    if len(image.getbands()) == 1:
        values = np.asarray(image)
        if not ((values >= 0) & (values <= 255) & (values % 1 == 0)).all():
            raise ValueError(f"holds values from {values.min()} to {values.max()}, not 0 to 255")
        return Image.fromarray(
            np.asarray(image.convert("L")) if image.mode == "1" else values.astype(np.uint8)
        )
    colour = image.convert("RGB")
    if image.has_transparency_data:  # a layer painted over the photo: what is clear is soil
        clear = image.convert("RGBA").getchannel("A").point(lambda alpha: 255 * (alpha < 128))
        colour.paste(0, mask=clear)
    return colour


def _name_values(image: Image.Image, named: set[str]) -> dict[int, str]:
    """Each value in a mask, under the name that a flag or a legend would call it."""
    counted = image.getcolors(_MOST_VALUES)
    if counted is None:
        raise ValueError(_BLENDED)
    if image.mode == "RGB":
        colours = {int.from_bytes(bytes(rgb), "little"): tuple(rgb) for _, rgb in counted}  # type: ignore[arg-type]
        grey = all(len(set(rgb)) == 1 for rgb in colours.values())
        return {
            value: str(rgb[0])
            if grey and colour_name(rgb) not in named and rgb != COLOURS[NO_DATA]
            else colour_name(rgb)
            for value, rgb in colours.items()
        }
    names = {int(value): str(value) for _, value in counted}  # type: ignore[arg-type]
    palette = [tuple(rgb) for rgb in np.reshape(image.getpalette() or [], (-1, 3)).tolist()]
    if max(names) >= len(palette):
        return names
    # Editors and optimisers renumber a palette, and leave only the colours that are in use.
    if len(set(palette)) == len(palette):
        if set(palette) <= set(COLOURS.values()):
            return {value: colour_name(palette[value]) for value in names}
        if set(palette) <= {(code,) * 3 for code in COLOURS}:
            return {value: str(palette[value][0]) for value in names}
    return {
        value: colour_name(palette[value]) if colour_name(palette[value]) in named else name
        for value, name in names.items()
    }


def _look_up(name: str, legend: Mapping[str, str], flagged: set[str], path: Path) -> str:
    if name in flagged or not legend:
        return name
    if name not in legend and name not in ("0", "#000000", str(NO_DATA)):
        raise LabelError(f"{path}: holds {name}, which its list of classes lacks")
    return legend.get(name, name)


def _draw(
    path: Path, photo: Path, size: tuple[int, int], names: dict[int, str], codes: Mapping[str, int]
) -> Mask:
    with blame(path):
        image = _open(path, photo, size)
    if image.mode == "RGB":
        packed: NDArray[np.uint32] = (
            np.asarray(image.convert("RGBX")).view("<u4")[..., 0] & 0xFFFFFF
        )
        mask = np.full(packed.shape, NO_DATA, np.uint8)
        for value, name in names.items():
            mask[packed == value] = codes[name]
        return mask
    table = [codes[names[value]] if value in names else NO_DATA for value in range(256)]
    return np.array(image.point(table))


_BLENDED = "has blended colours; save masks as PNG, drawn without smoothing"


def _blended(path: Path) -> LabelError:
    return LabelError(f"{path}: {_BLENDED}")
