"""Drawing class codes over a photo."""

from functools import lru_cache

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from weedscout.classes import BROADLEAF, COLOURS, CROP, GRASS, NAMES, NO_DATA, WEED, Mask, Rgb
from weedscout.grid import resize_codes, resize_rgb, scaled_size
from weedscout.images.masks import PALETTE

LONGEST_SIDE = 2048

_TINT = 0.6
_COLOUR_MAP = np.frombuffer(PALETTE, np.uint8).reshape(256, 1, 3)
_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


def draw_overlay(rgb: Rgb, mask: Mask) -> Rgb:
    """The photo, at most 2048 px long, with a legend. The mask may have any resolution."""
    size = (rgb.shape[1], rgb.shape[0])
    size = scaled_size(size, min(1, LONGEST_SIDE / max(size)))
    picture = paint(resize_rgb(rgb, size), resize_codes(mask, size))

    found = {code for code in (GRASS, BROADLEAF, WEED, NO_DATA) if (mask == code).any()}
    if found & {GRASS, BROADLEAF} or WEED not in found:
        found |= {GRASS, BROADLEAF}
    legend = _legend((CROP, *sorted(found)), max(9, min(max(size) // 60, size[0] // 30)))
    height, width = min(legend.shape[0], size[1]), min(legend.shape[1], size[0])
    picture[:height, :width] = legend[:height, :width]
    return picture


def paint(rgb: Rgb, mask: Mask) -> Rgb:
    """A copy of the photo with each area of a mask of the same size tinted and outlined."""
    colours = cv2.applyColorMap(mask, _COLOUR_MAP)
    picture = rgb.copy()
    cv2.copyTo(cv2.addWeighted(rgb, 1 - _TINT, colours, _TINT, 0), mask, picture)
    # A solid rim keeps a seedling of a few pixels visible.
    rim = cv2.min(cv2.morphologyEx(mask, cv2.MORPH_GRADIENT, _CROSS), mask)
    cv2.copyTo(colours, rim, picture)
    return picture


def encode_overlay(overlay: Rgb) -> bytes:
    """The contents of an overlay's JPEG file."""
    _, encoded = cv2.imencode(
        ".jpg", cv2.cvtColor(overlay, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, 85]
    )
    return encoded.tobytes()


@lru_cache(maxsize=32)
def _legend(codes: tuple[int, ...], text_height: int) -> Rgb:
    """A strip with a swatch and a name for each code."""
    font = ImageFont.load_default(text_height)
    names = [NAMES.get(code, "no data") for code in codes]
    gap = text_height // 2
    widths = [text_height + 3 * gap + round(font.getlength(name)) for name in names]
    strip = Image.new("RGB", (sum(widths), text_height + 2 * gap), "white")
    draw = ImageDraw.Draw(strip)
    left = gap
    for code, name, width in zip(codes, names, widths, strict=True):
        draw.rectangle((left, gap, left + text_height, gap + text_height), COLOURS[code])
        draw.text((left + text_height + gap, strip.height / 2), name, "black", font, anchor="lm")
        left += width
    return np.asarray(strip)
