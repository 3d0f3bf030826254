"""The random choices that scenes are made with."""

import math
from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from weedscout.training.pixel.canvas import Sun
from weedscout.training.pixel.sprites import Sprite
from weedscout.training.pixel.stems import Floats

T = TypeVar("T")


class Sampler(np.random.Generator):
    """NumPy's generator, with the draws that every kind of scene needs."""

    def __init__(self, *seed: int) -> None:
        super().__init__(np.random.PCG64(seed))

    def chance(self, share: float) -> bool:
        """True in that share of the cases."""
        return self.random() < share

    def spread(self, low: float, high: float) -> float:
        """A number whose logarithm is evenly spread."""
        return low * (high / low) ** self.random()

    def one_of(self, items: Sequence[T], weights: Sequence[float] | None = None) -> T:
        """An item, drawn evenly or by weight."""
        if weights is None:
            return items[int(self.integers(len(items)))]
        marks = np.cumsum(weights)
        return items[int(np.searchsorted(marks, self.random() * marks[-1], side="right"))]

    def sprite(self, sprites: Sequence[Sprite], length: float | None = None) -> Sprite:
        """Of three sprites the nearest to a wanted length, or else the middle one.

        The smallest tend to be loose leaves, and the largest several plants in one.
        """
        drawn = [sprites[index] for index in self.integers(len(sprites), size=3)]
        if length is None:
            return sorted(drawn, key=lambda sprite: sprite.length)[1]
        wanted = max(1.5 * length, 60)
        return min(drawn, key=lambda sprite: abs(math.log(sprite.length / wanted)))

    def view(self, scale: float, tilt: float) -> Floats:
        """A turn, perhaps a mirror, and the foreshortening of a tilted camera."""
        squeeze = math.exp(self.normal(0, tilt))
        stretch = (scale * squeeze, scale / squeeze * (1 if self.chance(0.5) else -1))
        return turn(self.uniform(0, 7)) * stretch @ turn(self.uniform(0, 7))

    def sun(self) -> Sun:
        """High or low, or behind clouds."""
        dx, dy = self.normal(0, self.spread(0.06, 0.3) if self.chance(0.8) else 0.9, 2)
        return Sun(dx, dy, self.uniform(0.2, 0.92) if self.chance(0.55) else 0)


def turn(angle: float) -> Floats:
    """The matrix that turns by an angle in radians."""
    cosine, sine = math.cos(angle), math.sin(angle)
    return np.array([[cosine, -sine], [sine, cosine]])
