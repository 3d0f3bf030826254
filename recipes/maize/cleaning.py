"""What is wrong with each set's labels, and how to make them safe to learn from.

Each function changes a mask in place. What it cannot put right becomes 255.
"""

import cv2
import numpy as np

from weedscout.classes import BROADLEAF, CROP, GRASS, NO_DATA, SOIL, WEED, Mask, Rgb, is_weed
from weedscout.labels.vegetation import PLANT, vegetation_mask
from weedscout.training.pixel.material import measure_regions
from weedscout.training.pixel.sprites import greenness


def grow(chosen: np.ndarray, pixels: int) -> np.ndarray:
    return cv2.dilate(chosen.astype(np.uint8), np.ones((2 * pixels + 1,) * 2)) > 0


def _leafiness(rgb: Rgb, mask: Mask) -> np.ndarray:
    """Greenness, scaled so that this photo's soil is 0 and its plants are 1."""
    green = greenness(rgb)
    plants = (mask != SOIL) & (mask != NO_DATA)
    soil = np.median(green[mask == SOIL])
    leaf = np.percentile(green[plants], 60) if plants.any() else soil + 0.06
    return (green - soil) / max(leaf - soil, 0.025)


def _doubt_green_soil(mask: Mask, leafiness: np.ndarray) -> None:
    """Plants that the labellers passed over must not be taught as soil."""
    passed_over = (leafiness > 0.6) & ~grow(mask != SOIL, 2)
    passed_over = cv2.morphologyEx(passed_over.astype(np.uint8), cv2.MORPH_OPEN, np.ones((2, 2)))
    mask[grow(passed_over, 2) & (mask == SOIL)] = NO_DATA


def doubt_seedlings(rgb: Rgb, mask: Mask, least_lead: float) -> None:
    """Labellers pass over faint seedlings, and a network that is told they are soil does so too.

    `least_lead` is how far their green stands out from the soil around, in that soil's spreads.
    """
    red, green, blue = cv2.split(cv2.GaussianBlur(rgb.astype(np.float32), (0, 0), 1.5))
    # Shade is bluish, and by `greenness` alone it would stand out as well.
    leafy = (2 * green - red - np.maximum(blue, 0.9 * green)) / (red + green + blue + 40)
    soil = ~grow(mask != SOIL, 3)
    around = cv2.blur(np.dstack([leafy, np.ones_like(leafy)]) * soil[..., None], (41, 41))
    lead = leafy - around[..., 0] / (around[..., 1] + 1e-3)
    spread = 1.48 * np.median(np.abs(lead[soil]))
    # A robot's white and black parts have green fringes, which must stay soil.
    machine = grow((cv2.blur(green, (9, 9)) > 225) | (cv2.blur(green, (15, 15)) < 45), 8)
    mask[grow((lead > least_lead * spread) & soil & ~machine, 4) & (mask == SOIL)] = NO_DATA


def clean_robot(rgb: Rgb, mask: Mask) -> None:
    """Only the smallest weeds are missing. The green along the bottom is the robot's bolts."""
    _doubt_green_soil(mask[:-30], _leafiness(rgb, mask)[:-30] * 0.75)


def clean_phone(rgb: Rgb, mask: Mask, *, weeds_are_small: bool = True) -> None:
    """Leave out weed labels that are straw, or probably maize."""
    leafiness = _leafiness(rgb, mask)
    maize_area = np.percentile(np.append(measure_regions(mask == CROP)[1], 500), 75)
    count, regions, boxes, _ = cv2.connectedComponentsWithStats((mask == WEED).astype(np.uint8))
    area = boxes[:, 4]
    doubted = np.bincount(regions.ravel(), (leafiness > 0.35).ravel(), count) < 0.2 * area
    at_edge = np.zeros(count, bool)
    at_edge[np.concatenate([regions[0], regions[-1], regions[:, 0], regions[:, -1]])] = True
    if weeds_are_small:
        doubted |= (at_edge & (area > 0.03 * maize_area)) | (area > 0.35 * maize_area)
    doubted[0] = False
    mask[doubted[regions]] = NO_DATA
    _doubt_green_soil(mask, leafiness)


