"""Training scenes: a window of a real photo, with real plants pasted in.

In labelled photos nearly everything small or blurred is a weed, and each soil has its own plants.
A network learns those short cuts unless the scenes take them away. So crop and weeds come at
every size and sharpness on every soil, and what stays true is what an agronomist goes by: the
shape of a plant, its likeness to its neighbours, and often a row.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from weedscout.classes import CROP, WEED_CODES
from weedscout.training.pixel.camera import photograph
from weedscout.training.pixel.canvas import Canvas
from weedscout.training.pixel.discolouring import discolour
from weedscout.training.pixel.material import Picture, Source
from weedscout.training.pixel.sampling import Sampler, turn
from weedscout.training.pixel.sprites import Sprite
from weedscout.training.pixel.stems import Floats

WEED_SHARES = (0.47, 0.46, 0.07)
"""Grass, broadleaf and untyped. Grass is rare in the labels, yet it is what passes for maize."""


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
    plain: float
    """The share of scenes left as they were taken, so that real outlines stay familiar."""
    lookalikes: float = 0.0
    """The share of scenes that get more weeds of about the crop's own size."""
    discoloured: float = 0.0
    """The share of scenes in which some plants are not green."""


def photo_scene(sources: Sequence[Source], variety: Variety, side: int, rng: Sampler) -> Canvas:
    """A square scene of `side` pixels."""
    return _Draft(sources, variety, side, rng).finish()


def sprites_of(sources: Sequence[Source], code: int, rng: Sampler) -> list[Sprite]:
    """One source's plants of a class, so that those in a scene are alike; none if none has any."""
    weights = [
        (each.as_crop if code == CROP else each.as_weeds) * (code in each.sprites)
        for each in sources
    ]
    return rng.one_of(sources, weights).sprites[code] if any(weights) else []


