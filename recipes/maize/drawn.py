"""Drawn plants, which add the slanted views and the species that the photos lack."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from weedscout.classes import BROADLEAF, CROP, GRASS
from weedscout.synthetic import draw_broadleaf, draw_grass, draw_maize
from weedscout.synthetic.leaves import Leaf, draw_leaves
from weedscout.synthetic.species import random_green
from weedscout.training.pixel.sampling import Sampler
from weedscout.training.pixel.sprites import Sprite
from weedscout.training.pixel.stems import guess_stem

Rgba = NDArray[np.uint8]
_ALONG = np.linspace(0, 1, 160)


class Species(NamedTuple):
    """How to draw a kind of plant, its class, and how many to draw at a time."""

    draw: Callable[..., Rgba]
    code: int
    number: int


def drawn_plants(species: Species, seed: int) -> list[Sprite]:
    """Some are seen from above, and most at a slant."""
    rng, sprites = Sampler(seed), []
    for _ in range(species.number):
        rgba = species.draw(rng, rng.spread(40, 100), tilt=max(0.0, rng.uniform(-0.6, 1.1)))
        left, top, width, height = cv2.boundingRect(rgba[..., 3])
        rgba = rgba[max(0, top - 2) : top + height + 2, max(0, left - 2) : left + width + 2]
        sprites.append(Sprite(rgba.copy(), species.code, guess_stem(rgba[..., 3] > 100)))
    return sprites


def draw_tall_maize(rng: Sampler, length: float, *, tilt: float) -> Rgba:
    """Six to ten long leaves that arch out in two ranks."""
    colour, count, heading = (
        random_green(rng),
        int(rng.integers(6, 11)),
        rng.uniform(0, 7),
    )
    blade = np.minimum(1, 0.5 + 2 * _ALONG) * (1 - _ALONG**2.6)
    breadth, fan = rng.uniform(0.1, 0.16) * length, rng.uniform(0.2, 0.55)
    leaves = [
        Leaf(
            length=length * size * rng.uniform(0.85, 1.1),
            width=breadth * (0.45 + 0.55 * size),
            outline=blade,
            heading=heading + np.pi * index + rng.normal(0, fan),
            colour=colour * (0.7 + 0.4 * index / count) * rng.normal(1, 0.05),
            base_colour=colour * (1.15, 1.08, 0.65) * (0.6 + 0.5 * index / count),
            base=(0, 0, 0.5 * length * index / count),
            rise=rng.uniform(0.6, 1) + 0.35 * index / count,
            droop=rng.uniform(0.9, 1.9) * (0.4 if index == count - 1 else 1),
            bend=rng.normal(0, 0.35),
            twist=rng.normal(0, 0.8),
            fold=rng.uniform(0.2, 0.6),
            ripple=rng.uniform(0.1, 0.4),
        )
        for index, size in enumerate([*np.linspace(0.2, 1, count - 1) ** 0.5, 0.65])
    ]
    return draw_leaves(rng, leaves, 0.6 * tilt)


def draw_summer_grass(rng: Sampler, length: float, *, tilt: float) -> Rgba:
    """Barnyard grass or crabgrass: blades as wide as young maize's, on shoots that lie flat."""
    colour, shoots, leaves = random_green(rng), int(rng.integers(2, 7)), []
    blade = np.minimum(1, 0.45 + 2.5 * _ALONG) * (1 - _ALONG**2.2)
    breadth, first = rng.uniform(0.07, 0.13) * length, rng.uniform(0, 7)
    for shoot in range(shoots):
        heading = first + 2 * np.pi * shoot / shoots + rng.normal(0, 0.35)
        reach, count = rng.uniform(0.25, 0.7) * length, int(rng.integers(2, 5))
        red = colour * (1.2, 0.7, 0.8)
        leaves.append(Leaf(reach, 0.4 * breadth, np.ones(2), heading, colour, red, droop=0.4))
        for index in range(count):
            at = reach * (index + 1) / count * 0.95
            leaves.append(
                Leaf(
                    length=length * rng.uniform(0.35, 0.75),
                    width=breadth * rng.uniform(0.75, 1.1),
                    outline=blade,
                    heading=heading + (-1) ** index * rng.uniform(0.2, 1.1),
                    colour=colour * rng.normal(1, 0.08),
                    base_colour=colour * (0.95, 0.9, 0.7),
                    base=(at * np.cos(heading), at * np.sin(heading), 0),
                    rise=rng.uniform(0.2, 0.8),
                    droop=rng.uniform(0.3, 1.1),
                    bend=rng.normal(0, 0.4),
                    twist=rng.normal(0, 0.6),
                )
            )
    return draw_leaves(rng, leaves, tilt)


