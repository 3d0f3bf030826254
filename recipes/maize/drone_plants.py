"""Model-labelled masks for the slanted drone photos: what is green in a box is of its class.

A vision-language model drew the boxes. The photos add stones, sprayed-off grass, living tufts and
fine-leaved broadleaf weeds.
"""

import csv
from pathlib import Path

import cv2
import numpy as np

from recipes.maize.cleaning import grow
from weedscout.classes import CODES, NO_DATA, SOIL, Mask, Rgb
from weedscout.training.pixel.sprites import greenness

BOXES = Path(__file__).with_name("boxes.csv")
SMALLEST_PX2 = 60


def label_plants(rgb: Rgb, photo: str) -> Mask:
    """Green outside the boxes, or in two of different classes, is left in doubt."""
    boxed = np.zeros(rgb.shape[:2], np.uint8)
    with BOXES.open(newline="") as file:
        for box in csv.DictReader(file):
            if box["photo"] == photo:
                left, top, right, bottom = (int(box[s]) for s in ("left", "top", "right", "bottom"))
                inside, code = boxed[top:bottom, left:right], CODES[box["class"]]
                inside[:] = np.where(np.isin(inside, (SOIL, code)), code, NO_DATA)
    green = cv2.GaussianBlur(greenness(rgb), (0, 0), 1.2)
    green -= np.median(green)
    _, areas, sizes, _ = cv2.connectedComponentsWithStats((green > 0.03).astype(np.uint8))
    plant = np.isin(areas, 1 + np.flatnonzero(sizes[1:, 4] >= SMALLEST_PX2)) & (boxed != SOIL)
    faint = (green > 0.022) | ((green > 0.012) & grow(plant, 12))
    return np.where(plant, boxed, grow(faint, 1) * NO_DATA).astype(np.uint8)