def clean_grassy(rgb: Rgb, mask: Mask) -> None:
    """Nearly all weeds here are grass; the large tufts certainly are."""
    clean_phone(rgb, mask, weeds_are_small=False)
    _, regions, boxes, _ = cv2.connectedComponentsWithStats((mask == WEED).astype(np.uint8))
    mask[(boxes[:, 2:4].max(axis=1) > 70)[regions] & (mask == WEED)] = GRASS


def clean_outlines(rgb: Rgb, mask: Mask) -> None:
    """Coarse polygons take in soil between the leaves."""
    leafiness = _leafiness(rgb, mask)
    _doubt_green_soil(mask, leafiness)
    inside = is_weed(mask)
    mask[inside & (leafiness < 0.35)] = NO_DATA
    mask[inside & ~grow(leafiness > 0.2, 2)] = SOIL


def clean_close_up(rgb: Rgb, mask: Mask) -> None:
    """The folder names the main plant; small ones beside it may be anything."""
    plants = (mask != SOIL) & (mask != NO_DATA)
    if not plants.any():
        mask[:] = NO_DATA
        return
    count, groups, boxes, _ = cv2.connectedComponentsWithStats(grow(plants, 1).astype(np.uint8))
    area = np.bincount(groups[plants], minlength=count)
    # A crop seedling of one leaf is a blade of grass to look at.
    shortest = 44 if (mask == CROP).any() else 26
    minor = (area < 0.2 * area.max()) | (boxes[:, 2:4].max(axis=1) < shortest)
    faint = (_leafiness(rgb, mask) > 0.45) & ~grow(plants, 1)
    mask[(plants & minor[groups]) | faint] = NO_DATA


def clean_maize_boxes(rgb: Rgb, mask: Mask) -> None:
    """Only the maize has boxes, so green that is well clear of them is a weed."""
    maize, green = mask == CROP, greenness(rgb)
    # Sedge blades are a pixel or two wide, and only a little greener than the soil beside them.
    in_bytes = (128 + 500 * green.clip(-0.25, 0.25)).astype(np.uint8)
    green -= cv2.medianBlur(in_bytes, 41) / 500 - 0.256
    sure = vegetation_mask(rgb) == PLANT
    faint = (sure | (green > 0.011)).astype(np.uint8)
    count, regions, boxes, _ = cv2.connectedComponentsWithStats(faint)
    seeded = np.bincount(regions[sure], minlength=count) > 0
    near_maize = np.bincount(regions[grow(maize, 4)], minlength=count) > 0
    weed = (seeded & ~near_maize)[regions] & (regions > 0)
    doubted = (boxes[:, 4] > 14)[regions] & (regions > 0)
    mask[:] = np.select(
        [maize, weed, grow(doubted & ~grow(maize, 2), 1)], [CROP, WEED, NO_DATA], SOIL
    )


def clean_weedy(rgb: Rgb, mask: Mask) -> None:
    """Only one broad-leaved plant is outlined, and all other green is weeds."""
    outlined = mask == BROADLEAF
    green = greenness(rgb)
    soil, leaf = np.percentile(green[~outlined], [6, 95])
    leafiness = (green - soil) / max(leaf - soil, 0.06)
    mask[:] = np.select([leafiness > 0.5, leafiness > 0.22], [WEED, NO_DATA], SOIL)
    mask[outlined] = BROADLEAF


def clean_plant_boxes(rgb: Rgb, mask: Mask) -> None:
    """The boxes take in soil, many plants have none, and some weeds are yellow or grey."""
    green = vegetation_mask(rgb)
    doubted = (green == NO_DATA) | ((green == PLANT) & (mask == SOIL))
    doubted |= (mask == WEED) & (green == SOIL) & grow(green == PLANT, 10)
    mask[green == SOIL] = SOIL
    mask[doubted] = NO_DATA
