"""Deciding which plants are the crop, from the model, the rows and what the user says was sown."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from weedscout.errors import WeedscoutError, require_between
from weedscout.plants import DEFAULT_SENSITIVITY, Plants
from weedscout.runs import Runs
from weedscout.stand.canopy import in_canopy
from weedscout.stand.find import CLEAR, USABLE
from weedscout.stand.lines import NO_LINES, RowLines, Size
from weedscout.stand.looks import chance_of_crop
from weedscout.stand.position import Position, position_of
from weedscout.stand.tufts import Floats

Crop = Literal["maize", "rows", "none"]
_Chosen = NDArray[np.bool_]

_WAYS_ON = "give --crop rows for another crop in rows or --crop none for a fallow, or train a model"
TAKEN_FOR_CROP = (
    "the plants in its rows do not look like maize, and were taken as the crop; "
    "give --crop none if they are to be sprayed"
)
ROWS_CALLED_WEEDS = "much of what grows in its rows is called a weed; if that is crop, " + _WAYS_ON
NO_CROP = "next to none of its vegetation is called crop; if a crop grows there, " + _WAYS_ON
_TEACH = "train --from-rows on photos that show rows gives a model for this one"
NO_ROWS = "it shows no usable rows, so the model alone called crop and weed; " + _TEACH
GUESSED = "it shows no usable rows, so the crop was guessed from plants that line up; " + _TEACH
CLOSED_ROWS = "its rows have closed, so weeds that grow in the canopy count as crop"
HIDDEN_ROWS = (
    "its vegetation is too dense to show rows, and all of it was taken as the crop; "
    "give --crop none if it is to be sprayed"
)
LITTLE_IN_ROWS = "next to none of its vegetation stands in the rows that were found"
_MANY_PLANTS = 10
_MUCH_COVER = 0.05
_HIDING = 0.7
"""A canopy over this share of the ground may hide its rows."""
_IN_CANOPY = 0.9


@dataclass(frozen=True)
class Sowing:
    """What the user knows of the crop. `maize` stands for whichever crop the model knows."""

    crop: Crop = "maize"
    row_spacing: float | None = None
    """Metres from row to row, which give a photo without a place its scale."""

    def __post_init__(self) -> None:
        if self.crop not in get_args(Crop):
            raise WeedscoutError(f"--crop takes maize, rows or none, not {self.crop}")
        require_between("--row-spacing", self.row_spacing, 0.05, 5, "m")
        if self.crop == "none" and self.row_spacing is not None:
            raise WeedscoutError("--row-spacing needs rows, and --crop none has none")


class Verdict(NamedTuple):
    """The plants with their rows and final probabilities, and what the user must be told."""

    plants: Plants
    lines: RowLines
    note: str | None


def decide_crop(
    plants: Plants,
    lines: RowLines,
    crop: Crop,
    *,
    runs: Callable[[], Iterable[Runs]],
    grid: Size,
    size: Size,
    ground_px: float,
    only_maize: bool,
) -> Verdict:
    """`runs` gives the plants' pixels, on a `grid` over a picture of some `size`.

    Rows overrule a model only if it knows `only_maize`: one that a user taught is believed.
    """

    def warning(plants: Plants) -> str | None:
        return note_on_crop(plants.counts(), plants.cover(ground_px))

    plants = plants.classed(DEFAULT_SENSITIVITY)
    if crop == "none":
        return Verdict(_with_crop(plants, np.zeros(len(plants))), NO_LINES, None)
    is_dense = plants.area_px.sum() > _HIDING * ground_px
    if crop == "rows" and is_dense and lines.evidence < 3 * CLEAR:
        return Verdict(_with_crop(plants, np.full(len(plants), _IN_CANOPY)), NO_LINES, HIDDEN_ROWS)
    if not len(lines):
        note = NO_ROWS if crop == "rows" and len(plants) else warning(plants)
        return Verdict(plants, lines, note)
    position = position_of(lines, plants, runs(), grid, size)
    if lines.evidence < USABLE:  # only sought where the user says that there are rows
        return Verdict(_with_crop(plants, chance_of_crop(plants, position)), NO_LINES, GUESSED)
    plants = replace(plants, row=position.row)
    canopy = in_canopy(lines, plants, runs(), grid, size)
    if crop == "rows":
        plants = _by_rows(plants, lines, position, canopy)
        note = LITTLE_IN_ROWS if warning(plants) else None
        return Verdict(plants, lines, CLOSED_ROWS if canopy.any() else note)

    # A canopy that is all of a piece stands in no one row.
    is_one_mat = canopy.any() and _share(plants, position.row > 0, of=canopy) < 0.1
    called_weeds = _share(plants, plants.is_weed, of=canopy if is_one_mat else position.row > 0)
    # Open rows can be maize among many weeds, as after hoeing between them.
    is_foreign = only_maize and called_weeds > (0.4 if canopy.any() else 0.6)
    if is_foreign and _are_sown(lines, plants, position, canopy):
        note = f"{TAKEN_FOR_CROP}; {CLOSED_ROWS}" if canopy.any() else TAKEN_FOR_CROP
        return Verdict(_by_rows(plants, lines, position, canopy), lines, note)
    return Verdict(plants, lines, ROWS_CALLED_WEEDS if called_weeds > 0.3 else warning(plants))


def note_on_crop(counts: dict[str, int], cover: dict[str, float]) -> str | None:
    """A warning where much grows, and next to none of it is called crop."""
    vegetation = sum(cover.values())
    is_much = sum(counts.values()) >= _MANY_PLANTS or vegetation >= _MUCH_COVER
    return NO_CROP if is_much and cover["crop"] < 0.1 * vegetation else None


def _by_rows(plants: Plants, lines: RowLines, position: Position, canopy: _Chosen) -> Plants:
    """The plants as their rows class them."""
    row = plants.row.copy()
    row[canopy] = lines.bearing(np.column_stack([plants.x, plants.y])[canopy]).row
    chance = np.maximum(chance_of_crop(plants, position), canopy * _IN_CANOPY)
    return _with_crop(replace(plants, row=row), chance)


def _are_sown(lines: RowLines, plants: Plants, position: Position, canopy: _Chosen) -> bool:
    """Whether the rows are clear, evenly spaced, and hold most of what grows among them."""
    if lines.spacing is None or lines.evidence < 2 * CLEAR:
        return False
    is_even = np.mean(np.abs(lines.neighbours / lines.spacing - 1) < 0.25) > 0.7
    held = _share(plants, (position.row > 0) | canopy, of=position.among_rows | canopy)
    return bool(is_even) and held > 0.6


def _share(plants: Plants, chosen: _Chosen, *, of: _Chosen) -> float:
    return float(plants.area_px[chosen & of].sum() / max(1, plants.area_px[of].sum()))


def _with_crop(plants: Plants, crop: Floats) -> Plants:
    """The plants with other probabilities of crop. A weed that looks like maize is a grass."""
    was_crop, types = plants.probabilities[:, 0], plants.probabilities[:, 1:].astype(float)
    types[np.arange(len(types)), np.where(types[:, 0] > 0, 0, 2)] += was_crop
    types /= types.sum(axis=1, keepdims=True)
    return plants.classed(DEFAULT_SENSITIVITY, np.column_stack([crop, types * (1 - crop)[:, None]]))
