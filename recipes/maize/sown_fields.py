"""Scenes of whole maize fields at true scale, as a drone sees them.

The labelled photos show a few large plants each. Here their cut-outs are sown on bare soil at a
planter's spacings, so that the network also meets maize that only its row gives away.
"""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from recipes.maize.clutter import scatter_clutter, scatter_stubble
from recipes.maize.hard_light import enlarged, streak_leaves
from recipes.maize.supplies import Supplies
from weedscout.classes import BROADLEAF, CROP, GRASS, WEED_CODES, Rgb
from weedscout.synthetic.species import random_green
from weedscout.training.pixel.camera import photograph
from weedscout.training.pixel.canvas import Canvas
from weedscout.training.pixel.discolouring import discolour
from weedscout.training.pixel.sampling import Sampler, turn
from weedscout.training.pixel.scenes import WEED_SHARES, sprites_of
from weedscout.training.pixel.sprites import Sprite
from weedscout.training.pixel.stems import Floats

MM_PER_PX = (1.3, 12)
"""Finer imagery, down to 0.3 mm, is left to the scenes that are made from photos."""
MAIZE_MM = (50, 750)
"""From leaf tip to leaf tip: from emergence until the rows close."""
WEED_MM = (25, 300)
SHORTEST_PX = 7
SMALLEST_PX2 = 16
SHAPELESS_PX = 24
GRASSY_PX = 90
LEAST_DETAIL = 0.36
MOST_WEEDS = 45
DISCOLOURED = 0.45
SEEDLING_PX = (8, 20)
_SOILS = np.array([(62, 54, 50), (150, 100, 72), (175, 155, 120), (120, 116, 114), (200, 195, 185)])


def sown_field(
    supplies: Supplies, side: int, rng: Sampler, *, weedy: bool = False, stubble: bool = False
) -> Canvas:
    """A square scene of `side` pixels. A `weedy` one has dozens of small weeds more."""
    return _Field(supplies, side, rng).finish(weedy, stubble)


def _polished(rgb: Rgb, rng: Sampler) -> Rgb:
    """A small sensor has less detail than pixels, and its software smooths and sharpens that."""
    blur, amount = rng.uniform(0.6, 1.3), rng.uniform(0.5, 2)
    soft, softer = (cv2.GaussianBlur(rgb, (0, 0), each) for each in (blur, 2 * blur))
    return np.asarray(cv2.addWeighted(soft, 1 + amount, softer, -amount, 0))


def _recoloured(soil: Rgb, rng: Sampler) -> Rgb:
    """The same clods as black, red, yellow, grey or chalky soil."""
    colour = rng.dirichlet(np.full(len(_SOILS), 0.4)) @ _SOILS
    return np.asarray(cv2.transform(soil, np.diag(colour / cv2.mean(soil)[:3])))


