"""From a user's labelled photos to training material of a bounded size."""

from collections.abc import Iterator, Sequence

import numpy as np

from weedscout.classes import CROP, NO_DATA, Mask, Rgb, is_weed
from weedscout.grid import resize_codes, resize_rgb, scaled_size
from weedscout.images.read import read_photo
from weedscout.labels import Sample
from weedscout.progress import Progress
from weedscout.training.pixel.material import Picture, Source, measure_regions, typical_length

HELD_PIXELS = 150_000_000
"""Beyond this many pixels in all, each photo gives only some windows."""
WINDOW_PX = 512
CLOSE_UP_PX = 384
WORKING_SIZES = (512, 2560)
SMALL_PLANT_PX = 32
LARGE_CROP_PX = 300


def choose_working_size(samples: Sequence[Sample], otherwise: int) -> int:
    """The photo length at which the smaller plants are still clear, and no longer."""
    photos = [sample for sample in samples if sample.code is None]
    lengths, areas, sides, crop_lengths = [], [], [], []
    for sample in photos[:: max(1, len(photos) // 15)]:
        mask = sample.mask()
        sides.append(max(mask.shape))
        mask = resize_codes(mask, scaled_size(mask.shape[::-1], min(1, 2048 / max(mask.shape))))
        for is_crop, chosen in ((True, mask == CROP), (False, is_weed(mask))):
            length, area, _ = measure_regions(chosen)
            plant = area >= mask.size / 20_000
            lengths.append(length[plant] / max(mask.shape))
            areas.append(area[plant])
            if is_crop and plant.any():
                crop_lengths.append(typical_length(length[plant], area[plant]) / max(mask.shape))
    if not any(map(len, lengths)):
        return otherwise
    wanted = SMALL_PLANT_PX / np.quantile(np.concatenate(lengths), 0.2)
    if crop_lengths:
        # A large crop is better seen whole, as long as the small plants keep half their size.
        wanted = np.clip(LARGE_CROP_PX / np.median(crop_lengths), wanted / 2, wanted)
    return int(min(np.clip(round(wanted / 64) * 64, *WORKING_SIZES), np.median(sides)))


def load_source(
    name: str, samples: Sequence[Sample], working_size: int, budget: float, progress: Progress
) -> Source:
    """Read samples at the working size, keeping about `budget` pixels of each."""
    source = Source(name, *[len(samples) ** 0.5] * 3)
    rng = np.random.default_rng(0)
    for done, sample in enumerate(samples, 1):
        longest = working_size if sample.code is None else CLOSE_UP_PX
        photo = read_photo(sample.photo, at_least=longest)
        size = scaled_size(photo.size, min(1, longest / max(photo.size)))
        mask = resize_codes(sample.mask(), size)
        if photo.valid is not None:
            mask = np.where(resize_codes(photo.valid, size), mask, np.uint8(NO_DATA))
        for part in _windows(resize_rgb(photo.rgb, size), mask, budget, rng):
            source.add(*part)
        progress(f"Reading {name}", done, len(samples))
    return source


def _windows(
    rgb: Rgb, mask: Mask, budget: float, rng: np.random.Generator
) -> Iterator[tuple[Rgb, Mask]]:
    """The whole picture if the budget allows, or else windows around its plants."""
    if mask.size <= budget:
        yield rgb, mask
        return
    size = np.array(mask.shape[::-1])
    side = np.minimum(size, WINDOW_PX)
    centres = Picture.of(rgb, mask).centres
    for _ in range(int(budget / side.prod() + rng.random())):
        centre = rng.choice(centres) if len(centres) else rng.random(2) * size
        left, top = np.clip(centre + (rng.random(2) / 2 - 0.75) * side, 0, size - side).astype(int)
        window = np.s_[top : top + side[1], left : left + side[0]]
        yield rgb[window].copy(), mask[window].copy()
