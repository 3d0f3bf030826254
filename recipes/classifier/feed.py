"""Batches of altered cut-outs, in which neither size, soil nor light tells the class."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from recipes.classifier.shoots import SHOOTS
from recipes.classifier.specimens import Specimens
from recipes.classifier.views import at_the_edge, from_afar, moved, on_ground, relit
from weedscout.classes import BROADLEAF, CROP, GRASS, Rgb
from weedscout.classify.cutouts import Cutouts
from weedscout.training.pixel.sampling import Sampler

FRAMES_PX = np.geomspace(18, 170, 14)
"""Every class is shown at each of these sizes equally often."""
SHARES = {CROP: 0.28, GRASS: 0.27, BROADLEAF: 0.3}
"""The rest are plants without one of these classes."""
DRAWN = 0.2
OF_SHOOTS = {CROP: 0.25, GRASS: 0.4, BROADLEAF: 0.05}
"""Their share of each class, in frames from `LEAST_SHOOT_PX`."""
LEAST_SHOOT_PX = 45
OTHER_SOIL = 0.5
RELIGHTING = 0.7


class Feed:
    """Draws from the `seen` specimens. A batch depends on nothing but its number."""

    def __init__(
        self, specimens: Specimens, seen: NDArray[np.bool_], grounds: Sequence[Rgb]
    ) -> None:
        self.specimens, self.grounds = specimens, grounds
        self.chances = [np.cumsum(_chances(specimens, seen, frame)) for frame in FRAMES_PX]

    def batch(self, number: int, size: int, side: int) -> tuple[Cutouts, NDArray[np.intp]]:
        """Cut-outs, and the row of each among the specimens."""
        rng, rows = Sampler(3, number), np.empty(size, np.intp)
        cutouts = np.empty((size, side, side, 4), np.uint8)
        for index, cutout in enumerate(cutouts):
            level = rng.integers(len(FRAMES_PX))
            marks = self.chances[level]
            rows[index] = row = np.searchsorted(marks, rng.random() * marks[-1], side="right")
            rgb, mask = moved(self.specimens.cutouts[row], side, rng)
            if rng.chance(OTHER_SOIL) and self.specimens.source[row] != SHOOTS:
                rgb = on_ground(rgb, mask, rng.one_of(self.grounds), rng, rng.uniform(0.4, 1))
            rgb = relit(rgb, mask, rng, RELIGHTING)
            frame_px = FRAMES_PX[level] * rng.uniform(0.9, 1.1)
            # What is small already would be blurred twice.
            if self.specimens.frame_px[row] > 1.3 * frame_px or rng.chance(0.3):
                rgb, mask = from_afar(rgb, mask, frame_px, rng)
            cutout[..., :3], cutout[..., 3] = rgb, mask
            if rng.chance(0.2):
                at_the_edge(cutout, rng)
        return cutouts, rows


def _chances(specimens: Specimens, seen: NDArray[np.bool_], frame_px: float) -> NDArray[np.float64]:
    """For a plant to be shown at one size. A source counts by the root of its number of plants."""
    shrinking = specimens.frame_px / min(frame_px, 110)
    own = np.where(seen & (shrinking > 0.85), shrinking**-0.5, 0)
    _, source = np.unique(specimens.source, return_inverse=True)
    groups = [(specimens.code == code, share, OF_SHOOTS[code]) for code, share in SHARES.items()]
    groups.append((~np.isin(specimens.code, list(SHARES)), 1 - sum(SHARES.values()), 0))
    chances = np.zeros(len(specimens))
    for member, share, of_shoots in groups:
        drawn, shoots = (own * (member & (specimens.source == each)) for each in ("drawn", SHOOTS))
        real = own * member - drawn - shoots
        real /= np.sqrt(np.bincount(source, real) + 5)[source]
        mixed = real / real.sum() * (1 - DRAWN) + drawn / (drawn.sum() + 1e-9) * DRAWN
        if frame_px >= LEAST_SHOOT_PX and shoots.any():
            mixed = mixed * (1 - of_shoots) + shoots / shoots.sum() * of_shoots
        chances += share * mixed / mixed.sum()
    return chances
