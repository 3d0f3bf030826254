"""Parting a canopy whose rows have grown together, so that they can be found like open ones.

Only short slits of soil are left of the ground between them. Those are too few to line up one by
one, but they repeat evenly, and so make one sharp peak in the spectrum. Lengths are in cells.
"""

from functools import cache, lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray

from weedscout.core.tiling import Window, cut_tiles
from weedscout.rows.peaks import Floats

_BLOCK, _SEEN = 128, 256
_SLIT = np.ones((13, 13), np.uint8)
"""Wider bare ground is an alley, or has no data."""
_DENSE = 0.7
_NARROWEST_ROW, _WIDEST_ROW = 7, 48
_FEWEST_WAVES = 3.5
"""Fewer to a window are patches of a field, whose overtones are no concern."""
_REACH = 3 * _SEEN // _NARROWEST_ROW // 2 + 2
_WAVES = np.arange(-_REACH, _REACH + 1)
_OVER_OTHER_WAYS, _OVER_OTHER_SPACINGS = 12, 4
"""How far a peak stands out. Leaves are as strong in any direction, and a track at any spacing."""


def combed(cover: NDArray[np.uint16], full: int) -> NDArray[np.uint16]:
    """The cover, with a crest for each row wherever it is nearly `full` and its slits repeat."""
    parted, size = cover.copy(), (cover.shape[1], cover.shape[0])
    for core in (tile.core for tile in cut_tiles(size, _BLOCK, 0)):
        if cover[core.slices()].mean() < _DENSE / 3 * full:
            continue
        # A block at the edge sees as much as any other, by looking further inward.
        corner = np.subtract(core[:2], (_SEEN - _BLOCK) // 2)
        left, top = np.minimum(corner, np.subtract(size, _SEEN)).clip(0).tolist()
        seen = cover[top : top + _SEEN, left : left + _SEEN] / np.float32(full)
        inner = Window(core.left - left, core.top - top, core.width, core.height).slices()
        is_dense = cv2.blur(seen, (2 * len(_SLIT) + 1,) * 2) > _DENSE
        in_canopy = cv2.dilate(is_dense.view(np.uint8), _SLIT)
        if not in_canopy[inner].any():
            continue
        closed = cv2.morphologyEx(seen, cv2.MORPH_CLOSE, _SLIT)
        # The ragged edges of an alley are no slits.
        wave = _wave_in((closed - seen) * cv2.erode(closed, _SLIT) * in_canopy)
        if wave is not None:
            parted[core.slices()] = np.rint(full * seen * (1 - in_canopy * (1 + wave) / 2))[inner]
    return parted


def _wave_in(slits: NDArray[np.floating]) -> Floats | None:
    """From 1 along the slits to -1 midway between them, if they repeat evenly."""
    height, width = slits.shape
    tapered = np.zeros((_SEEN, _SEEN), np.float32)
    tapered[:height, :width] = (slits - slits.mean()) * _taper(height, width)
    # Only waves that could be rows, or half as wide, are looked at.
    low = np.ix_(_WAVES, _WAVES)
    spectrum = cv2.dft(tapered, flags=cv2.DFT_COMPLEX_OUTPUT).view(np.complex64)[..., 0][low]
    sharp = np.abs(spectrum) ** 2
    power = cv2.blur(sharp, (3, 3))
    waves, rings = _rings()
    strength = power.ravel()[rings]
    is_peak = strength > _OVER_OTHER_WAYS * np.median(strength, axis=1, keepdims=True)
    # Thin slits have strong overtones too, so the longer wave is preferred.
    peak: tuple[int, ...] = divmod(rings.ravel()[(is_peak * strength / waves).argmax()], len(power))
    if not is_peak.any():
        return None

    def times(factor: float) -> tuple[int, ...]:
        return tuple(_REACH + np.rint(np.subtract(peak, _REACH) * factor).astype(int))

    most = int(np.hypot(*np.subtract(peak, _REACH)) / _FEWEST_WAVES)
    longer = (times(1 / overtone) for overtone in range(min(6, most), 0, -1))
    peak = next(each for each in longer if _OVER_OTHER_SPACINGS * power[each] > power[peak])
    around = np.add(peak, np.indices((3, 3)).reshape(2, -1).T - 1)
    peak = tuple(around[sharp[tuple(around.T)].argmax()])
    if sharp[peak] < _OVER_OTHER_SPACINGS * max(power[times(0.5)], power[times(1.5)]):
        return None
    near = [np.arange(each - 4, each + 5) for each in peak]
    down, across = (
        np.exp(2j * np.pi / _SEEN * np.outer(np.arange(side), _WAVES[at]) - (at - at[4]) ** 2 / 4)
        for side, at in zip(slits.shape, near, strict=True)
    )
    wave = down @ spectrum[np.ix_(*near)] @ across.T
    return np.asarray(wave.real / (np.abs(wave) + 1e-12))


@lru_cache(maxsize=4)
def _taper(height: int, width: int) -> NDArray[np.float32]:
    return np.outer(np.hanning(height), np.hanning(width)).astype(np.float32)


@cache
def _rings() -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Each number of waves to a window that could be rows, and a ring of the spectrum for it."""
    waves = np.arange(_SEEN // _WIDEST_ROW, _SEEN // _NARROWEST_ROW)[:, None]
    ring = waves * np.exp(1j * np.linspace(0, np.pi, 180, endpoint=False)) + _REACH * (1 + 1j)
    return waves, (ring.imag.round() * len(_WAVES) + ring.real.round()).astype(np.intp)
