"""Leaves as curved surfaces in space, lit and projected onto a sprite."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Sprite = NDArray[np.uint8]
"""A square RGBA picture of one plant, with straight alpha and the root at its centre."""

SUN = np.array([-0.42, -0.36, 0.83], np.float32)
"""Toward the light: x to the right, y down the picture, z up from the ground."""

_SUPERSAMPLING = 2
# Points lie this much closer together than pixels, so that they leave no holes.
_DENSITY = 1.6


@dataclass(frozen=True)
class Leaf:
    """One leaf. Lengths are in pixels and angles in radians."""

    length: float
    width: float
    outline: Floats
    """The share of the width at even steps from base to tip."""
    heading: float
    colour: Floats
    base_colour: Floats
    base: tuple[float, float, float] = (0, 0, 0)
    rise: float = 0.3
    """The angle above the ground at the base."""
    droop: float = 0.5
    """How far that angle falls by the tip."""
    bend: float = 0
    twist: float = 0
    fold: float = 0.3
    """The slope of the two halves, up from the midrib."""
    ripple: float = 0.1
    side_veins: int = 0
    """Pairs of veins that branch from the midrib; with none they run along the blade."""


def draw_leaves(rng: np.random.Generator, leaves: list[Leaf], tilt: float = 0) -> Sprite:
    """Paint leaves, the lowest first, as seen by a camera `tilt` radians from straight down."""
    painted = [_paint(rng, leaf, tilt) for leaf in leaves]
    radius = int(max(np.abs(points).max() for points, _ in painted)) + 3
    side = 2 * radius * _SUPERSAMPLING
    canvas = np.zeros((side, side, 4), np.uint8)
    for points, colours in painted:
        column, row = ((points + radius) * _SUPERSAMPLING).astype(np.intp)
        pixels = np.full((*row.shape, 4), 255, np.uint8)
        pixels[..., :3] = colours.clip(0, 255)
        canvas.view(np.uint32).ravel()[row * side + column] = pixels.view(np.uint32)[..., 0]
    small = cv2.resize(canvas, (2 * radius, 2 * radius), interpolation=cv2.INTER_AREA)
    return np.asarray(cv2.cvtColor(small, cv2.COLOR_mRGBA2RGBA))


def _paint(rng: np.random.Generator, leaf: Leaf, tilt: float) -> tuple[Floats, Floats]:
    """Points in the picture that cover a leaf, of shape (2, along, across), and their colours."""
    steps = _SUPERSAMPLING * _DENSITY
    along = np.linspace(0, 1, int(leaf.length * steps) + 4, dtype=np.float32)[:, None]
    across = np.linspace(-1, 1, int(leaf.width * steps) + 3, dtype=np.float32)[None, :]
    x, y, z = surface = _surface(rng, leaf, along, across)

    normal = np.cross(np.gradient(surface, axis=1), np.gradient(surface, axis=2), axis=0)
    normal /= np.sqrt((normal**2).sum(axis=0)) + 1e-9
    sunlit = np.abs((SUN[:, None, None] * normal).sum(axis=0))
    shade = (0.64 + 0.46 * sunlit) * _veins(rng, leaf, along, across)
    sheen = 26 * sunlit**8 * along**0.5

    fade = np.exp(-4 * along)[..., None]
    colours = (leaf.colour + (leaf.base_colour - leaf.colour) * fade).astype(np.float32)
    points = np.stack([x, y * float(np.cos(tilt)) - z * float(np.sin(tilt))])
    return points, colours * shade[..., None] + sheen[..., None]


def _surface(rng: np.random.Generator, leaf: Leaf, along: Floats, across: Floats) -> Floats:
    """The x, y and z of the blade, of shape (3, along, across)."""
    phase = rng.uniform(0, 2 * np.pi, 3).tolist()
    heading = leaf.heading + leaf.bend * (along**1.5 + 0.25 * np.sin(6 * along + phase[0]))
    rise = leaf.rise - leaf.droop * along
    forward = np.stack(
        [np.cos(heading) * np.cos(rise), np.sin(heading) * np.cos(rise), np.sin(rise)]
    )
    level = np.stack([-np.sin(heading), np.cos(heading), 0 * heading])
    upright = np.cross(forward, level, axis=0)
    roll = leaf.twist * along**1.5
    sideways = level * np.cos(roll) + upright * np.sin(roll)
    up = upright * np.cos(roll) - level * np.sin(roll)

    midrib = np.array(leaf.base)[:, None, None] + forward.cumsum(axis=1) * leaf.length / len(along)
    outline = np.interp(along, np.linspace(0, 1, len(leaf.outline)), leaf.outline)
    half_width = np.maximum(outline * leaf.width / 2, 0.3).astype(np.float32)
    waves = np.sin(rng.uniform(14, 26) * along + np.where(across < 0, phase[1], phase[2]))
    lift = (leaf.fold * np.abs(across) ** 1.4 + leaf.ripple * across**2 * waves).astype(np.float32)
    sideways, up, midrib = (each.astype(np.float32) for each in (sideways, up, midrib))
    return midrib + half_width * (sideways * across + up * lift)


def _veins(rng: np.random.Generator, leaf: Leaf, along: Floats, across: Floats) -> Floats:
    """Brightness factors for the midrib, the veins and a faint mottling."""
    midrib = rng.uniform(0.1, 0.3) * np.exp(-((across / 0.13) ** 2)) * (1 - 0.7 * along)
    if leaf.side_veins:
        veins = 0.13 * np.cos(np.pi * leaf.side_veins * (along - 0.2 * np.abs(across))) ** 12
    else:
        veins = 0.025 * rng.standard_normal(across.shape, np.float32)
    blotches = rng.standard_normal((12, 4), np.float32)
    mottle = cv2.resize(blotches, (across.size, along.size), interpolation=cv2.INTER_CUBIC)
    return 1 + midrib + veins + 0.03 * mottle
