"""The ground resolution that weeds of a given size need."""

import math
from dataclasses import dataclass
from pathlib import Path

from weedscout.errors import PhotoError, about, require_between
from weedscout.notices import Notice
from weedscout.segment.segmenter import WorkingScale

PROMISED_PX = 10
"""The length in sharp pixels from which most weeds are found. benchmarks/weed_size.py shows it."""
AMPLE_PX = 20
"""Beyond this length, hardly more are."""
LARGEST_CM = 30


@dataclass(frozen=True)
class ResolutionLimit:
    """The length from which a survey is meant to find weeds."""

    smallest_weed_cm: float = 4.0

    def __post_init__(self) -> None:
        require_between("{option.smallest_weed}", self.smallest_weed_cm, 0.5, LARGEST_CM, "cm")

    @property
    def coarsest_mm_per_px(self) -> float:
        """The limit of the imagery that can keep it."""
        return 10 * self.smallest_weed_cm / PROMISED_PX

    def working_mm_per_px(self, models_own: float | None) -> float:
        """The resolution at which finer imagery is read; 0 if the model knows of no scale."""
        if not models_own:
            return 0
        return min(max(models_own, 10 * self.smallest_weed_cm / AMPLE_PX), self.coarsest_mm_per_px)

    def scale_for(self, model: WorkingScale, size: tuple[int, int], mm_per_px: float) -> float:
        """The working pixels per pixel of a photo whose ground resolution is known."""
        if working := self.working_mm_per_px(model.ground_mm_per_px):
            return min(1.0, mm_per_px / working)
        return min(1.0, max(model.scale_for(size), mm_per_px / self.coarsest_mm_per_px))

    def kept_at(self, mm_per_px: float) -> float:
        """The length in cm from which imagery of some resolution shows weeds: this one, or more."""
        if round(mm_per_px, 1) <= self.coarsest_mm_per_px:
            return self.smallest_weed_cm
        return math.ceil(round(mm_per_px, 1) * PROMISED_PX / 10)

    def kept_in(self, mm_per_px: float, coarseness: float) -> tuple[float, tuple[Notice, ...]]:
        """The same for imagery that may be blurred, with a warning if it is more."""
        smallest = self.kept_at(mm_per_px * coarseness)
        if smallest == self.smallest_weed_cm:
            return smallest, ()
        if smallest == self.kept_at(mm_per_px):
            text = "it is too coarse to show weeds under {cm:g} cm"
            return smallest, (Notice("coarse_scale", text, cm=smallest),)
        text = "it is too blurred to show weeds under {cm:g} cm"
        remedy = "check the focus, take a shorter exposure, and do not enlarge the picture"
        return smallest, (Notice("blurred", text, remedy, cm=smallest),)

    def require_fine_enough(self, path: Path, mm_per_px: float) -> None:
        """Refuse imagery in which finding no weeds would mean nothing."""
        if (shown_cm := self.kept_at(mm_per_px)) == self.smallest_weed_cm:
            return
        instead = ", or look only for larger weeds with {option.smallest_weed:{shown_cm}}"
        too_coarse = Notice(
            "too_coarse",
            "too coarse for weeds of {smallest_cm:g} cm: it has {pixel} a pixel, "
            "and {needed} or finer is needed",
            "fly lower" + (instead if shown_cm <= LARGEST_CM else ""),
            smallest_cm=self.smallest_weed_cm,
            shown_cm=shown_cm,
            pixel=_length(mm_per_px),
            needed=_length(self.coarsest_mm_per_px),
        )
        raise PhotoError(about(path, too_coarse))


USUAL_LIMIT = ResolutionLimit()


def _length(mm: float) -> str:
    return f"{round(mm, 1):g} mm" if mm < 15 else f"{round(mm / 10, 1):g} cm"
