"""Leaves that are not green: purple from cold, red-brown, yellow, or bleached by a herbicide.

The labelled photos hold next to none, so green plants are recoloured, in whole or in part.
"""

import colorsys

import cv2
import numpy as np
from numpy.typing import NDArray

from weedscout.classes import CROP, NO_DATA, SOIL
from weedscout.training.pixel.canvas import Canvas
from weedscout.training.pixel.sampling import Sampler
from weedscout.training.pixel.sprites import greenness

# The ranges of hue in degrees, of saturation, and of brightness as a share of the green leaf's.
PURPLE = ((265, 345), (0.18, 0.7), (0.55, 1.2))
RED_BROWN = ((345, 382), (0.4, 0.8), (0.6, 1.3))
YELLOW = ((45, 66), (0.42, 0.9), (1.0, 1.9))
BLEACHED = ((20, 100), (0.0, 0.28), (1.4, 2.6))
COLOURS = (PURPLE, RED_BROWN, YELLOW, BLEACHED)
_SHARES = (0.3, 0.34, 0.1, 0.26)
"""Yellow is near green, and soon learnt."""
CROP_TOO = 0.35
IN_PART = 0.3


def discolour(canvas: Canvas, rng: Sampler, *, dull: bool = False) -> None:
    """Give some or all of a scene's plants one or two other colours.

    A `dull` colour lies over the green as a young leaf's pigment does, and fades toward the rim.
    """
    plant = (canvas.mask != SOIL) & (canvas.mask != NO_DATA)
    soil = canvas.mask == SOIL
    candidates = plant & (rng.chance(CROP_TOO) | (canvas.mask != CROP))
    count, regions = cv2.connectedComponents(candidates.view(np.uint8))
    draws = np.append(np.inf, rng.random(count - 1) / rng.uniform(0.4, 1.6))
    for low, high in ((0, 1),) if rng.chance(0.5) else ((0, 0.4), (0.4, 1)):
        chosen = ((draws >= low) & (draws < high))[regions]
        if chosen.any() and soil.any():
            _recolour(canvas, _leaf_share(canvas, chosen, plant, dull, rng), dull, rng)


def _leaf_share(
    canvas: Canvas, chosen: NDArray[np.bool_], plant: NDArray[np.bool_], dull: bool, rng: Sampler
) -> NDArray[np.float32]:
    """How much of each pixel changes. No green rim may be left to give the plant away."""
    green = greenness(canvas.rgb)
    ground = np.median(green[canvas.mask == SOIL][::7])
    leaf = np.quantile(green[chosen], rng.uniform(0.55, 0.9) if dull else 0.5)
    leafy = ((green - ground) / max(float(leaf - ground), 0.015)).clip(0, 1)
    near = cv2.dilate(chosen.view(np.uint8), np.ones((5, 5), np.uint8)) * (chosen | ~plant)
    share = leafy * near
    if not dull and rng.chance(0.5):
        share = np.maximum(share, cv2.GaussianBlur(chosen.astype(np.float32), (0, 0), 0.5))
    if rng.chance(IN_PART):
        noise = rng.standard_normal((round(rng.spread(10, 60)),) * 2, np.float32)
        share *= (cv2.resize(noise, share.shape[::-1]) * rng.spread(1.5, 8) + 0.8).clip(0, 1)
    return np.asarray(share, np.float32)


def _recolour(canvas: Canvas, share: NDArray[np.float32], dull: bool, rng: Sampler) -> None:
    where = share > 0.02
    if not where.any():
        return
    pixels, share = canvas.rgb[where].astype(np.float32), share[where][:, None]
    leaf = np.average(pixels, axis=0, weights=share[:, 0] ** 2) + 1
    hue, saturation, brightness = (rng.uniform(*each) for each in rng.one_of(COLOURS, _SHARES))
    value = min(leaf.max() * brightness, rng.uniform(205, 250))
    colour = np.array(colorsys.hsv_to_rgb(hue / 360 % 1, saturation, value))
    shading = (pixels.mean(axis=1, keepdims=True) / leaf.mean()) ** rng.uniform(0.4, 1)
    if not dull:
        # A pixel at the rim swaps its part of green leaf; one inside takes the colour outright.
        pixels, share = pixels + share * (colour - leaf), share**2
    canvas.rgb[where] = (pixels + share * (colour * shading - pixels)).clip(0, 255)
