"""A training scene while it is put together: its pixels, its classes and its stems."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from weedscout.classes import NO_DATA, SOIL, Mask, Rgb
from weedscout.core.grid import resize_codes, resize_rgb, scaled_size
from weedscout.training.pixel.material import Picture
from weedscout.training.pixel.sprites import Sprite
from weedscout.training.pixel.stems import Floats, Stems

_COVERED = 80
"""A pixel is a plant's from this opacity on, of 255."""
_SEEN = 4.5
"""How far a plant's colour must stand out, in spreads of the soil's colours, given its size."""
_FAINTEST = 1.2
"""In grey levels: the spread that even the plainest soil is taken to have."""


@dataclass(frozen=True)
class Sun:
    """Shadows fall `dx` and `dy` plant lengths aside, and take `depth` of the light."""

    dx: float = 0
    dy: float = 0
    depth: float = 0


class Canvas:
    """Starts as a square of bare soil, or of a labelled picture."""

    def __init__(self, rgb: Rgb, mask: Mask | None = None, stems: Stems | None = None) -> None:
        self.rgb = rgb
        self.mask = np.zeros(rgb.shape[:2], np.uint8) if mask is None else mask
        stems = stems or Stems.unknown(self.mask.shape)
        self.sun = Sun()
        self._owners = stems.owners
        self._places, self._lengths = list(stems.places), list(stems.lengths)

    @classmethod
    def showing(cls, picture: Picture, centre: Floats, view: Floats, side: int) -> "Canvas":
        """A picture around a point, seen through a 2×2 matrix, and mirrored beyond its edges."""
        zoom = scale_of(view)
        layers: tuple[NDArray, ...] = (picture.rgb, picture.mask, picture.stems.owners)
        matrix = view
        places = (picture.stems.places - centre) @ view.T + side / 2
        if zoom < 0.75:  # warping alone would alias
            reach = 0.85 * side / zoom
            left, top = np.maximum(0, centre - reach).astype(int)
            window = np.s_[top : int(centre[1] + reach), left : int(centre[0] + reach)]
            before = picture.mask[window].shape[::-1]
            after = scaled_size(before, zoom)
            shrunk = (resize_codes(each[window], after) for each in layers[1:])
            layers = (resize_rgb(picture.rgb[window], after), *shrunk)
            centre = (centre - (left, top)) * after / before
            matrix = view * before / after
        affine, size = _affine(matrix, centre, np.full(2, side / 2)), (side, side)
        mirror, nearest = cv2.BORDER_REFLECT, cv2.INTER_NEAREST
        rgb = cv2.warpAffine(layers[0], affine, size, borderMode=mirror)
        mask = cv2.warpAffine(layers[1], affine, size, flags=nearest, borderMode=mirror)
        # The stems of the mirror images stay unknown.
        owners = np.asarray(cv2.warpAffine(layers[2], affine, size, flags=nearest), np.uint16)
        stems = Stems(owners, places, zoom * picture.stems.lengths)
        return cls(np.asarray(rgb), np.asarray(mask), stems)

    @property
    def stems(self) -> Stems:
        """The stems of all plants so far."""
        return Stems(self._owners, np.reshape(self._places, (-1, 2)), np.array(self._lengths))

    def paste(
        self,
        sprite: Sprite,
        place: Floats,
        view: Floats,
        *,
        gain: Floats,
        code: int | None = None,
        detail: float = 1,
        under: bool = False,
        more_leaves: bool = False,
    ) -> None:
        """Plant a sprite with its stem at `place`, seen through the 2×2 matrix `view`.

        `gain` tints it, `code` gives it another class, and `detail` under 1 blurs it. With `under`,
        plants that are already there stay on top. With `more_leaves`, it becomes part of the plant
        that was pasted last.
        """
        scale, size = scale_of(view), np.array(sprite.rgba.shape[1::-1])
        length, anchor = scale * sprite.length, size / 2 if sprite.stem is None else sprite.stem
        owner = 0
        if sprite.stem is not None:
            if not more_leaves:
                self._places.append(place)
                self._lengths.append(length)
            owner = len(self._places)

        fall = np.array([self.sun.dx, self.sun.dy]) * length
        middle = place + view @ (size / 2 - anchor)
        reach = np.abs(view) @ size / 2 + np.abs(fall) + 2
        left, top = np.maximum(0, middle - reach).astype(int).tolist()
        right, bottom = np.minimum(len(self.mask), middle + reach).astype(int).tolist()
        if right - left < 2 or bottom - top < 2:
            return
        window, there = np.s_[top:bottom, left:right], (right - left, bottom - top)
        level = np.log(scale * detail) / np.log(0.7) + 0.3
        rgba = sprite.levels[min(max(0, int(level)), len(sprite.levels) - 1)]
        shrunk = rgba.shape[1::-1] / size
        affine = _affine(view / shrunk, anchor * shrunk, place - (left, top))
        placed = cv2.warpAffine(rgba, affine, there)
        if under:
            placed[(self.mask[window] != SOIL) & (self.mask[window] != NO_DATA)] = 0
        opacity = np.ascontiguousarray(placed[..., 3])
        self._cover(window, cv2.transform(placed, np.eye(3, 4) * gain[:, None]), opacity, fall)
        covered = opacity > _COVERED
        self.mask[window][covered] = sprite.code if code is None else code
        self._owners[window][covered] = owner

    def strew(self, litter: NDArray[np.uint8]) -> None:
        """Lay dead matter over all that is there: RGBA with colour multiplied by opacity."""
        opacity = np.ascontiguousarray(litter[..., 3])
        self._cover(np.s_[:, :], cv2.cvtColor(litter, cv2.COLOR_RGBA2RGB), opacity, None)
        hidden = opacity > 255 - _COVERED
        self.mask[hidden], self._owners[hidden] = SOIL, 0

    def doubt_the_unseen(self) -> None:
        """Unlabel plants whose colour is lost among the soil's: they would teach guessing."""
        plant = (self.mask != SOIL) & (self.mask != NO_DATA)
        colours = cv2.GaussianBlur(self.rgb.astype(np.float32), (0, 0), 0.7)
        soil = colours[::3, ::3][self.mask[::3, ::3] == SOIL]
        if len(soil) < 2 or not plant.any():
            return
        count, regions = cv2.connectedComponents(plant.view(np.uint8))
        area = np.bincount(regions[plant], minlength=count) + 1e-9
        sums = [np.bincount(regions[plant], each, count) for each in colours[plant].T]
        lead = np.array(sums) / area - soil.mean(axis=0)[:, None]
        spreads = np.cov(soil.T) + _FAINTEST**2 * np.eye(3)
        distance = np.sqrt((lead * np.linalg.solve(spreads, lead)).sum(axis=0))
        unseen = (distance * area**0.25 < _SEEN)[regions] & plant
        self.mask[unseen], self._owners[unseen] = NO_DATA, 0

    def _cover(
        self, window: tuple[slice, slice], colour: NDArray, opacity: NDArray, fall: Floats | None
    ) -> None:
        light = 255 - opacity
        if fall is not None and self.sun.depth:
            # Under a low sun, leaves at several heights draw the shadow out.
            heights = (1, 0.75, 0.5, 0.25) if np.hypot(self.sun.dx, self.sun.dy) > 0.5 else (1,)
            moves = (np.column_stack([np.eye(2), fall * each]) for each in heights)
            shadow = np.max([cv2.warpAffine(opacity, m, opacity.shape[::-1]) for m in moves], 0)
            lit = 255 - cv2.convertScaleAbs(shadow, alpha=self.sun.depth)
            light = cv2.multiply(light, lit, scale=1 / 255)
        ground = cv2.multiply(self.rgb[window], cv2.merge([light] * 3), scale=1 / 255)
        self.rgb[window] = cv2.add(colour, ground)


def scale_of(view: Floats) -> float:
    """How much a 2×2 matrix enlarges."""
    return float(np.sqrt(abs(view[0, 0] * view[1, 1] - view[0, 1] * view[1, 0])))


def _affine(view: Floats, source: Floats, target: Floats) -> Floats:
    """For OpenCV, which counts from a pixel's centre where we count from its corner."""
    return np.column_stack([view, target - 0.5 - view @ (source - 0.5)])
