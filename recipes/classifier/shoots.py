"""Drawn plants from close by, in the pieces that the network finds of them.

The network splits a large tuft of grass into its shoots, and by its leaves alone one shoot is a
maize seedling. What tells them apart is the rest of the tuft behind it, so that stays in view.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from skimage.segmentation import watershed

from recipes.classifier.specimens import ANY_GRASS, STORED_PX, Specimens
from recipes.maize.drawn import (
    Rgba,
    Species,
    draw_leggy_maize,
    draw_tall_maize,
    draw_thistle,
    draw_tuft,
)
from weedscout.classes import BROADLEAF, CROP, GRASS, SOIL, Rgb
from weedscout.classify.cutouts import Cutouts
from weedscout.core.runs import Runs
from weedscout.synthetic import draw_maize
from weedscout.training.pixel.canvas import Canvas
from weedscout.training.pixel.sampling import Sampler, turn
from weedscout.training.pixel.sprites import Sprite

SHOOTS = "drawn shoots"
"""Their source."""
LEAF_PX = 70
_SIZE = (5 * LEAF_PX,) * 2
_MIDDLE = np.divide(_SIZE, 2)


class _Kind(NamedTuple):
    species: Species
    most_plants: int
    """In one picture."""
    most_pieces: int


_KINDS = (
    _Kind(Species(draw_tuft, GRASS, 330), 1, 12),
    _Kind(Species(draw_leggy_maize, CROP, 450), 1, 1),
    _Kind(Species(draw_maize, CROP, 120), 2, 3),
    _Kind(Species(draw_tall_maize, CROP, 150), 3, 6),
    _Kind(Species(draw_thistle, BROADLEAF, 80), 2, 4),
)
_REAL_TUFTS = 170


def drawn_shoots(grounds: Sequence[Rgb], plants: Specimens) -> Specimens:
    """Maize comes in pieces too, and some tufts are laid from the real sorghum among `plants`.

    So neither being a piece nor being drawn tells the class.
    """
    rng = Sampler(4)
    sorghum = plants.cutouts[(plants.code == ANY_GRASS) & (plants.frame_px > STORED_PX)]
    drawn = (
        _pieces(kind, _ground(grounds, rng), rng)
        for kind in _KINDS
        for _ in range(kind.species.number)
    )
    laid = (_real_tuft(sorghum, _ground(grounds, rng), rng) for _ in range(_REAL_TUFTS))
    return Specimens.join([*drawn, *laid])


def _ground(grounds: Sequence[Rgb], rng: Sampler) -> Canvas:
    canvas = Canvas(np.asarray(cv2.resize(rng.one_of(grounds), _SIZE)))
    canvas.sun = replace(rng.sun(), dx=rng.normal(0, 0.04), dy=rng.normal(0, 0.04))
    return canvas


def _pieces(kind: _Kind, canvas: Canvas, rng: Sampler) -> Specimens:
    (draw, code, _), plants = kind.species, int(rng.integers(kind.most_plants)) + 1
    for along in rng.uniform(0.5, 1) * LEAF_PX * (np.arange(plants) - (plants - 1) / 2):
        rgba = draw(rng, LEAF_PX, tilt=max(0.0, rng.uniform(-0.4, 1.1)))
        place = _MIDDLE + np.array([along, 0])
        canvas.paste(Sprite(rgba, code, None), place, np.eye(2), gain=np.ones(3))
    pieces = 1 + int(kind.most_pieces * rng.random() ** 0.6)
    return _specimens(canvas.rgb, _split(canvas.mask != SOIL, pieces, rng), code)


def _real_tuft(seedlings: Cutouts, canvas: Canvas, rng: Sampler) -> Specimens:
    """Seedlings crowd around a drawn crown, all of one green. The mask holds their numbers."""
    crown, shoots = draw_tuft(rng, 0.7 * LEAF_PX, tilt=0), int(rng.integers(5, 9))
    canvas.paste(Sprite(crown, SOIL, None), _MIDDLE, np.eye(2), gain=np.ones(3))
    green = _colour(crown)
    for number in range(1, shoots + 1):
        rgba = seedlings[rng.integers(len(seedlings))]
        outward = turn(2 * np.pi * number / shoots)[:, 0] * rng.uniform(0.5, 1.1) * LEAF_PX
        view, gain = rng.view(rng.uniform(0.8, 1.2), 0.1), green / _colour(rgba)
        canvas.paste(Sprite(rgba, number, None), _MIDDLE + outward, view, gain=gain)
    return _specimens(canvas.rgb, canvas.mask, GRASS)


def _colour(rgba: Rgba) -> NDArray[np.float64]:
    return np.asarray(np.average(rgba[..., :3].reshape(-1, 3), 0, rgba[..., 3].ravel()))


def _split(plant: NDArray[np.bool_], pieces: int, rng: Sampler) -> NDArray[np.int32]:
    """Labels that grow from a few random points, and tend to meet where the plant is thin."""
    if pieces == 1:
        return plant.astype(np.int32)
    depth = cv2.distanceTransform(plant.view(np.uint8), cv2.DIST_L2, 3)
    seeds = np.zeros(plant.shape, np.int32)
    places = rng.choice(np.flatnonzero(depth > 1.5), pieces, replace=False)
    seeds.flat[places] = range(1, pieces + 1)
    return np.asarray(watershed(-depth, seeds, connectivity=2, mask=plant, compactness=0.1))


def _specimens(rgb: Rgb, labels: NDArray[np.integer], code: int) -> Specimens:
    found = Specimens.drawn(rgb, Runs.of(labels), code, SHOOTS)
    # They are sharper than a photo, and so stand for larger plants.
    return replace(found, frame_px=1.5 * found.frame_px)[found.area_px > LEAF_PX**2 / 18]
