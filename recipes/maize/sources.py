"""What the scenes are mixed from, and in which shares."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from weedscout.classes import BROADLEAF, CROP, GRASS, NO_DATA
from weedscout.images.read import read_photo
from weedscout.synthetic import draw_broadleaf, draw_grass, draw_maize, draw_soil
from weedscout.training.pixel.material import Picture, Source
from weedscout.training.pixel.sprites import Sprite

# How often each set is the ground, the pasted crop and the pasted weeds.
SHARES = {
    "at-loam": (17, 18, 7),
    "at-tracks": (10, 14, 2),
    "at-ridges": (9, 8, 10),
    "at-grassy": (8, 4, 10),
    "fr-robot-a": (25, 10, 14),
    "soy": (9, 0, 9),
    "bean": (10, 0, 15),
    "sorghum": (11, 11, 22),
    "seedlings": (3, 4, 9),
    "drone": (4, 0, 0),
    "drawn": (9, 8, 12),
}
DRAWN_PLANTS = 500
DRAWN_SOILS = 40
UNTRUSTED = ("sorghum", "seedlings", "drone", "drawn")


def load_sources(prepared: Path, leave_out: list[str]) -> list[Source]:
    """The sources, less those left out."""
    sources = [
        Source(name, *shares, trusted=name not in UNTRUSTED)
        for name, shares in SHARES.items()
        if name not in leave_out
    ]
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda source: _fill(source, prepared / source.name), sources))
    return sources


def _fill(source: Source, folder: Path) -> None:
    for path in sorted(folder.glob("images/*")):
        with Image.open(folder / "masks" / f"{path.stem}.png") as mask:
            source.add(read_photo(path).rgb, np.asarray(mask))
    if source.name == "drawn":
        source.add_sprites(_drawn_plants())
        for seed in range(DRAWN_SOILS):
            source.add(
                draw_soil(np.random.default_rng(seed), (512, 512)), np.zeros((512, 512), np.uint8)
            )
    if source.name == "seedlings":
        # Maize that has just come up is a round stub, which in a field would be a cotyledon.
        source.sprites[CROP] = [
            each
            for each in source.sprites[CROP]
            if (each.rgba[..., 3] > 127).sum() < 0.35 * each.length**2
        ]
    if source.name == "sorghum":
        # Its crop all stands on one brown soil, which must not come to mean crop.
        source.pictures = [
            Picture.of(each.rgb, np.where(each.mask == CROP, np.uint8(NO_DATA), each.mask))
            for each in source.pictures
        ]


def _drawn_plants() -> list[Sprite]:
    """Drawn plants add the slanted views and the shapes that the photos lack."""
    rng = np.random.default_rng(0)
    sprites = []
    for code, draw in [(CROP, draw_maize), (GRASS, draw_grass), (BROADLEAF, draw_broadleaf)]:
        for _ in range(DRAWN_PLANTS if code == CROP else DRAWN_PLANTS // 2):
            rgba = draw(rng, rng.uniform(40, 80), tilt=max(0.0, rng.uniform(-0.3, 1.1)))
            left, top, width, height = cv2.boundingRect(rgba[..., 3])
            window = np.s_[max(0, top - 2) : top + height + 2, max(0, left - 2) : left + width + 2]
            sprites.append(Sprite(rgba[window].copy(), code))
    return sprites
