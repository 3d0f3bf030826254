"""What lenses, motion, stitching, sharpening and compression do to a scene."""

import cv2
import numpy as np
from numpy.typing import NDArray

from weedscout.classes import Rgb
from weedscout.training.pixel.sampling import Sampler

_LONGEST_SHAKE_PX = 12
"""Of a drone that flies too fast for its shutter."""


def photograph(rgb: Rgb, rng: Sampler, harshness: float, *, most_blur: float = 1.6) -> Rgb:
    """The scene as some camera saved it; `harshness` is from 0 to 1."""
    picture: NDArray = rgb
    if rng.chance(0.45 * harshness):
        picture = _fringe(picture, rng)
    if rng.chance(0.07 * harshness):
        picture = _shake(picture, rng, _LONGEST_SHAKE_PX // 2)
    elif rng.chance(0.35 * harshness):
        picture = cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.45, most_blur))
    elif rng.chance(0.2 * harshness):
        picture = _shake(picture, rng, round(2 * most_blur))
    if rng.chance(0.12 * harshness):
        picture = _stitch(picture, rng)
    if rng.chance(0.45):
        amount, soft = rng.uniform(0.3, 1.5), cv2.GaussianBlur(picture, (5, 5), 1.0)
        picture = cv2.addWeighted(picture, 1 + amount, soft, -amount, 0)
    if rng.chance(0.25 * harshness):
        picture = _bleed(picture, rng)
    if rng.chance(0.65 * harshness):
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(32, 96))]
        packed = cv2.imencode(".jpg", cv2.cvtColor(picture, cv2.COLOR_RGB2BGR), quality)[1]
        picture = np.asarray(cv2.imdecode(packed, cv2.IMREAD_COLOR_RGB))
    return picture


def _fringe(rgb: NDArray, rng: Sampler) -> NDArray:
    """Colours that focus apart give bright straw a green edge, and a purple one."""
    red, green, blue = cv2.split(rgb)
    if rng.chance(0.3):
        return cv2.merge([red, cv2.GaussianBlur(green, (0, 0), rng.uniform(0.4, 0.8)), blue])
    shift = rng.normal(0, 0.4, 2)
    return cv2.merge([_moved(red, shift), green, _moved(blue, shift * rng.uniform(-1, 1))])


def _bleed(rgb: NDArray, rng: Sampler) -> NDArray:
    """Video keeps the edges of light and shade, but smears colour over them."""
    sharp = cv2.cvtColor(rgb, cv2.COLOR_RGB2YCrCb)
    smeared = cv2.GaussianBlur(sharp, (0, 0), rng.spread(0.8, 3))
    smeared[..., 0] = sharp[..., 0]
    return cv2.cvtColor(smeared, cv2.COLOR_YCrCb2RGB)


def _shake(rgb: NDArray, rng: Sampler, reach: int) -> NDArray:
    streak = np.zeros((2 * reach + 1,) * 2, np.float32)
    dx, dy = rng.integers(-reach, reach + 1, 2).tolist()
    cv2.line(streak, (reach - dx, reach - dy), (reach + dx, reach + dy), 1.0)
    return cv2.filter2D(rgb, -1, streak / streak.sum())


def _stitch(rgb: NDArray, rng: Sampler) -> NDArray:
    """A mosaic blends photos that differ in sharpness and don't quite agree."""
    other = _moved(cv2.GaussianBlur(rgb, (0, 0), rng.uniform(0.5, 1.3)), rng.normal(0, 1, 2))
    share = cv2.resize(rng.random((3, 3), np.float32).round(), rgb.shape[1::-1])
    return cv2.blendLinear(rgb, other, 1 - share, share)


def _moved(image: NDArray, shift: NDArray) -> NDArray:
    matrix = np.column_stack([np.eye(2), shift])
    return cv2.warpAffine(image, matrix, image.shape[1::-1], borderMode=cv2.BORDER_REFLECT)
