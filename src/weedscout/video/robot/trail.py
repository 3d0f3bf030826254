"""The plants on the ground around the machine: those in view, and those that it has just passed."""

from dataclasses import dataclass, field, replace

import numpy as np
import scipy
from numpy.typing import NDArray

from weedscout.video.align import Motion, Points, move
from weedscout.video.robot.view import View
from weedscout.video.tracks import Track

Flags = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Trail:
    """An entry per plant, with those of the newest frame first. Places are (ahead, left)."""

    tracks: list[Track] = field(default_factory=list)
    stems: Points = field(default_factory=lambda: np.zeros((0, 2)))
    whole: Flags = field(default_factory=lambda: np.zeros(0, bool))
    """Whether its stem is from a frame that showed all of it."""
    cells: Points = field(default_factory=lambda: np.zeros((0, 2)))
    owner: NDArray[np.intp] = field(default_factory=lambda: np.zeros(0, np.intp))
    """The entry that each of the `cells` belongs to."""

    def moved(self, step: Motion) -> "Trail":
        """After the ground has moved so."""
        return replace(self, stems=move(self.stems, step), cells=move(self.cells, step))

    def joined(self, earlier: "Trail", view: View, reach: float) -> "Trail":
        """A frame's plants, with what it no longer shows up to `reach` from its middle."""
        entries = {track: entry for entry, track in enumerate(self.tracks)}
        entry = np.array([entries.get(track, -1) for track in earlier.tracks], np.intp)
        is_back, counts = entry >= 0, np.array([track.counts for track in earlier.tracks], bool)
        is_cut = ~np.append(self.whole, True)[entry]

        kept = view.is_within(earlier.cells, reach)
        kept &= (counts & ~is_back)[earlier.owner] | (
            is_cut[earlier.owner] & ~view.shows(earlier.cells)
        )
        gone = np.flatnonzero(~is_back & np.isin(np.arange(len(entry)), earlier.owner[kept]))
        entry[gone] = len(self.tracks) + np.arange(len(gone))

        # What is left in view of a plant misplaces its stem.
        is_better = is_cut & (earlier.whole | ~view.shows(earlier.stems))
        is_better &= np.isfinite(earlier.stems[:, 0])
        stems, whole = self.stems.copy(), self.whole.copy()
        stems[entry[is_better]] = earlier.stems[is_better]
        whole[entry[is_better]] = earlier.whole[is_better]
        return Trail(
            self.tracks + [earlier.tracks[each] for each in gone],
            np.concatenate([stems, earlier.stems[gone]]),
            np.concatenate([whole, earlier.whole[gone]]),
            np.concatenate([self.cells, earlier.cells.compress(kept, axis=0)]),
            np.concatenate([self.owner, entry[earlier.owner[kept]]]),
        )

    def clearances(self, is_weed: Flags) -> Points:
        """From each weed's stem to the nearest crop stem; NaN for the crop, and without any."""
        is_placed = np.isfinite(self.stems[:, 0])
        crop, weeds = self.stems[~is_weed & is_placed], self.stems[is_weed & is_placed]
        clearances = np.full(len(self.tracks), np.nan)
        if len(crop):
            clearances[is_weed & is_placed] = scipy.spatial.KDTree(crop).query(weeds)[0]
        return clearances
