"""Bare ground to lay plants on, and the drawn plants that add shapes which the photos lack."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from recipes.classifier.specimens import STORED_PX, Specimens
from recipes.maize.drawn import DRAWN, TALL_MAIZE, drawn_plants
from recipes.maize.folders import FOLDERS
from recipes.maize.residue import draw_residue
from weedscout.classes import SOIL, Rgb
from weedscout.core.grid import resize_rgb
from weedscout.core.runs import Runs
from weedscout.training.pixel.canvas import Canvas
from weedscout.training.pixel.sampling import Sampler
from weedscout.training.pixel.sprites import Sprite

# None of these is among the sources that the first stage leaves out.
SOILS = ("at-loam", "at-tracks", "at-ridges", "fr-robot-a", "maize-frames", "dead-tufts", "soy")
PATCHES_A_SOIL = 150
LITTERED = 0.3


def bare_grounds(data: Path) -> Rgb:
    """Squares of real soil at many scales, some under drawn straw, as (n, side, side, 3)."""
    rng = Sampler(0)
    patches: list[Rgb] = []
    litters = [draw_residue(rng, cover) for cover in np.geomspace(0.05, 0.8, 12)]
    for name in SOILS:
        folder = FOLDERS[name]
        photos = [folder.read(sample) for sample in islice(folder.samples(data), 8)]
        wanted = len(patches) + PATCHES_A_SOIL
        while len(patches) < wanted:
            rgb, mask = rng.one_of(photos)
            window = _square(mask.shape, round(rng.spread(60, 320)), rng)
            if (mask[window] == SOIL).mean() > 0.99:
                canvas = Canvas(resize_rgb(rgb[window], (STORED_PX, STORED_PX)).copy())
                if rng.chance(LITTERED):
                    litter = rng.one_of(litters)
                    part = litter[_square(litter.shape, round(rng.spread(40, 200)), rng)]
                    canvas.strew(resize_rgb(part, (STORED_PX, STORED_PX)))
                patches.append(canvas.rgb)
    return np.stack(patches)


def _square(shape: tuple[int, ...], side: int, rng: Sampler) -> tuple[slice, slice]:
    top, left = rng.integers(0, np.subtract(shape[:2], side)).tolist()
    return slice(top, top + side), slice(left, left + side)


def drawn_specimens(grounds: Sequence[Rgb]) -> Specimens:
    """The kinds of plant that are drawn for the network, each on some ground."""
    maize, grass, summer_grass, broadleaf, thistle = DRAWN[:5]  # the rest are among the shoots
    numbers = {
        maize: 600,
        TALL_MAIZE: 200,
        grass: 150,
        summer_grass: 450,
        broadleaf: 200,
        thistle: 250,
    }
    rng = Sampler(1)
    return Specimens.join(
        specimen_on(rng.one_of(grounds), sprite, rng)
        for seed, (species, number) in enumerate(numbers.items())
        for sprite in drawn_plants(species._replace(number=number), seed)
    )


def specimen_on(ground: Rgb, sprite: Sprite, rng: Sampler) -> Specimens:
    """One drawn plant with its shadow, or none if it is too faint to have a mask."""
    size = (round(2.2 * sprite.length),) * 2
    canvas = Canvas(np.asarray(cv2.resize(ground, size)))
    canvas.sun = rng.sun()
    # Without a stem, it is laid by its middle.
    canvas.paste(replace(sprite, stem=None), np.divide(size, 2), np.eye(2), gain=np.ones(3))
    return Specimens.drawn(canvas.rgb, Runs.of(canvas.mask != SOIL), sprite.code, "drawn")
