"""Training scenes: a window of a real photo, with real plants pasted in.

In labelled photos nearly everything small or blurred is a weed, and each soil has its own plants.
A network learns those short cuts unless the scenes take them away. So crop and weeds come at
every size and sharpness on every soil, and what stays true is what an agronomist goes by: the
shape of a plant, its likeness to its neighbours, and often a row.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from weedscout.classes import CROP, WEED_CODES, Mask, Rgb
from weedscout.grid import resize_codes, resize_rgb, scaled_size
from weedscout.training.pixel.material import Picture, Source
from weedscout.training.pixel.sprites import Sprite, paste

# Grass, broadleaf and untyped. Grass is rare in the labels, yet it is what passes for maize.
WEED_SHARES = (0.48, 0.28, 0.24)


@dataclass(frozen=True)
class Variety:
    """How far scenes stray from the photos that they are made of."""

    zoom: tuple[float, float]
    """The range of scales for the photo."""
    crop_lengths: tuple[float, float] | None
    """The range of crop sizes in pixels; None keeps plants near the size that they had."""
    pasted_crop: float
    pasted_weeds: float
    """The shares of scenes that get pasted plants."""
    harshness: float
    """From 0 to 1: how much view, light and sharpness change."""
    plain: float = 0.2
    """The share of scenes left as they were taken, so that real outlines stay familiar."""
    lookalikes: float = 0.0
    """The share of scenes that get more weeds of about the crop's own size."""


ANY_FIELD = Variety(
    (0.45, 2.2),
    (30, 420),
    pasted_crop=0.55,
    pasted_weeds=0.7,
    harshness=0.85,
    plain=0.22,
    lookalikes=0.45,
)
OWN_FIELD = Variety((0.7, 1.4), None, pasted_crop=0.4, pasted_weeds=0.5, harshness=0.3, plain=0.45)


class SceneMixer:
    """Scene n is the same for the same seed, whichever process makes it."""

    def __init__(self, sources: Sequence[Source], variety: Variety, side: int, seed: int) -> None:
        self.sources = sources
        self.variety = variety
        self.side = side
        self.seed = seed

    def __getitem__(self, number: int) -> tuple[Rgb, Mask]:
        return _Draft(self, np.random.default_rng([self.seed, number])).finish()


