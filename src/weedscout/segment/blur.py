"""How much coarser a picture is than its pixels: blurred, smeared, or enlarged from larger ones.

Soil has about as much detail at every scale. Within the width of a blur, the detail falls away
steeply. That width is found in four directions, from second differences at doubling distances.
"""

import numpy as np
from numpy.typing import NDArray

from weedscout.classes import Rgb

_LAGS = 2 ** np.arange(5)
_DIRECTIONS = np.array([(1, 0), (0, 1), (1, 1), (1, -1)])
_STEEP = 1.7
"""Detail that grows so much with a doubling of the distance is still within the blur."""
_USUAL_PX = 2.2
"""The width of the blur in a good orthomosaic. A crisp photo has about 1."""
_NOTICEABLE = 1.25
_SAMPLES, _FEWEST = 4000, 200


def coarseness(rgb: Rgb, valid: NDArray[np.bool_] | None = None) -> float:
    """How many pixels wide a sharp pixel would be: 1 in a good picture, and more in a soft one."""
    height, width = rgb.shape[:2]
    if min(height, width) < 4 * _LAGS[-1]:
        return 1.0
    rng = np.random.default_rng(0)
    x, y = (rng.integers(_LAGS[-1], side - _LAGS[-1], _SAMPLES) for side in (width, height))
    steps = (_DIRECTIONS @ (1, width))[:, None, None] * _LAGS[:, None]
    pixels, middle = rgb.reshape(-1), y * width + x
    bend, is_soil = np.zeros((*steps.shape[:2], _SAMPLES), np.int16), np.True_
    for weight, at in ((1, middle - steps), (-2, middle), (1, middle + steps)):
        red, green = (pixels[3 * at + band].astype(np.int16) for band in (0, 1))
        bend += weight * green
        # Leaves are smooth, and their rows are a pattern of their own.
        is_soil = is_soil & (green < red + 8) & (valid is None or valid.reshape(-1)[at])
    count = np.sum(is_soil, axis=2)
    if count.min() < _FEWEST:
        return 1.0
    # Roots keep a few hard edges from speaking for the whole ground.
    detail = (np.sum(np.sqrt(np.abs(bend), dtype=np.float32) * is_soil, axis=2) / count) ** 2
    growth = detail[:, 1:] / (detail[:, :-1] + 1e-6)
    widths = np.array([_width(each) for each in growth]) * np.hypot(*_DIRECTIONS.T)
    # A smear in one direction leaves a weed its outline in the other.
    factor = float(np.sqrt(widths.max() * max(widths.min(), _USUAL_PX)) / _USUAL_PX)
    return factor if factor > _NOTICEABLE else 1.0


def _width(growth: NDArray[np.floating]) -> float:
    """The distance at which the growth of detail stops being steep. Noise may hide its start."""
    if growth[:2].max() < _STEEP:
        return 1.0
    for step in range(int(growth[0] < _STEEP), len(growth) - 1):
        if growth[step + 1] < _STEEP:
            return float(2 ** (step + (growth[step] - _STEEP) / (growth[step] - growth[step + 1])))
    return float(_LAGS[-2])