def draw_thistle(rng: Sampler, length: float, *, tilt: float) -> Rgba:
    """A rosette of narrow leaves that widen toward the tip, with wavy, toothed or cut edges."""
    colour, count, heading = (
        random_green(rng),
        int(rng.integers(4, 14)),
        rng.uniform(0, 7),
    )
    breadth, widest = rng.uniform(0.18, 0.42), rng.uniform(0.5, 0.75)
    teeth, depth = rng.uniform(4, 10), rng.uniform(0.1, 0.6)
    blade = np.abs(np.sin(np.pi * _ALONG ** (np.log(0.5) / np.log(widest)))) ** 0.55
    rise, leaves = rng.uniform(0.2, 0.9), []
    for index in range(count):
        size = (1 - 0.65 * (index / count) ** 1.5) * rng.uniform(0.8, 1.1)
        notches = 1 - depth * np.abs(np.sin(np.pi * teeth * _ALONG + rng.uniform(0, 3)))
        leaves.append(
            Leaf(
                length=length * size,
                width=length * size * breadth,
                outline=np.maximum(blade * notches, 0.2 * (_ALONG < 0.7)),
                heading=heading + 2.4 * index + rng.normal(0, 0.2),
                colour=colour * (1.2 - 0.3 * size) * rng.normal(1, 0.06),
                base_colour=colour * (1.1, 1, 0.9),
                rise=rise + rng.uniform(0, 0.4),
                droop=rng.uniform(0.2, 0.9),
                bend=rng.normal(0, 0.25),
                twist=rng.normal(0, 0.5),
                ripple=rng.uniform(0.2, 0.7),
                side_veins=round(teeth),
            )
        )
    return draw_leaves(rng, leaves, tilt)


def draw_tuft(rng: Sampler, length: float, *, tilt: float) -> Rgba:
    """A grown summer grass: thin culms creep from a crown, with straight, pointed blades."""
    colour, shoots = random_green(rng), int(rng.integers(3, 9))
    widest, breadth = rng.uniform(0.2, 0.5), rng.spread(0.09, 0.24)
    blade = np.sin(np.pi * (0.03 + 0.97 * _ALONG) ** (np.log(0.5) / np.log(widest))).clip(0) ** 0.75
    culm = colour + rng.uniform(0, 1) * (np.array([125, 75, 75]) - colour)
    spread, leaves = rng.uniform(0.7, 1.8), []
    for heading in 2 * np.pi * (np.arange(shoots) + rng.normal(0, 0.4, shoots)) / shoots:
        reach, count = spread * rng.uniform(0.3, 1) * length, int(rng.integers(3, 7))
        thickness = rng.uniform(0.035, 0.06) * length
        leaves.append(Leaf(reach, thickness, np.ones(2), heading, culm, culm, rise=0, droop=0))
        # The nodes crowd toward the tip, where the blades are longest.
        for index, node in enumerate(np.linspace(0.04, 1, count) ** 0.55):
            size = length * (0.4 + 0.6 * node) * rng.uniform(0.6, 1.15)
            aside = rng.uniform(0, 0.3) if index == count - 1 else rng.uniform(0.3, 1.2)
            leaves.append(
                Leaf(
                    length=size,
                    width=breadth * (size + length) / 2.2,
                    outline=blade,
                    heading=heading + (-1) ** index * aside,
                    colour=colour * (0.8 + 0.25 * node) * rng.normal(1, 0.1),
                    base_colour=colour * 0.85,
                    base=(node * reach * np.cos(heading), node * reach * np.sin(heading), 0),
                    rise=rng.uniform(0.1, 0.6),
                    droop=rng.uniform(0, 0.6),
                    bend=rng.normal(0, 0.2),
                    twist=rng.normal(0, 0.4),
                    fold=rng.uniform(0.1, 0.6),
                    ripple=rng.uniform(0, 0.25),
                )
            )
    return draw_leaves(rng, leaves, 0.5 * tilt)


def draw_leggy_maize(rng: Sampler, length: float, *, tilt: float) -> Rgba:
    """A seedling from the side: slender leaves, the first with a round tip, on a reddish stalk."""
    colour, count, heading = random_green(rng), int(rng.integers(2, 5)), rng.uniform(0, 7)
    breadth, height = rng.uniform(0.11, 0.19) * length, rng.uniform(0.2, 0.5) * length
    foot = colour + rng.uniform(0, 1) * (np.array([125, 75, 85]) - colour)
    leaves = [Leaf(height, 0.4 * breadth, np.ones(2), 0, colour, foot, rise=np.pi / 2, droop=0)]
    for index, size in enumerate([0.45, 0.9, 1, 0.6][:count]):
        tip = np.sqrt(1 - _ALONG**4) if index == 0 else 1 - _ALONG**3.5
        leaves.append(
            Leaf(
                length=length * size * rng.uniform(0.8, 1.2),
                width=breadth * rng.uniform(0.85, 1.15),
                outline=np.minimum(1, 0.25 + rng.uniform(1.5, 3) * _ALONG) * tip,
                heading=heading + np.pi * index + rng.normal(0, 0.4),
                colour=colour * (1 + 0.05 * index, 1, 1.15 - 0.14 * index) * rng.normal(1, 0.06),
                base_colour=colour * (1.15, 1.05, 0.7),
                base=(0, 0, height * min(1, 0.4 + 0.4 * index)),
                rise=rng.uniform(0.4, 0.9) + 0.2 * index,
                droop=rng.uniform(0.3, 1.9) * (0.4 if index == count - 1 else 1),
                bend=rng.normal(0, 0.45),
                twist=rng.normal(0, 0.7),
                fold=rng.uniform(0.2, 0.7),
            )
        )
    return draw_leaves(rng, leaves, 0.2 + 0.8 * tilt)


DRAWN = [
    Species(draw_maize, CROP, 400),
    Species(draw_grass, GRASS, 170),
    Species(draw_summer_grass, GRASS, 110),
    Species(draw_broadleaf, BROADLEAF, 130),
    Species(draw_thistle, BROADLEAF, 150),
    Species(draw_tuft, GRASS, 70),
    Species(draw_leggy_maize, CROP, 70),
]
TALL_MAIZE = Species(draw_tall_maize, CROP, 400)
