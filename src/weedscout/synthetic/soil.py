"""Bare ground: crumbly soil with clods, stones and straw."""

import cv2
import numpy as np

from weedscout.classes import Rgb
from weedscout.synthetic.leaves import SUN, Floats

_SOILS = np.array([(132, 120, 112), (150, 128, 106), (122, 108, 98), (164, 148, 128)])
_STRAW = np.array([222, 204, 168])


def draw_soil(rng: np.random.Generator, size: tuple[int, int]) -> Rgb:
    """A picture of (width, height) pixels, each about a millimetre of ground."""
    colour = rng.dirichlet(np.ones(len(_SOILS))) @ _SOILS
    brightness = _relief(rng, size)
    damp = 0.045 * _noise(rng, size, 300) + 0.03 * _noise(rng, size, 60)
    brightness *= 1 + damp + 0.085 * _noise(rng, size, 1.4)
    warmth = 0.012 * _noise(rng, size, 120) + 0.016 * _noise(rng, size, 3)
    channels = [brightness * (1 + warmth), brightness, brightness * (1 - 1.5 * warmth)]
    rgb = (np.dstack(channels) * colour.astype(np.float32)).clip(0, 255).astype(np.uint8)
    _scatter_stones(rng, rgb, colour)
    _scatter_straw(rng, rgb, colour)
    return rgb


def _noise(rng: np.random.Generator, size: tuple[int, int], grain: float) -> Floats:
    """Smooth noise of about unit spread, whose bumps are `grain` pixels across."""
    coarse = rng.standard_normal((int(size[1] / grain) + 2, int(size[0] / grain) + 2), np.float32)
    return np.asarray(cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC))


def _relief(rng: np.random.Generator, size: tuple[int, int]) -> Floats:
    """The light on a rough surface: bright toward the sun, dark in the hollows."""
    cloddy = (0.6 + 0.4 * _noise(rng, size, 170)).clip(0.15, 1.4)
    crumbs = 0.6 * np.abs(_noise(rng, size, 4.5)) + 0.9 * np.abs(_noise(rng, size, 11))
    clods = np.sqrt(np.maximum(_noise(rng, size, 23) + 0.3 * crumbs - 1.35, 0))
    height = crumbs * (0.5 + 0.6 * cloddy) + cloddy * (7 * clods + 2.5 * _noise(rng, size, 47))
    down, right = np.gradient(height) if min(size) > 1 else (height, height)
    sunlit = (SUN[2] - SUN[0] * right - SUN[1] * down) / np.sqrt(1 + right**2 + down**2)
    hollow = np.tanh(0.8 * (cv2.blur(height, (11, 11)) - height))
    return (0.42 + 0.72 * sunlit.clip(0)) * (1 - 0.26 * hollow * (0.4 + (hollow > 0)))


def _scatter_stones(rng: np.random.Generator, rgb: Rgb, soil: Floats) -> None:
    """Much grit and a few pebbles, each with a shadow and a lit face."""
    count = rgb.size // 1300
    centres = rng.random((count, 1, 2)) * rgb.shape[1::-1]
    radii = np.minimum(0.9 + 0.55 * rng.pareto(2.3, (count, 1, 1)), 12)
    angles = np.linspace(0, 2 * np.pi, 7, endpoint=False) + rng.uniform(0, 7, (count, 1))
    corners = np.stack([np.cos(angles), np.sin(angles)], -1) * rng.uniform(0.6, 1.3, (count, 7, 1))
    colours = soil * rng.uniform(0.95, 1.6, (count, 1)) + rng.normal(0, 6, (count, 1)) * (1, 0, -1)
    for shift, shrink, paints in (
        (0.35, 1.05, np.tile(0.5 * soil, (count, 1))),
        (0, 1, 0.88 * colours),
        (-0.15, 0.65, colours),
    ):
        outlines = (16 * (centres + radii * (shrink * corners + shift))).astype(np.int32)
        for outline, paint in zip(outlines, paints.tolist(), strict=True):
            cv2.fillConvexPoly(rgb, outline, paint, cv2.LINE_AA, shift=4)


def _scatter_straw(rng: np.random.Generator, rgb: Rgb, soil: Floats) -> None:
    """Bits of last year's crop, alone and in small heaps."""
    for _ in range(rgb.size // 36_000):
        heap = rng.random(2) * rgb.shape[1::-1]
        for _ in range(rng.integers(4, 12) if rng.random() < 0.06 else 1):
            heading = rng.uniform(0, 2 * np.pi) + rng.normal(0, 0.2, 5).cumsum()
            steps = np.stack([np.cos(heading), np.sin(heading)], 1) * rng.lognormal(1.2, 0.6)
            path = (16 * (heap + rng.normal(0, 9, 2) + steps.cumsum(0))).astype(np.int32)
            thickness = 2 if rng.random() < 0.2 else 1
            colour = soil + (_STRAW - soil) * rng.uniform(0.35, 1)
            for shift, paint in ((20, 0.55 * soil), (0, colour)):
                cv2.polylines(rgb, [path + shift], False, paint.tolist(), thickness, cv2.LINE_AA, 4)
