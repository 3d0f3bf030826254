"""What users are told of the call of crop and weed. Every kind here starts with `crop_`."""

from dataclasses import dataclass

import numpy as np
import scipy

from weedscout.core.crops import Crop
from weedscout.core.plants import Plants
from weedscout.notices import Notice
from weedscout.rows.find import MANY_ROWS
from weedscout.rows.lines import NO_LINES, RowLines

_TO_SPRAY = "give {option.crop:none} if they are to be sprayed"
_OTHER_CROPS = (
    "give {option.crop:rows} for another crop in rows or {option.crop:none} for a fallow, "
    "or teach the model"
)
_TEACH = "add photos that show rows, or teach the model"
OTHER_CROP = Notice(
    "crop_other",
    "the rows of this field hold plants that do not look like maize, which were taken as the crop",
    _TO_SPRAY,
)
CLOSED_ROWS = Notice(
    "crop_closed_rows", "its rows have closed, so weeds that grow in the canopy count as crop"
)
HIDDEN_ROWS = Notice(
    "crop_hidden_rows",
    "its vegetation is too dense to show rows, and all of it was taken as the crop",
    "give {option.crop:none} if it is to be sprayed",
)
NO_ROWS = Notice("crop_no_rows", "it shows no usable rows, so the crop could not be learnt", _TEACH)
NO_CLEAR_ROWS = Notice(
    "crop_no_clear_rows",
    "it shows no clear rows, so plants that resemble those in other rows were taken as the crop",
)
WEEDY_ROWS = Notice(
    "crop_weedy_rows",
    "most of what grows in its rows is called a weed",
    "if that is the crop, lower {option.sensitivity} or teach the model",
)

_MANY_PLANTS = 10
_MUCH_COVER = 0.05
LITTLE_CROP = 0.1
_WEEDY = 0.6
_APART = 0.1
_FEW, _REACH = 3, 0.9
"""Among the crop's rows, any weed has so many crop plants within so many row spacings."""


def is_crop_missing(counts: dict[str, int], cover: dict[str, float]) -> bool:
    """Whether much grows, and next to none of it is called crop."""
    vegetation = sum(cover.values())
    is_much = sum(counts.values()) >= _MANY_PLANTS or vegetation >= _MUCH_COVER
    return is_much and cover["crop"] < LITTLE_CROP * vegetation


def missing_crop(crop: Crop) -> Notice:
    """With the advice that is left to whoever gave this option."""
    ways = {"maize": _OTHER_CROPS, "rows": "teach the model"}
    remedy = "if a crop grows there, " + ways.get(crop, "check its name, or teach the model")
    return Notice("crop_missing", "next to none of its vegetation is called crop", remedy)


def second_crop(share: float) -> Notice:
    """For a strip of another crop in maize, which holds some share of the vegetation."""
    text = (
        "some of its rows, with {share:.0%} of the vegetation, hold plants that do not look like "
        "maize, which were taken as a second crop"
    )
    return Notice("crop_second", text, share=max(0.01, share))


@dataclass(frozen=True)
class Verdict:
    """How a picture's crop was decided: by which option and rows, and with what remarks."""

    crop: Crop = "none"
    remarks: tuple[Notice, ...] = ()
    lines: RowLines = NO_LINES

    def notices(self, plants: Plants, ground_px: float) -> tuple[Notice, ...]:
        """The remarks, and any doubt about the plants as they are classed or corrected now."""
        if self.crop == "none" or NO_ROWS in self.remarks:
            return self.remarks
        area, is_weed = plants.area_px, plants.is_weed
        if is_crop_missing(plants.counts(), plants.cover(ground_px)):
            return (*self.remarks, missing_crop(self.crop))
        is_plain = self.crop == "maize" and not self.remarks
        if is_plain and (apart := self._apart_from_crop(plants)) > _APART:
            text = "{share:.0%} of its vegetation is called weed, and grows where no crop does"
            remedy = "if that is another crop, keep it off the spray map with a boundary"
            return (*self.remarks, Notice("crop_missing_in_part", text, remedy, share=apart))
        if area[is_weed & (plants.row > 0)].sum() > _WEEDY * area[plants.row > 0].sum():
            return (*self.remarks, WEEDY_ROWS)
        return self.remarks

    def _apart_from_crop(self, plants: Plants) -> float:
        """The share of the vegetation on ground without the crop, such as a strip of another."""
        area, is_weed, spacing = plants.area_px, plants.is_weed, self.lines.spacing
        if len(self.lines) < MANY_ROWS or not spacing or area[is_weed].sum() < _APART * area.sum():
            return 0.0
        crop = scipy.spatial.KDTree(plants.centroids[~is_weed], balanced_tree=False)
        away, _ = crop.query(
            plants.centroids[is_weed], [_FEW], distance_upper_bound=_REACH * spacing
        )
        return float(area[is_weed][np.isinf(away[:, 0])].sum() / area.sum())
