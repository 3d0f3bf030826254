"""Telling from its pixels that imagery is not true colour, and would give wrong plants.

Greyscale has no colour at all, and in tinted monochrome brightness alone decides the colour.
Infrared shows red or violet plants. Swapped red and blue show blue soil under blue-green plants,
and other orders show orange or blue plants and no green ones. Swapped bands over grey soil or
with few plants can pass for true colour, and so can a tinted JPEG of low quality.
"""

from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from weedscout.classes import Rgb
from weedscout.errors import PhotoError, about
from weedscout.images.bands import GREYSCALE
from weedscout.images.colour import NOISE_LEVELS
from weedscout.notices import Notice

Valid = NDArray[np.bool_] | None
Pixels = NDArray[np.int16]
"""Of shape (band, count)."""

_SAMPLE_PX = 40_000
_BLANK_LEVELS = 16  # a picture with less contrast is a lens cap, or a white card
_GREEN_LEVELS = 10
_LEAST_PLANTS = 0.001
_LEAF_GREENNESS = 0.3
_BLOCK_PX = 16
_THUMBNAIL_PX = 25_000  # such a close-up may be all yellowish seedling and orange gravel


class Tolerance(NamedTuple):
    """How odd the colours may be before the order of the bands is doubted."""

    blue_soil: float
    """Blue less red, over green. Nearly all real soils lie under 0.03."""
    magenta_share: float
    odd_share: float
    """Of pixels far redder or bluer than the ground, where hardly any are greener."""
    shade: float = 0.2
    """The `_blue_absorption` from which blue soil is put down to shade."""


TIFF = Tolerance(0.04, 0.001, 0.015)
STITCHED = TIFF._replace(shade=-0.2)
"""For a mosaic with an alpha band, as stitching programs write: they do not swap its colours."""
CAMERA = Tolerance(0.14, 0.01, 0.04)
"""For formats whose bands are RGB by definition: there, shade or a pink marker is likelier."""


def require_true_colour(path: Path, rgb: Rgb, valid: Valid, tolerance: Tolerance | None) -> None:
    """Refuse monochrome, false colour and swapped bands; without `tolerance`, only greyscale."""
    if _is_greyscale(rgb, valid):
        raise PhotoError(f"{path}: {GREYSCALE}")
    if tolerance is None or rgb[..., 0].size < _THUMBNAIL_PX:
        return
    pixels = _textured(rgb, valid)
    plants = _is_green(pixels)
    magenta = _is_magenta(pixels)
    if _is_common(magenta, tolerance.magenta_share) and magenta.sum() > 10 * plants.sum():
        raise _doubt(path, "its plants are red or violet, as in infrared", "nir,red,green,blue")
    if _has_odd_plants(pixels, tolerance):
        raise _doubt(path, "its plants are orange or blue, and none is green", "green,red,blue")
    if _has_blue_soil(pixels, plants, tolerance):
        raise _doubt(
            path,
            "its soil is blue, as if red and blue were swapped, or in deep shade",
            "blue,green,red",
        )
    # A drawing in two colours would fit a curve of tints too.
    green_on_brown = plants.any() and _is_common(pixels[0] >= pixels[1], 0.05)
    if not green_on_brown and _is_tinted(rgb, valid):
        raise PhotoError(f"{path}: tinted {GREYSCALE}")


def require_colour_first(path: Path, four_bands: NDArray[np.uint8], valid: Valid) -> None:
    """Refuse four bands of which the last three, not the first, show green plants on soil."""
    pixels = _textured(four_bands[..., 1:], valid)
    plants = _is_green(pixels)
    is_field = (
        _is_common(plants) and _is_common(~plants) and plants.sum() > 3 * _is_magenta(pixels).sum()
    )
    if is_field and not _is_colder(pixels, ~plants, -TIFF.blue_soil):
        raise _doubt(path, "the last three of its four bands look like RGB", "nir,red,green,blue")


def _doubt(path: Path, sign: str, order: str) -> PhotoError:
    remedy = (
        "name its bands in their order, as in {option.bands:{order}}, "
        "or {option.bands:red,green,blue} if the colours are real"
    )
    notice = Notice("false_colour", "not true colour: {sign}", remedy, sign=sign, order=order)
    return PhotoError(about(path, notice))


def _textured(rgb: Rgb, valid: Valid) -> Pixels:
    """A sample of the pixels that show something: no fills, fog or darkness."""
    step = max(1, int((rgb.shape[0] * rgb.shape[1] / _SAMPLE_PX) ** 0.5))
    pixels = np.moveaxis(rgb[::step, ::step], -1, 0).astype(np.int16, order="C")
    light = pixels.max(axis=0)
    shown = (light > 30) & (np.abs(light - np.roll(light, 1, axis=1)) >= NOISE_LEVELS)
    shown = shown if valid is None else shown & valid[::step, ::step]
    return pixels.reshape(len(pixels), -1).compress(shown.ravel(), axis=1)


