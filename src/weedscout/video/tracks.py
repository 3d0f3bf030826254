"""What is known of one plant over many frames."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from weedscout.classes import PLANT_CODES
from weedscout.classify.evidence import Evidence
from weedscout.core.observation import Appearance
from weedscout.core.plants import Plants
from weedscout.video.align import Points
from weedscout.video.ground import Keyframe

# A plant that the frame cuts gives the model less to go by.
_WEIGHT_WHEN_CUT = 0.2
_EDGE_VOTE = 0.75
_FRAMES_OF_EVIDENCE = 30
_BETTER_VIEW = 1.25


@dataclass
class Presence:
    """In how many of the frames that showed its place a plant was found, as a plant of its own."""

    found: int = 0
    looks: int = 0
    found_at_edge: int = 0
    looks_at_edge: int = 0

    def note(self, *, found: bool, at_edge: bool, frames: int = 1) -> None:
        """Add frames that showed the whole of its place, or that cut it with their edge."""
        if at_edge:
            self.looks_at_edge += frames
            self.found_at_edge += frames * found
        else:
            self.looks += frames
            self.found += frames * found

    @property
    def share(self) -> float:
        """From 0 to 1. The edge cuts one plant in two, so all looks there are one weak vote."""
        if not self.looks_at_edge:
            return self.found / max(1, self.looks)
        at_edge = self.found_at_edge / self.looks_at_edge
        return (self.found + _EDGE_VOTE * at_edge) / (self.looks + _EDGE_VOTE)


class BestView(NamedTuple):
    """A plant's `row` among the `plants` that one frame showed better than any before."""

    plants: Plants
    row: int
    frame: int
    time_s: float
    merit: float


@dataclass(eq=False)
class Track:
    """A plant, or something that may turn out to be a flicker or a part of another plant."""

    id: int
    view: Keyframe
    """The stored view in whose cells `cells` and `box` are given."""
    cells: Points = field(default_factory=lambda: np.empty((0, 2), np.float32))
    box: Points = field(default_factory=lambda: np.empty((0, 2), np.float32))
    """The four corners of its box when it was last found."""
    cut: bool = True
    """Whether the edge of the frame cut it then."""
    presence: Presence = field(default_factory=Presence)
    part_of: int | None = None
    """The id of the plant that it split from."""
    severed: bool = False
    """Whether it is only apart from that plant because they join outside the frame."""
    best: BestView | None = None
    evidence: NDArray[np.float64] = field(default_factory=lambda: np.zeros(len(PLANT_CODES)))
    largest_px: int = 0
    row: int = 0
    """The lasting number of its crop row."""
    is_in_line: bool = False
    """Whether it stands in any line of plants, however doubtful as a row."""
    appearance: Appearance | None = None
    """From the view that showed most of it, which had so many `seen_cells` of the working grid."""
    seen_cells: float = 0
    probabilities: NDArray[np.floating] = field(default_factory=lambda: np.zeros(len(PLANT_CODES)))
    """As `classify` last gave them."""

    @property
    def by_network(self) -> NDArray[np.floating]:
        """Its class probabilities by the network alone, over the frames so far."""
        return self.evidence / self.evidence.sum()

    @property
    def counts(self) -> bool:
        """Whether most frames showed it as a plant of its own, as a still photo would."""
        return self.presence.share >= 0.5

    @property
    def is_noise(self) -> bool:
        """Whether it has been absent so long that it need not be remembered."""
        return self.presence.looks + self.presence.looks_at_edge > 30 and self.presence.share < 0.1

    def is_better_seen(self, cells: float) -> bool:
        """Whether a view with so many cells shows clearly more of it than any before."""
        return cells > _BETTER_VIEW * self.seen_cells

    def weigh(self, seen: Evidence, plant: int, cut: bool) -> None:
        """Add one frame's view of it, or of a part. The more is in view, the more that says."""
        probabilities, area_px = seen.plants.probabilities[plant], int(seen.plants.area_px[plant])
        if self.is_better_seen(cells := float(seen.cells[plant])):
            self.appearance, self.seen_cells = seen.appearance[[plant]], cells
        self.largest_px = max(self.largest_px, area_px)
        self.evidence += probabilities * (area_px * (_WEIGHT_WHEN_CUT if cut else 1))
        # A row of touching plants can stay in view for ever, and must still be able to change.
        self.evidence *= min(1, _FRAMES_OF_EVIDENCE * self.largest_px / self.evidence.sum())
