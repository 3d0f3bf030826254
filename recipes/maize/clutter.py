"""Stones, red clods and plot flags: they have the colours of injured leaves, and are no plants."""

import cv2
import numpy as np

from weedscout.classes import SOIL
from weedscout.training.pixel.canvas import Canvas
from weedscout.training.pixel.sampling import Sampler
from weedscout.training.pixel.sprites import Sprite

_STONES = np.array(
    [(235, 232, 222), (205, 195, 170), (150, 148, 150), (165, 105, 75), (120, 78, 62), (70, 66, 72)]
)
_FLAGS = np.array(
    [(240, 80, 30), (215, 35, 40), (245, 220, 40), (245, 110, 175), (50, 100, 210), (245, 245, 245)]
)
_SIDE_PX = 48


def scatter_clutter(canvas: Canvas, rng: Sampler) -> None:
    """Many stones of one kind, or a few flags."""
    flags, side = rng.chance(0.3), len(canvas.mask)
    colour = rng.choice(_FLAGS) if flags else rng.dirichlet(np.full(len(_STONES), 0.2)) @ _STONES
    shapes = [(_flag if flags else _stone)(colour, rng) for _ in range(4)]
    length = rng.spread(12, 50) if flags else rng.spread(5, 26)
    for place in rng.uniform(0, side, (round(rng.spread(2, 5 if flags else 30)), 2)):
        view = rng.view(length * rng.lognormal(0, 0.3) / _SIDE_PX, 0.2)
        canvas.paste(rng.one_of(shapes), place, view, gain=np.full(3, rng.uniform(0.8, 1.05)))


def _stone(colour: np.ndarray, rng: Sampler) -> Sprite:
    angles = np.sort(rng.uniform(0, 2 * np.pi, 12))
    rim = np.column_stack([np.cos(angles), np.sin(angles)]) * rng.uniform(0.75, 1, (12, 1))
    return _lit(cv2.convexHull(rim.astype(np.float32))[:, 0], colour, 0.16, rng)


def _flag(colour: np.ndarray, rng: Sampler) -> Sprite:
    corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * rng.uniform(0.7, 1, (4, 2))
    return _lit(corners[: rng.integers(3, 5)], colour, 0.06, rng)


def _lit(outline: np.ndarray, colour: np.ndarray, relief: float, rng: Sampler) -> Sprite:
    """A convex shape within -1 to 1, in uneven light."""
    alpha = np.zeros((_SIDE_PX, _SIDE_PX), np.uint8)
    cv2.fillPoly(alpha, [((outline + 1) * _SIDE_PX / 2).astype(np.int32)], (255,), cv2.LINE_AA)
    light = cv2.resize(rng.normal(1, relief, (5, 5)), alpha.shape, interpolation=cv2.INTER_CUBIC)
    return Sprite(
        np.dstack([(light[..., None] * colour).clip(0, 255).astype(np.uint8), alpha]), SOIL
    )