def _is_green(pixels: Pixels) -> NDArray[np.bool_]:
    red, green, blue = pixels
    return np.asarray(green - np.maximum(red, blue) >= _GREEN_LEVELS)


def _is_common(flags: NDArray[np.bool_], share: float = _LEAST_PLANTS) -> bool:
    return bool(flags.sum() >= max(5, share * len(flags)))


def _is_colder(pixels: Pixels, chosen: NDArray[np.bool_], warmth: float) -> bool:
    """Whether, in most of the chosen pixels, red less blue is under this share of green."""
    red, green, blue = pixels
    colder = chosen & (red - blue < warmth * (green + 10))
    return bool(2 * np.count_nonzero(colder) > np.count_nonzero(chosen))


def _is_magenta(pixels: Pixels) -> NDArray[np.bool_]:
    """Leaves are bright in infrared and dark in red, so with red in the middle they are magenta."""
    first, middle, last = pixels
    return (np.maximum(first, last) - middle >= 40) & (np.minimum(first, last) - middle >= 5)


def _has_odd_plants(pixels: Pixels, tolerance: Tolerance) -> bool:
    """Colours are counted from the ground's own, which other orders of bands can turn green."""
    if not pixels.size:
        return False
    tints = pixels[::2] - pixels[1]
    greenness = -tints.max(axis=0)
    ground = np.median(greenness)
    greener = greenness >= max(1, ground + 20)
    if ground >= 15 or 30 * greener.sum() >= len(greener):
        return False
    odd = (tints - np.median(tints, axis=1, keepdims=True).astype(np.int16)).max(axis=0) >= 35
    return bool(odd.sum() > 30 * greener.sum()) and _is_common(odd, tolerance.odd_share)


def _has_blue_soil(pixels: Pixels, plants: NDArray[np.bool_], tolerance: Tolerance) -> bool:
    """Blue ground beside yellow-green leaves is water or plastic, and without leaves harmless."""
    red, green, blue = pixels
    soil = green < np.maximum(red, blue)
    if not _is_common(plants) or not _is_common(soil, 0.1):
        return False
    least = -tolerance.blue_soil
    is_blue = _is_colder(pixels, soil, least) and _is_colder(pixels, plants, least + 0.1)
    return is_blue and _blue_absorption(pixels) < tolerance.shade


def _blue_absorption(pixels: Pixels) -> float:
    """From -1 to 1: how surely greener leaves have lost more blue than red, as chlorophyll does.

    Shade scales each band as a whole, so it leaves this alone, while a swap turns it round.
    """
    red, green, blue = np.log(pixels + 10.0)
    greenness = 2 * green - red - blue
    leaves = greenness > np.quantile(greenness, 0.25) + _LEAF_GREENNESS
    if not _is_common(leaves):
        return 0
    leaves = greenness >= np.median(greenness[leaves])  # their edges are mixed with soil
    covariance = np.cov(greenness[leaves], (red - blue)[leaves])
    return float(covariance[0, 1] / np.sqrt(np.diag(covariance).prod() + 1e-12))


def _is_tinted(rgb: Rgb, valid: Valid) -> bool:
    """Whether brightness alone decides colour. Bare soil strays from that by a level or more."""
    size = (rgb.shape[1] // _BLOCK_PX, rgb.shape[0] // _BLOCK_PX)
    if min(size) < 4:
        return False
    # Means over blocks, since JPEG keeps colour at a lower resolution than brightness.
    whole = np.s_[: size[1] * _BLOCK_PX, : size[0] * _BLOCK_PX]
    blocks = cv2.resize(rgb[whole] * np.uint16(256), size, interpolation=cv2.INTER_AREA) / 256
    usable = (blocks.max(axis=2) > _BLANK_LEVELS) & (blocks.max(axis=2) < 230)
    if valid is not None:
        usable &= (
            cv2.resize(valid[whole] * np.uint8(255), size, interpolation=cv2.INTER_AREA) == 255
        )
    colours = blocks[usable]
    light = colours @ (0.299, 0.587, 0.114)
    if len(light) < 64 or light.std() < 6:
        return False
    curve = np.vander(light / 255, 4)
    strays = np.abs(colours - curve @ np.linalg.lstsq(curve, colours)[0]).max(axis=1)
    return bool(strays.max() < 7 and strays.mean() < min(0.8, 0.2 + 0.025 * light.std()))


def _is_greyscale(rgb: Rgb, valid: Valid) -> bool:
    """Whether a picture shows something, but without any colour."""
    # A sparse look settles it for nearly every colour photo.
    for step in (32, 1):
        pixels = (
            rgb[::step, ::step] if valid is None else rgb[::step, ::step][valid[::step, ::step]]
        )
        red, green, blue = np.moveaxis(pixels, -1, 0)
        spread = np.maximum(np.maximum(red, green), blue) - np.minimum(np.minimum(red, green), blue)
        if (spread > NOISE_LEVELS).any():
            return False
    return pixels.size > 0 and int(np.ptp(green)) > _BLANK_LEVELS
