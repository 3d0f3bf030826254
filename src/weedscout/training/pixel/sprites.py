"""Cutting labelled plants out of photos, and pasting them into others."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from weedscout.classes import NO_DATA, PLANT_CODES, Mask, Rgb

SMALLEST_SPRITE_PX = 14


@dataclass(frozen=True, eq=False)
class Sprite:
    """A plant on a transparent ground."""

    rgba: NDArray[np.uint8]
    code: int

    @property
    def length(self) -> int:
        """The longer side in pixels."""
        return max(self.rgba.shape[:2])


def greenness(rgb: Rgb) -> NDArray[np.float32]:
    """Green over red, relative to brightness. It holds in shade and for bluish leaves."""
    red, green, blue = cv2.split(cv2.GaussianBlur(rgb, (0, 0), 0.7).astype(np.float32))
    return np.asarray((green - 0.75 * red - 0.25 * blue) / (red + green + blue + 40), np.float32)


def cut_sprites(rgb: Rgb, mask: Mask) -> Iterator[Sprite]:
    """The plants of a photo that are whole enough to paste elsewhere."""
    for code in PLANT_CODES:
        chosen = (mask == code).astype(np.uint8)
        if not chosen.any():
            continue
        # Leaves a few pixels apart belong to one plant.
        _, groups, boxes, _ = cv2.connectedComponentsWithStats(cv2.dilate(chosen, np.ones((5, 5))))
        rim = np.concatenate([groups[0], groups[-1], groups[:, 0], groups[:, -1]])
        on_rim = np.bincount(rim, minlength=len(boxes))
        for group, (left, top, width, height, _) in enumerate(boxes[1:], 1):
            length = max(width, height)
            if length < SMALLEST_SPRITE_PX + 4 or on_rim[group] > 0.3 * length:
                continue
            window = np.s_[top : top + height, left : left + width]
            inside = (groups[window] == group) & (chosen[window] > 0)
            alpha = _matte(rgb[window], inside, mask[window] == 0)
            if (alpha > 127).sum() > max(30, 0.3 * inside.sum()):
                yield Sprite(np.dstack([rgb[window], alpha]), code)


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


def paste(
    rgb: Rgb,
    mask: Mask,
    sprite: Sprite,
    centre: NDArray[np.float64],
    shape: NDArray[np.float64],
    *,
    gain: NDArray[np.float64],
    detail: float,
    shadow: tuple[float, float, float],
    under: bool,
) -> None:
    """Paste a sprite in place, through the 2×2 matrix `shape`.

    `gain` tints it, `detail` under 1 blurs it, and `shadow` is (dx, dy, darkness).
    With `under`, plants that are already there stay on top.
    """
    rgba = sprite.rgba
    shrink = min(1.0, float(np.sqrt(abs(np.linalg.det(shape)))) * detail)
    if shrink < 0.8:
        size = np.maximum(3, np.round(np.array(rgba.shape[1::-1]) * shrink)).astype(int)
        shape = shape * (np.array(rgba.shape[1::-1]) / size)
        rgba = np.asarray(cv2.resize(rgba, size.tolist(), interpolation=cv2.INTER_AREA))
    half = np.array(rgba.shape[1::-1]) / 2
    reach = np.abs(shape) @ half + np.abs(shadow[:2]) + 2
    left, top = np.maximum(0, centre - reach).astype(int)
    right, bottom = np.minimum(mask.shape[::-1], centre + reach).astype(int)
    if right - left < 2 or bottom - top < 2:
        return
    window, size_there = np.s_[top:bottom, left:right], (int(right - left), int(bottom - top))
    matrix = np.column_stack([shape, centre - (left, top) - shape @ half])
    placed = cv2.warpAffine(rgba, matrix, size_there)
    alpha = placed[..., 3].astype(np.float32) * (1 / 255)
    if under:
        alpha *= (mask[window] == 0) | (mask[window] == NO_DATA)

    keep = 1 - alpha
    if shadow[2]:
        moved = np.array([[1, 0, shadow[0]], [0, 1, shadow[1]]])
        keep *= 1 - shadow[2] * cv2.blur(cv2.warpAffine(alpha, moved, size_there), (3, 3))
    leaves = cv2.transform(placed, np.column_stack([np.diag(gain), np.zeros(3)]))
    for_three = cv2.COLOR_GRAY2RGB
    rgb[window] = cv2.add(
        cv2.multiply(leaves, cv2.cvtColor(alpha, for_three), dtype=cv2.CV_8U),
        cv2.multiply(rgb[window], cv2.cvtColor(keep, for_three), dtype=cv2.CV_8U),
    )
    mask[window][alpha > 0.33] = sprite.code