class _Draft:
    """One scene in the making."""

    canvas: Canvas

    def __init__(
        self, sources: Sequence[Source], variety: Variety, side: int, rng: Sampler
    ) -> None:
        self.sources, self.variety, self.side, self.rng = sources, variety, side, rng

    def finish(self) -> Canvas:
        rng, variety = self.rng, self.variety
        ground = rng.one_of(self.sources, [s.as_ground * bool(s.pictures) for s in self.sources])
        picture = rng.one_of(ground.pictures)
        if rng.chance(variety.plain * ground.trusted):
            self._lay_ground(picture, rng.spread(0.75, 1.25))
            if rng.chance(variety.discoloured):
                discolour(self.canvas, rng)
            return self.canvas
        length = rng.spread(*variety.crop_lengths) if variety.crop_lengths else None
        pasting = rng.chance(variety.pasted_crop)
        # Smaller than this, and the scene would be mostly mirror images of the picture.
        least = min(1.0, 0.6 * self.side / min(picture.mask.shape))
        zoom = max(rng.spread(*variety.zoom), least)
        if length and picture.crop_length and rng.chance(0.7):
            zoom = float(np.clip(length / picture.crop_length, least, variety.zoom[1]))
            length = zoom * picture.crop_length
            pasting = pasting and rng.chance(0.4)
        self._lay_ground(picture, zoom)
        self.canvas.sun = rng.sun()
        if pasting:
            self._sow_crop(length, zoom)
        if rng.chance(variety.pasted_weeds):
            for _ in range(rng.integers(1, 4)):
                self._sow_weeds(length, zoom, (0.15, 1.7))
        if rng.chance(variety.lookalikes):
            self._sow_weeds(length, zoom, (0.5, 1.4))
        if rng.chance(variety.discoloured):
            discolour(self.canvas, rng)
        self.canvas.rgb = photograph(self.canvas.rgb, rng, variety.harshness)
        return self.canvas

    def _lay_ground(self, picture: Picture, zoom: float) -> None:
        rng, size = self.rng, np.array(picture.mask.shape[::-1])
        centre = rng.uniform(0.1, 0.9, 2) * size
        if len(picture.centres) and rng.chance(0.8):
            centre = rng.normal(rng.choice(picture.centres), self.side / 5 / zoom)
        # Away from the edge, less of the scene is a mirror image.
        margin = np.minimum(0.35 * self.side / zoom, size / 2)
        view = rng.view(zoom, 0.12 * self.variety.harshness)
        self.canvas = Canvas.showing(picture, centre.clip(margin, size - margin), view, self.side)

    def _sow_crop(self, length: float | None, zoom: float) -> None:
        rng = self.rng
        if not (sprites := sprites_of(self.sources, CROP, rng)):
            return
        look = self._look()
        if length and rng.chance(0.6):
            places = self._rows(length)
        else:
            places = rng.uniform(0, self.side, (rng.integers(1, 4), 2))
        for place in places:
            sprite = rng.sprite(sprites)
            scale = length / sprite.length if length else zoom
            scale = min(3.5, scale * rng.lognormal(0, 0.22))
            self._paste(sprite, place, scale, look, under=rng.chance(0.15))

    def _rows(self, length: float) -> Floats:
        """Places in evenly spaced rows, with gaps."""
        rng = self.rng
        along = length * rng.spread(0.4, 2.2)
        between = max(2 * length, along * rng.uniform(2.5, 6))
        steps = np.arange(-20, 21)
        places = np.stack(np.meshgrid(steps * along, steps[16:25] * between), -1).reshape(-1, 2)
        places += rng.normal(0, 1, places.shape) * (0.18 * along, 0.08 * length)
        places = places @ turn(rng.uniform(0, np.pi)) + rng.uniform(0, self.side, 2)
        seen = (np.abs(places - self.side / 2) < (self.side + length) / 2).all(axis=1)
        return places[seen & (rng.random(len(places)) < 0.88)][:40]

    def _sow_weeds(
        self, crop_length: float | None, zoom: float, sizes: tuple[float, float]
    ) -> None:
        """Weeds of one kind, whose length is within `sizes` times the crop's."""
        rng = self.rng
        if not (sprites := sprites_of(self.sources, rng.one_of(WEED_CODES, WEED_SHARES), rng)):
            return
        look = self._look()
        length = max(14, crop_length * rng.spread(*sizes)) if crop_length else None
        most = np.clip(1.2 * self.side / (length or self.side / 6), 1.5, 12)
        middle = rng.uniform(0, self.side, 2)
        patch = length * 1.2 if length and rng.chance(0.25) else None
        # Weeds that touch the crop are the ones that get lost in it.
        crop = np.argwhere(self.canvas.mask[::8, ::8] == CROP)[:, ::-1] * 8
        for _ in range(round(rng.spread(1, most))):
            sprite = rng.sprite(sprites, length)
            scale = length / sprite.length if length else zoom
            scale = min(2.5, scale * rng.lognormal(0, 0.3))
            place = rng.normal(middle, patch) if patch else rng.uniform(0, self.side, 2)
            if len(crop) and rng.chance(0.2):
                place = rng.normal(rng.choice(crop), 0.4 * scale * sprite.length)
            self._paste(sprite, place, scale, look, under=rng.chance(0.8))

    def _look(self) -> tuple[Floats, float]:
        """The tint and sharpness that plants of one kind share in a scene."""
        rng, harshness = self.rng, self.variety.harshness
        gain = rng.normal(0, (0.04, 0.02, 0.1)) + rng.normal(0, 0.16)
        detail = rng.uniform(0.35, 1) if rng.chance(0.4 * harshness) else 1.0
        return np.exp(gain * harshness), detail

    def _paste(
        self, sprite: Sprite, place: Floats, scale: float, look: tuple[Floats, float], under: bool
    ) -> None:
        view = self.rng.view(scale, 0.17 * self.variety.harshness)
        gain = look[0] * self.rng.lognormal(0, 0.06)
        self.canvas.paste(sprite, place, view, gain=gain, detail=look[1], under=under)