class _Field:
    """One scene in the making."""

    def __init__(self, supplies: Supplies, side: int, rng: Sampler) -> None:
        self.supplies, self.side, self.rng = supplies, side, rng
        self.mm_per_px = rng.spread(*MM_PER_PX)
        self.detail = 1.0
        if rng.chance(0.4):
            self.detail = rng.spread(max(LEAST_DETAIL, self.mm_per_px / MM_PER_PX[1]), 1)
        self.shortest_px = SHORTEST_PX / self.detail
        soil = rng.one_of(rng.one_of(supplies.soils))
        soil = self._spread_out(soil, rng.spread(0.55, 1.3))
        self.canvas = Canvas(_recoloured(soil, rng) if rng.chance(0.4) else soil)
        self.canvas.sun = rng.sun()
        # Leaves are about as bright as the soil in some light, and far darker or paler in other.
        self.green = random_green(rng) * rng.spread(0.62, 1.15)
        self.green += (self.green.mean() - self.green) * rng.uniform(-0.3, 0.3)

    def finish(self, weedy: bool, stubble: bool) -> Canvas:
        rng, canvas, residues = self.rng, self.canvas, self.supplies.residues
        self.row_angle, self.row_origin = rng.uniform(0, np.pi), rng.uniform(0.1, 0.9, 2)
        self.between = (750 if rng.chance(0.6) else rng.uniform(400, 950)) / self.mm_per_px
        straw_zoom = np.clip(rng.spread(1.5, 6) / self.mm_per_px, 0.55, 1.8)
        if littered := rng.chance(0.6):
            canvas.strew(self._spread_out(rng.one_of(residues), straw_zoom))
        if rng.chance(0.4):
            self._draw_furrows()
        if rng.chance(0.35):
            scatter_clutter(canvas, rng)
        if stubble:
            scatter_stubble(canvas, rng)
        if self.supplies.decoys and rng.chance(0.5):
            self._scatter_decoys()
        for _ in range(rng.one_of((0, 1, 2, 3), (0.2, 0.3, 0.3, 0.2))):
            self._sow_weeds()
        for _ in range(3 * weedy):
            self._scatter_weeds()
        if rng.chance(0.88):
            self._sow_maize()
        if rng.chance(DISCOLOURED):
            discolour(canvas, rng)
        if rng.chance(0.3):
            streak_leaves(canvas, rng)
        if littered and rng.chance(0.35):
            canvas.strew(self._spread_out(rng.one_of(residues[: len(residues) // 3]), straw_zoom))
        if self.detail < 1:
            canvas.rgb = enlarged(canvas.rgb, self.detail, rng)
        elif self.mm_per_px > 3.5 and rng.chance(0.4):
            canvas.rgb = _polished(canvas.rgb, rng)
        canvas.rgb = photograph(canvas.rgb, rng, 1.1, most_blur=1.1)
        canvas.doubt_the_unseen()
        return canvas

    def _spread_out(self, picture: NDArray[np.uint8], zoom: float) -> NDArray[np.uint8]:
        view = self.rng.view(zoom, 0.08)
        middle = self.rng.uniform(0.3, 0.7, 2) * picture.shape[1::-1]
        matrix = np.column_stack([view, self.side / 2 - view @ middle])
        size = (self.side, self.side)
        return np.asarray(cv2.warpAffine(picture, matrix, size, borderMode=cv2.BORDER_REFLECT))

    def _draw_furrows(self) -> None:
        """Planters and wheels leave darker or paler bands along the rows."""
        rng, steps = self.rng, np.arange(self.side, dtype=np.float32)
        normal = turn(self.row_angle)[1]
        x, y = (steps - self.row_origin[:, None] * self.side) * normal[:, None]
        phase = (x + y[:, None]) / self.between + (0 if rng.chance(0.6) else rng.random())
        band = np.exp(-(((phase - phase.round()) / rng.spread(0.03, 0.2)) ** 2), dtype=np.float32)
        light = 1 + rng.uniform(-0.55, 0.2) * band
        self.canvas.rgb[:] = cv2.multiply(self.canvas.rgb, cv2.merge([light] * 3), dtype=cv2.CV_8U)

    def _scatter_decoys(self) -> None:
        rng, ground = self.rng, cv2.mean(self.canvas.rgb)[:3]
        for place in rng.uniform(0, self.side, (6, 2)):
            decoy = rng.one_of(self.supplies.decoys)
            gain = (ground / (decoy.colour + 1)) ** 0.7
            self.canvas.paste(decoy, place, rng.view(rng.spread(0.5, 1.3), 0.1), gain=gain)

    def _sow_maize(self) -> None:
        rng = self.rng
        least = max(MAIZE_MM[0], 1.2 * self.shortest_px * self.mm_per_px)
        length_mm = rng.spread(least, MAIZE_MM[1] if rng.chance(0.45) else 240)
        length = length_mm / self.mm_per_px
        # So small, real maize is a blob as often as a star, and only its row tells what it is.
        shape = BROADLEAF if length * self.detail < SHAPELESS_PX and rng.chance(0.35) else CROP
        sprites = self._whole(sprites_of(self.supplies.sources, shape, rng))
        older = length_mm > rng.uniform(300, 550)
        if older and rng.chance(0.55):
            sprites, older = self.supplies.tall_maize, False
        green, uneven = self._tint(0.6), rng.uniform(0.1, 0.3)
        grassy = self._grassy_share(length)
        grasses = self._whole(sprites_of(self.supplies.sources, GRASS, rng)) if grassy else []
        for place in rng.permutation(self._seed_places(length)):
            shapes = grasses if grassy and rng.chance(grassy) else sprites
            size = length * rng.lognormal(0, uneven) * (0.55 if rng.chance(0.05) else 1)
            self._plant(rng.sprite(shapes, length), place, size, green, CROP)
            if older:  # two young plants on one stem
                self._plant(rng.sprite(sprites, length), place, 0.8 * size, green, CROP, True)

    def _grassy_share(self, length: float) -> float:
        """Of the maize, to be shaped like a grass: its place, size and colour must then tell."""
        if length < GRASSY_PX and self.rng.chance(0.3):
            return self.rng.uniform(0.05, 0.7) * (1 - length / GRASSY_PX)
        return 0

    def _seed_places(self, length: float) -> Floats:
        rng = self.rng
        along = rng.spread(115, 290) / self.mm_per_px
        reach = self.side * 1.3 + length
        rows = np.arange(-(reach // self.between), reach // self.between + 1) * self.between
        steps = np.arange(-reach, reach, along)
        down = steps + rng.uniform(0, along, (len(rows), 1))
        down += rng.normal(0, rng.uniform(0.06, 0.3) * along, down.shape)
        aside = rows[:, None] + rng.normal(0, rng.uniform(5, 22) / self.mm_per_px, down.shape)
        places = np.column_stack([down.ravel(), aside.ravel()]) @ turn(self.row_angle)
        places += self.row_origin * self.side
        seen = (np.abs(places - self.side / 2) < self.side / 2 + 0.4 * length).all(axis=1)
        return places[seen & (rng.random(len(places)) > rng.spread(0.03, 0.4))]

    def _sow_weeds(self) -> None:
        """Weeds of one kind: scattered, or in a patch that may have closed into a mat."""
        rng = self.rng
        code = rng.one_of(WEED_CODES, WEED_SHARES)
        sprites = sprites_of(self.supplies.sources, code, rng)
        least = max(WEED_MM[0] / self.mm_per_px, self.shortest_px)
        length = rng.spread(least, WEED_MM[1] / self.mm_per_px)
        if rng.chance(0.25):  # near the size from which weeds are promised
            length = max(self.shortest_px, rng.spread(*SEEDLING_PX))
        count = round(rng.spread(1, np.clip(1.8 * self.side / length, 2, MOST_WEEDS)))
        places = rng.uniform(0, self.side, (count, 2))
        if rng.chance(0.25):
            places = rng.normal(places[0], length * rng.spread(0.6, 3), places.shape)
        green = self._tint(1)
        for place in places:
            size = max(self.shortest_px, length * rng.lognormal(0, 0.35))
            self._plant(rng.sprite(sprites, size), place, size, green, code)

    def _scatter_weeds(self) -> None:
        rng = self.rng
        code = rng.one_of(WEED_CODES, WEED_SHARES)
        sprites, green = sprites_of(self.supplies.sources, code, rng), self._tint(1)
        for place in rng.uniform(0, self.side, (rng.integers(6, 16), 2)):
            size = max(self.shortest_px, rng.spread(10, 45))
            self._plant(rng.sprite(sprites, size), place, size, green, code)

    @staticmethod
    def _whole(sprites: Sequence[Sprite]) -> Sequence[Sprite]:
        return [each for each in sprites if each.stem is not None] or sprites

    def _tint(self, spread: float) -> Floats:
        rng = self.rng
        return self.green * np.exp(
            spread * (rng.normal(0, (0.07, 0.02, 0.13)) + rng.normal(0, 0.15))
        )

    def _plant(
        self,
        sprite: Sprite,
        place: Floats,
        size: float,
        green: Floats,
        code: int,
        more_leaves: bool = False,
    ) -> None:
        view = self.rng.view(
            min(3, max(size / sprite.length, (SMALLEST_PX2 / sprite.area) ** 0.5)), 0.14
        )
        gain = (green / (sprite.colour + 1)) ** 0.8 * self.rng.lognormal(0, 0.07)
        self.canvas.paste(sprite, place, view, gain=gain, code=code, more_leaves=more_leaves)
