"""Cutting labelled plants out of photos."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import find_objects

from weedscout.classes import PLANT_CODES, SOIL, Mask, Rgb
from weedscout.training.pixel.stems import Floats, Stems

SMALLEST_SPRITE_PX = 14


@dataclass(frozen=True, eq=False)
class Sprite:
    """A plant on a transparent ground. `stem` is None for a clump, or where it is not known."""

    rgba: NDArray[np.uint8]
    code: int
    stem: Floats | None = None

    @property
    def length(self) -> int:
        """The longer side in pixels."""
        return max(self.rgba.shape[:2])

    @cached_property
    def area(self) -> float:
        """The pixels that its leaves cover."""
        return cv2.sumElems(self.rgba)[3] / 255

    @cached_property
    def colour(self) -> Floats:
        """The mean colour of its leaves."""
        return np.array(cv2.sumElems(self.levels[0])[:3]) / (self.area + 1e-6)

    @cached_property
    def levels(self) -> list[NDArray[np.uint8]]:
        """Ever smaller copies, with colour multiplied by opacity so that no old soil bleeds in."""
        levels = [cv2.cvtColor(self.rgba, cv2.COLOR_RGBA2mRGBA)]
        while min(levels[-1].shape[:2]) >= 3 and max(levels[-1].shape[:2]) >= 8:
            levels.append(cv2.resize(levels[-1], None, None, 0.7, 0.7, cv2.INTER_AREA))
        return [np.asarray(each) for each in levels]


def greenness(rgb: Rgb) -> NDArray[np.float32]:
    """Green over red, relative to brightness. It holds in shade and for bluish leaves."""
    red, green, blue = cv2.split(cv2.GaussianBlur(rgb, (0, 0), 0.7).astype(np.float32))
    return np.asarray((green - 0.75 * red - 0.25 * blue) / (red + green + blue + 40), np.float32)


def cut_sprites(rgb: Rgb, mask: Mask, stems: Stems) -> Iterator[Sprite]:
    """The plants of a photo that are whole enough to paste elsewhere."""
    plants = stems.owners.astype(np.int32)
    for code in PLANT_CODES:
        if (others := (mask == code) & (stems.owners == 0)).any():
            # Leaves a few pixels apart belong together.
            _, clumps = cv2.connectedComponents(cv2.dilate(others.view(np.uint8), np.ones((5, 5))))
            plants[others] = clumps[others] + max(plants.max(), len(stems.places))
    rim = np.concatenate([plants[0], plants[-1], plants[:, 0], plants[:, -1]])
    on_rim = np.bincount(rim, minlength=plants.max() + 1)
    for number, box in enumerate(find_objects(plants), 1):
        length = max(plants[box].shape) if box else 0
        if length < SMALLEST_SPRITE_PX or on_rim[number] > 0.2 * length:
            continue
        top, left = (max(0, side.start - 2) for side in box)
        window = np.s_[top : box[0].stop + 2, left : box[1].stop + 2]
        inside = (plants[window] == number) & np.isin(mask[window], PLANT_CODES)
        if inside.sum() < 30:
            continue
        alpha = _matte(rgb[window], inside, mask[window] == SOIL)
        if (alpha > 127).sum() > max(30, 0.3 * inside.sum()):
            stem = stems.places[number - 1] - (left, top) if number <= len(stems.places) else None
            code = int(np.bincount(mask[window][inside]).argmax())
            yield Sprite(np.dstack([rgb[window], alpha]), code, stem)


def _matte(rgb: Rgb, inside: NDArray[np.bool_], soil: NDArray[np.bool_]) -> NDArray[np.uint8]:
    """Outlines take in a rim of soil, which would give a pasted plant's field away."""
    alpha = inside.astype(np.float32)
    if soil.any():
        green = greenness(rgb)
        ground, leaf = np.median(green[soil]), np.percentile(green[inside], 70)
        leafy = np.clip((green - ground) / max(float(leaf - ground), 0.01) * 3 - 0.5, 0, 1)
        depth = cv2.distanceTransform(inside.astype(np.uint8), cv2.DIST_L2, 3)
        alpha *= np.maximum(leafy, np.clip(depth / 3 - 1.3, 0, 1))
    return (cv2.GaussianBlur(alpha, (0, 0), 0.5) * 255).astype(np.uint8)
