"""Drawn crop residue, flags and stones: all that lies on a field and is no plant."""

import cv2
import numpy as np
from numpy.typing import NDArray

from weedscout.training.pixel.dice import Dice, turn

SIDE_PX = 640
_STRAWS = np.array(
    [(232, 216, 180), (222, 214, 204), (205, 178, 130), (170, 156, 140), (226, 216, 160)]
)
_GREYS = ((172, 178, 160), (178, 184, 172), (180, 182, 152), (165, 170, 178))
"""Weathered straw and pebbles, which on brown soil seem green."""
_PLASTICS = ((235, 70, 30), (240, 240, 245), (60, 110, 200), (240, 130, 170), (30, 30, 35))


def draw_residue(dice: Dice, cover: float) -> NDArray[np.uint8]:
    """A square of litter over about that share of the ground, as `Canvas.strew` takes it."""
    litter = np.zeros((SIDE_PX, SIDE_PX, 4), np.uint8)
    straw = dice.dirichlet(np.full(len(_STRAWS), 0.5)) @ _STRAWS * dice.uniform(0.9, 1.12)
    fall, shade = dice.normal(0, 1.8, 2), dice.uniform(30, 190)
    thickness, husks = dice.spread(1.7, 5), dice.uniform(0.02, 0.2)
    weathered, area = dice.spread(0.02, 0.4), 0.0
    while area < -np.log(1 - cover) * SIDE_PX**2:
        width = thickness * dice.lognormal(0, 0.5)
        length = width * dice.spread(3, 25)
        if husk := dice.chance(husks):
            width = 3 * width
            length = width * dice.uniform(1.3, 4)
        colour = straw * dice.uniform(0.7, 1.25) + dice.normal(0, 7) * np.array([1, 0.2, -1.3])
        if dice.chance(weathered):
            colour = np.array(dice.one_of(_GREYS)) * dice.uniform(0.8, 1.3) + dice.normal(0, 3, 3)
            length = min(length, width * dice.spread(1.2, 8))
        elif dice.chance(0.004):
            colour = np.array(dice.one_of(_PLASTICS), float)
        outline = _outline(dice, length, width, husk) + dice.uniform(0, SIDE_PX, 2)
        _fill(litter, outline + fall, (0, 0, 0, shade))
        _fill(litter, outline, (*colour, 255))
        area += length * width
    grain = cv2.GaussianBlur(dice.normal(1, 0.3, litter.shape[:2]), (0, 0), 1.1)
    litter[..., :3] = (litter[..., :3] * grain[..., None]).clip(0, 255)
    return litter


def _outline(dice: Dice, length: float, width: float, ragged: bool) -> NDArray:
    along = np.linspace(-0.5, 0.5, 6)
    middle = dice.normal(0, 0.25) * length * along**2
    half = width / 2 * (dice.uniform(0.4, 1.3, 6) * (1.1 - 3 * along**2) if ragged else 1)
    sides = [np.column_stack([length * along, middle + sign * half])[::sign] for sign in (1, -1)]
    return np.concatenate(sides) @ turn(dice.uniform(0, np.pi))


def _fill(litter: NDArray[np.uint8], outline: NDArray, colour: tuple[float, ...]) -> None:
    cv2.fillPoly(litter, [(16 * outline).astype(np.int32)], colour, cv2.LINE_AA, shift=4)