class _Draft:
    """One scene in the making."""

    rgb: Rgb
    mask: Mask

    def __init__(self, mixer: SceneMixer, rng: np.random.Generator) -> None:
        self.rng = rng
        self.sources, self.variety, self.side = mixer.sources, mixer.variety, mixer.side
        self.harshness = self.variety.harshness
        sun = rng.normal(0, 0.1, 2)
        self.sun = (sun[0], sun[1], rng.uniform(0.15, 0.7) if self._chance(0.55) else 0.0)

    def finish(self) -> tuple[Rgb, Mask]:
        ground = self._source([each.as_ground * bool(each.pictures) for each in self.sources])
        assert ground is not None
        picture = ground.pictures[self.rng.integers(len(ground.pictures))]
        if self._chance(self.variety.plain * ground.trusted):
            self._lay_ground(picture, self._spread(0.75, 1.25))
            return self.rgb, self.mask
        length = self._crop_length()
        zoom = self._spread(*self.variety.zoom)
        pasting = self._chance(self.variety.pasted_crop)
        # Smaller than this, and the scene would be mostly mirror images of the picture.
        least = min(1.0, 0.42 * self.side / min(picture.mask.shape))
        zoom = max(zoom, least)
        if length and picture.crop_length and self._chance(0.7):
            zoom = float(np.clip(length / picture.crop_length, least, 2.5))
            length = zoom * picture.crop_length
            pasting = pasting and self._chance(0.6)
        self._lay_ground(picture, zoom)
        if pasting:
            self._sow_crop(length, zoom)
        if self._chance(self.variety.pasted_weeds):
            for _ in range(self.rng.integers(1, 5)):
                self._sow_weeds(length, zoom, (0.15, 1.7))
        if self._chance(self.variety.lookalikes):
            for _ in range(2):
                self._sow_weeds(length, zoom, (0.5, 1.4))
        return self._photograph(), self.mask

    def _chance(self, share: float) -> bool:
        return bool(self.rng.random() < share)

    def _spread(self, low: float, high: float) -> float:
        return float(np.exp(self.rng.uniform(np.log(low), np.log(high))))

    def _source(self, weights: list[float]) -> Source | None:
        if not any(weights):
            return None
        return self.sources[self.rng.choice(len(weights), p=np.divide(weights, sum(weights)))]

    def _crop_length(self) -> float | None:
        lengths = self.variety.crop_lengths
        if lengths is None:
            return None
        # Small plants are the hard ones.
        return self._spread(lengths[0], lengths[1] if self._chance(0.55) else 4 * lengths[0])

    def _view(self, scale: float, tilt: float) -> NDArray[np.float64]:
        """A turn, perhaps a mirror, and the foreshortening of a tilted camera."""
        squeeze = np.exp(self.rng.normal(0, tilt * self.harshness))
        stretch = np.diag([squeeze, self.rng.choice([-1, 1]) / squeeze])
        first, second = (_turn(angle) for angle in self.rng.uniform(0, 2 * np.pi, 2))
        return scale * first @ stretch @ second

    def _lay_ground(self, picture: Picture, zoom: float) -> None:
        rgb, mask = picture.rgb, picture.mask
        size = np.array(mask.shape[::-1])
        centre = self.rng.uniform(0.1, 0.9, 2) * size
        if len(picture.centres) and self._chance(0.7):
            centre = self.rng.choice(picture.centres) + self.rng.normal(0, self.side / 5 / zoom, 2)
            centre = np.clip(centre, 0, size - 1)
        if zoom < 0.75:
            reach = self.side / zoom
            left, top = np.maximum(0, centre - reach).astype(int)
            window = np.s_[top : int(centre[1] + reach), left : int(centre[0] + reach)]
            before = mask[window].shape[::-1]
            after = scaled_size(before, zoom)
            rgb, mask = resize_rgb(rgb[window], after), resize_codes(mask[window], after)
            centre, zoom = (centre - (left, top)) * zoom, 1.0
        shape = self._view(zoom, 0.12)
        matrix = np.column_stack([shape, self.side / 2 - shape @ centre])
        side, mirror = (self.side, self.side), cv2.BORDER_REFLECT
        self.rgb = np.asarray(cv2.warpAffine(rgb, matrix, side, borderMode=mirror))
        self.mask = np.asarray(
            cv2.warpAffine(mask, matrix, side, flags=cv2.INTER_NEAREST, borderMode=mirror)
        )

    def _sow_crop(self, length: float | None, zoom: float) -> None:
        source = self._source([each.as_crop * (CROP in each.sprites) for each in self.sources])
        if source is None:
            return
        gain, detail = self._look()
        if length and self._chance(0.6):
            places = self._rows(length)
        else:
            places = self.rng.uniform(0, self.side, (self.rng.integers(1, 5), 2))
        for place in places:
            sprite = self._pick(source.sprites[CROP])
            scale = length / sprite.length if length else zoom
            scale = min(3.5, scale * np.exp(self.rng.normal(0, 0.22)))
            self._paste(sprite, place, scale, gain, detail, under=self._chance(0.15))

    def _rows(self, length: float) -> NDArray[np.float64]:
        """Places in evenly spaced rows, with gaps."""
        along = length * self._spread(0.35, 2.2)
        between = max(2 * length, along * self.rng.uniform(2.5, 6))
        steps = np.arange(-20, 21)
        places = np.stack(np.meshgrid(steps * along, steps[16:25] * between), -1).reshape(-1, 2)
        places += self.rng.normal(0, 1, places.shape) * (0.18 * along, 0.08 * length)
        places = places @ _turn(self.rng.uniform(0, np.pi)) + self.rng.uniform(0, self.side, 2)
        seen = (np.abs(places - self.side / 2) < (self.side + length) / 2).all(axis=1)
        return places[seen & (self.rng.random(len(places)) < 0.88)][:40]

    def _sow_weeds(
        self, crop_length: float | None, zoom: float, sizes: tuple[float, float]
    ) -> None:
        """Weeds of one kind, whose length is within `sizes` times the crop's."""
        code = int(self.rng.choice(WEED_CODES, p=WEED_SHARES))
        source = self._source([each.as_weeds * (code in each.sprites) for each in self.sources])
        if source is None:
            return
        gain, detail = self._look()
        length = max(14, crop_length * self._spread(*sizes)) if crop_length else None
        most = np.clip(1.2 * self.side / (length or self.side / 6), 1.5, 16)
        middle = self.rng.uniform(0, self.side, 2)
        patch = length * 1.2 if length and self._chance(0.25) else None
        # Weeds that touch the crop are the ones that get lost in it.
        crop = np.argwhere(self.mask[::8, ::8] == CROP)[:, ::-1] * 8
        for _ in range(round(self._spread(1, most))):
            sprite = self._pick(source.sprites[code], length)
            scale = length / sprite.length if length else zoom
            scale = min(2.5, scale * np.exp(self.rng.normal(0, 0.3)))
            place = self.rng.normal(middle, patch) if patch else self.rng.uniform(0, self.side, 2)
            if len(crop) and self._chance(0.25):
                place = self.rng.normal(self.rng.choice(crop), 0.4 * scale * sprite.length)
            self._paste(sprite, place, scale, gain, detail, under=self._chance(0.8))

    def _pick(self, sprites: list[Sprite], length: float | None = None) -> Sprite:
        """Of three sprites the nearest to a wanted length, or else the middle one.

        The smallest tend to be loose leaves, and the largest several plants in one.
        """
        drawn = [sprites[index] for index in self.rng.integers(len(sprites), size=3)]
        if length is None:
            return sorted(drawn, key=lambda sprite: sprite.length)[1]
        return min(drawn, key=lambda sprite: abs(np.log(sprite.length / length / 1.5)))

    def _look(self) -> tuple[NDArray[np.float64], float]:
        """The tint and sharpness that plants of one kind share in a scene."""
        gain = self.rng.normal(0, 1, 3) * (0.04, 0.02, 0.1) + self.rng.normal(0, 0.16)
        detail = self.rng.uniform(0.35, 1) if self._chance(0.5 * self.harshness) else 1.0
        return np.exp(gain * self.harshness), detail

    def _paste(
        self,
        sprite: Sprite,
        place: NDArray[np.float64],
        scale: float,
        gain: NDArray[np.float64],
        detail: float,
        *,
        under: bool,
    ) -> None:
        length = scale * sprite.length
        paste(
            self.rgb,
            self.mask,
            sprite,
            place,
            self._view(scale, 0.17),
            gain=gain * np.exp(self.rng.normal(0, 0.06)),
            detail=detail,
            shadow=(self.sun[0] * length, self.sun[1] * length, self.sun[2]),
            under=under,
        )

    def _photograph(self) -> Rgb:
        """What lenses, motion, sharpening and compression do to a scene."""
        rgb = self.rgb
        if self._chance(0.25 * self.harshness):
            rgb = np.asarray(cv2.GaussianBlur(rgb, (0, 0), self.rng.uniform(0.5, 1.6)))
        elif self._chance(0.15 * self.harshness):
            streak = np.zeros((7, 7), np.float32)
            dx, dy = self.rng.integers(-3, 4, 2).tolist()
            cv2.line(streak, (3 - dx, 3 - dy), (3 + dx, 3 + dy), 1.0)
            rgb = np.asarray(cv2.filter2D(rgb, -1, streak / streak.sum()))
        elif self._chance(0.45):
            amount = self.rng.uniform(0.3, 1.5)
            soft = cv2.GaussianBlur(rgb, (5, 5), 1.0)
            rgb = np.asarray(cv2.addWeighted(rgb, 1 + amount, soft, -amount, 0))
        if self._chance(0.6 * self.harshness):
            quality = [cv2.IMWRITE_JPEG_QUALITY, int(self.rng.integers(30, 95))]
            packed = cv2.imencode(".jpg", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), quality)[1]
            rgb = np.asarray(cv2.imdecode(packed, cv2.IMREAD_COLOR_RGB))
        return rgb


def _turn(angle: float) -> NDArray[np.float64]:
    return np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
