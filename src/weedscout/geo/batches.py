"""The plants of a placed image in batches that take little memory, as a field may hold millions.

Batches are never joined into one table, since each step on that would copy all of it.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from weedscout.core.plants import Plants

BATCH_PLANTS = 200_000
_KEPT_AS = {
    **dict.fromkeys(("id", "left", "top", "width", "height", "row"), np.int32),
    **dict.fromkeys(("x", "y", "length_cm", "radius_m", "green_share"), np.float32),
    **dict.fromkeys(("code", "species_code"), np.uint8),
    **dict.fromkeys(("longitude", "latitude", "area_cm2"), np.float64),
    **{"area_px": np.int64, "patch": np.bool_},
}
BATCH_COLUMNS = (
    *("class", "plant", "x", "y", "left", "top", "width", "height", "area_px", "row"),
    *("area_cm2", "length_cm", "radius_m", "species", "green_share"),
)
"""In a survey, all that they are made from."""


def slimmed(plants: Plants) -> Plants:
    """Just what a report needs of them, in 80 bytes a plant."""
    arrays = plants.arrays()
    slim = Plants(**{name: arrays[name].astype(kind) for name, kind in _KEPT_AS.items()})
    if not plants.has_species.any():
        return slim
    # As references, a long name takes no more room than a short one.
    names, which = np.unique(plants.likely_species, return_inverse=True)
    return replace(slim, likely_species=names.astype(object)[which])


def in_batches(plants: Plants) -> Iterator[Plants]:
    """Views of a table. An empty one is one batch."""
    starts = range(0, len(plants) or 1, BATCH_PLANTS)
    return (plants[start : start + BATCH_PLANTS] for start in starts)
