"""From a photo to its plants, by a pixel network and the steps of its model file."""

import cv2
import numpy as np
import scipy
from numpy.typing import NDArray

from weedscout.classes import Rgb
from weedscout.core.grid import resize_rgb
from weedscout.core.observation import Appearance, Observation
from weedscout.core.photo import Photo, soil_in_gaps
from weedscout.segment.lesson import traits_of
from weedscout.segment.maps import Maps, run_network
from weedscout.segment.pieces import find_parts, keep_pieces, lengths_of, sift, sum_along
from weedscout.segment.runtime import Network
from weedscout.segment.second_look import far_share, is_soft, kind_from_afar, mend_close_ups
from weedscout.segment.stems import tie_to_stems
from weedscout.segment.steps import Steps

_LOGIT_RANGE = 15
"""Beyond this, a probability in single precision is 1."""


def find_instances(
    network: Network, photo: Photo, grid: tuple[int, int], steps: Steps, classes: tuple[str, ...]
) -> Observation:
    """The plants on a working `grid` over the photo, with the probabilities of some `classes`."""
    rgb, maps = _read(network, photo, grid)
    if steps.close_ups:
        maps = mend_close_ups(network, rgb, maps, steps.close_ups)
    pieces, stems = find_parts(maps), None
    if steps.stems and maps.stems is not None:
        pieces, stems = tie_to_stems(pieces, maps.stems, steps.stems)
    faint = np.zeros(pieces.label.max(initial=0), bool)
    if steps.specks:
        kept, faint = sift(pieces, maps, steps.specks)
        pieces, stems = keep_pieces(pieces, kept), None if stems is None else stems[kept]

    logits = pieces.means(sum_along(pieces, maps.kind))
    if steps.second_look and is_soft(rgb, steps.second_look):
        far = pieces.means(sum_along(pieces, kind_from_afar(network, rgb, maps)))
        logits += far_share(pieces, lengths_of(pieces), steps.second_look)[:, None] * (far - logits)
    appearance = Appearance.blank(len(faint))
    appearance.is_faint[:] = faint
    if steps.lessons and len(faint):
        traits = traits_of(rgb, maps, pieces)
        appearance.lesson_logits[:] = sum(each.shift(traits) for each in steps.lessons)
    return Observation(photo, pieces, grid, _probabilities(logits, classes), stems, appearance)


def _read(network: Network, photo: Photo, grid: tuple[int, int]) -> tuple[Rgb, Maps]:
    """The photo on the working grid, and the network's maps of it."""
    rgb = resize_rgb(photo.rgb, grid)
    if photo.valid is None:
        return rgb, run_network(network, rgb)
    is_data = photo.valid
    if photo.decoded != grid:
        is_data = cv2.resize(is_data * np.uint8(255), grid, interpolation=cv2.INTER_AREA) == 255
    rgb = soil_in_gaps(rgb, is_data)
    maps = run_network(network, rgb)
    maps.plant[:] &= is_data
    return rgb, maps


def _probabilities(logits: NDArray[np.float64], classes: tuple[str, ...]) -> NDArray[np.float32]:
    crop, grass = scipy.special.expit(logits.clip(-_LOGIT_RANGE, _LOGIT_RANGE)).T
    crop = crop * ("crop" in classes)
    types = np.array([name in classes for name in ("grass", "broadleaf", "weed")])
    if types[0] and types[1]:
        types = np.column_stack([grass, 1 - grass, np.zeros(len(grass))])
    return np.column_stack([crop, (1 - crop)[:, None] * types]).astype(np.float32)
