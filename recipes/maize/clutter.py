"""Stones, stubble and plot flags: they have the colours of injured leaves, and are no plants."""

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
_STAKES = np.array([(215, 225, 80), (235, 215, 70), (240, 130, 40), (240, 240, 235)])
_STRAWS = np.array([(245, 232, 205), (235, 228, 220), (225, 205, 160), (200, 190, 175)])
_CORNERS = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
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
    corners = _CORNERS * rng.uniform(0.7, 1, (4, 2))
    return _lit(corners[: rng.integers(3, 5)], colour, 0.06, rng)


def _lit(outline: np.ndarray, colour: np.ndarray, relief: float, rng: Sampler) -> Sprite:
    """A shape within -1 to 1, in uneven light."""
    alpha = np.zeros((_SIDE_PX, _SIDE_PX), np.uint8)
    cv2.fillPoly(alpha, [((outline + 1) * _SIDE_PX / 2).astype(np.int32)], (255,), cv2.LINE_AA)
    light = cv2.resize(rng.normal(1, relief, (5, 5)), alpha.shape, interpolation=cv2.INTER_CUBIC)
    return Sprite(
        np.dstack([(light[..., None] * colour).clip(0, 255).astype(np.uint8), alpha]), SOIL
    )


def scatter_stubble(canvas: Canvas, rng: Sampler) -> None:
    """Single straws, husks, red cobs and plot stakes, such as pass for weeds on a clean field."""
    side, straw = len(canvas.mask), rng.dirichlet(np.ones(len(_STRAWS))) @ _STRAWS
    size = rng.spread(0.6, 1.5)
    for place in rng.uniform(0, side, (round(rng.spread(8, 70)), 2)):
        draw, lengths = rng.one_of(_STUBBLE, (0.76, 0.14, 0.07, 0.03))
        view = rng.view(size * rng.spread(*lengths) / _SIDE_PX, 0.1)
        canvas.paste(draw(straw, rng), place, view, gain=np.full(3, rng.uniform(0.6, 1.1)))


def _straw(colour: np.ndarray, rng: Sampler) -> Sprite:
    """A sensor's colour filter gives so fine a line bands of green and of pink."""
    sprite = _lit(_bar(rng.spread(0.05, 0.2), rng), colour, 0.1, rng)
    waves = np.sin(np.linspace(0, rng.uniform(3, 12), _SIDE_PX) + rng.uniform(0, 7))
    tint = np.array([-1, 0.15, rng.uniform(-0.6, 0.3)]) * rng.uniform(0, 0.2)
    sprite.rgba[..., :3] = (sprite.rgba[..., :3] * (1 + waves[:, None] * tint)).clip(0, 255)
    return sprite


def _husk(colour: np.ndarray, rng: Sampler) -> Sprite:
    along = np.linspace(-1, 1, 7)
    edges = rng.uniform(0.25, 0.8) * rng.uniform(0.4, 1.2, (2, 7)) * (1.1 - (along - 0.2) ** 2 / 2)
    outline = np.vstack([np.c_[along, edges[0]], np.c_[along, -edges[1]][::-1]])
    sprite = _lit(outline, colour, 0.12, rng)
    ribs = rng.uniform(0.75, 1, _SIDE_PX // 3).repeat(3)
    sprite.rgba[..., :3] = sprite.rgba[..., :3] * ribs[:, None, None]
    return sprite


def _cob(colour: np.ndarray, rng: Sampler) -> Sprite:
    return _lit(_bar(rng.uniform(0.18, 0.4), rng), rng.normal((125, 66, 48), 9), 0.2, rng)


def _stake(colour: np.ndarray, rng: Sampler) -> Sprite:
    return _lit(_bar(rng.uniform(0.12, 0.35), rng), rng.choice(_STAKES), 0.06, rng)


def _bar(half_width: float, rng: Sampler) -> np.ndarray:
    return _CORNERS * (1, half_width) * rng.uniform(0.8, 1, (4, 2))


_STUBBLE = ((_straw, (12, 70)), (_husk, (12, 45)), (_cob, (14, 45)), (_stake, (16, 45)))
"""How each is drawn, and its lengths in pixels."""
