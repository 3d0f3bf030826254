"""A whole synthetic field: maize rows and weeds on soil, with its true mask."""

from collections.abc import Iterator

import cv2
import numpy as np

from weedscout.classes import BROADLEAF, CROP, GRASS, SOIL, Mask, Rgb
from weedscout.synthetic.leaves import SUN, Floats, Sprite
from weedscout.synthetic.soil import draw_soil
from weedscout.synthetic.species import draw_broadleaf, draw_grass, draw_maize, random_green

# In pixels, which are about a millimetre of ground.
_ROW_SPACING = 500
_PLANT_SPACING = 165
_GROUND_PER_WEED = 36_000
_WEED_CLEARANCE = 75


def draw_field(seed: int = 0, size: tuple[int, int] = (1280, 960)) -> tuple[Rgb, Mask]:
    """A picture of (width, height) pixels from above, and its class codes.

    Plants keep their size in pixels, so a larger picture shows more ground.
    """
    rng = np.random.default_rng(seed)
    rgb = draw_soil(rng, size)
    mask = np.full(rgb.shape[:2], SOIL, np.uint8)
    crop_green = _crop_green(rng)
    crop = list(_row_positions(rng, size))

    taken = list(crop)
    for _ in range(max(2, size[0] * size[1] // _GROUND_PER_WEED)):
        x, y = (rng.random(2) * size).tolist()
        if any(np.hypot(x - u, y - v) < _WEED_CLEARANCE for u, v in taken):
            continue
        taken.append((x, y))
        code = GRASS if len(taken) % 2 else BROADLEAF
        put_plant(rgb, mask, _weed(rng, code, crop_green), (x, y), code, height=6)
    for position in crop:
        put_plant(rgb, mask, _maize(rng, crop_green), position, CROP, height=20)
    return np.asarray(cv2.GaussianBlur(rgb, (3, 3), 0.45)), mask


def draw_patchy_field(seed: int = 0, size: tuple[int, int] = (3500, 2400)) -> tuple[Rgb, Mask]:
    """Like `draw_field`, with gaps in its rows, a patch of grass and one of broadleaf weeds.

    Its soil and its maize repeat, which makes it quick to draw.
    """
    rng = np.random.default_rng(seed)
    soil = draw_soil(rng, (min(size[0], 900), min(size[1], 800)))
    rest = [(0, wanted - drawn) for wanted, drawn in zip(size[::-1], soil.shape, strict=False)]
    rgb = np.pad(soil, [*rest, (0, 0)], "wrap")
    mask = np.full(rgb.shape[:2], SOIL, np.uint8)
    crop_green, crop = _crop_green(rng), list(_row_positions(rng, size))

    taken = list(crop)
    for code, middle in ((GRASS, (0.22, 0.3)), (BROADLEAF, (0.78, 0.7))):
        for x, y in rng.normal(np.multiply(middle, size), 0.08 * min(size), (24, 2)).tolist():
            if all(np.hypot(x - u, y - v) >= _WEED_CLEARANCE for u, v in taken):
                taken.append((x, y))
                put_plant(rgb, mask, _weed(rng, code, crop_green), (x, y), code, height=6)
    sprites = [_maize(rng, crop_green) for _ in range(12)]
    for index, position in enumerate(crop):
        if index % 37 not in (20, 21):
            sprite = np.rot90(sprites[rng.integers(len(sprites))], int(rng.integers(4)))
            put_plant(rgb, mask, sprite, position, CROP, height=20)
    return np.asarray(cv2.GaussianBlur(rgb, (3, 3), 0.45)), mask


def _crop_green(rng: np.random.Generator) -> Floats:
    return 0.7 * np.array([112, 182, 108]) + 0.3 * random_green(rng)


def _maize(rng: np.random.Generator, green: Floats) -> Sprite:
    return draw_maize(rng, rng.uniform(95, 130), colour=green * rng.normal(1, 0.03))


def _weed(rng: np.random.Generator, code: int, crop_green: Floats) -> Sprite:
    green = 0.4 * crop_green + 0.6 * random_green(rng)
    if code == GRASS:
        return draw_grass(rng, rng.uniform(40, 78), colour=green)
    return draw_broadleaf(rng, rng.uniform(18, 50), colour=green)


def _row_positions(
    rng: np.random.Generator, size: tuple[int, int]
) -> Iterator[tuple[float, float]]:
    """Where maize came up, in rows that run down the picture at a slight slant."""
    width, height = size
    rows = max(1, round(width / _ROW_SPACING))
    slant = rng.normal(0, 30) / max(height, 960)
    for x in (np.arange(rows) + 0.5) * width / rows:
        for y in np.arange(rng.uniform(0.3, 0.7) * _PLANT_SPACING, height, _PLANT_SPACING):
            yield x + slant * (y - height / 2) + rng.normal(0, 9), y + rng.normal(0, 12)


def put_plant(
    rgb: Rgb, mask: Mask, sprite: Sprite, root: tuple[float, float], code: int, height: float
) -> None:
    """Put a sprite into the field, over the soft shadow of leaves `height` above the ground."""
    margin = int(2 * height)
    sprite = np.pad(sprite, ((margin, margin), (margin, margin), (0, 0)))
    alpha = sprite[..., 3].astype(np.float32) / 255
    right, down = (-SUN[:2] / SUN[2] * height).astype(int)
    shadow = cv2.GaussianBlur(np.roll(alpha, (down, right), (0, 1)), (0, 0), 1 + height / 6)

    side = len(sprite)
    left, top = (round(each) - side // 2 for each in root)
    ground = np.s_[max(top, 0) : max(top + side, 0), max(left, 0) : max(left + side, 0)]
    rows, columns = mask[ground].shape
    part = np.s_[max(-top, 0) : max(-top, 0) + rows, max(-left, 0) : max(-left, 0) + columns]
    cover, shaded = alpha[part][..., None], rgb[ground] * (1 - 0.45 * shadow[part][..., None])
    rgb[ground] = shaded * (1 - cover) + sprite[part][..., :3] * cover
    mask[ground][alpha[part] >= 0.5] = code
