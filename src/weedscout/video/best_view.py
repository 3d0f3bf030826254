"""Showing the encoder a plant only when its track is new, or clearly better seen than before."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from weedscout.classify.evidence import Evidence
from weedscout.core.observation import Appearance, Observation
from weedscout.core.photo import Photo
from weedscout.core.runs import Runs
from weedscout.segment.pieces import keep_pieces
from weedscout.segment.segmenter import Segmenter
from weedscout.video.tracks import Track


def described_at_best(
    model: Segmenter, photo: Photo, runs: Runs, evidence: Evidence, tracks: Sequence[Track | None]
) -> Evidence:
    """A frame's evidence with each plant's appearance, given its track if it has one."""
    known = {
        plant: track.appearance
        for plant, track in enumerate(tracks)
        if track
        and track.appearance is not None
        and not track.is_better_seen(evidence.cells[plant])
    }
    is_new, parts = ~np.isin(np.arange(len(tracks)), list(known)), list(known.values())
    if is_new.any():
        chances, own = evidence.plants.probabilities[is_new], evidence.appearance[is_new]
        seen = Observation(photo, keep_pieces(runs, is_new), evidence.grid, chances, None, own)
        parts.append(model.describe(seen).appearance_or_blank)
    appearance = Appearance.join(parts)[np.argsort([*known, *np.flatnonzero(is_new)])]
    return replace(evidence, appearance=replace(appearance, is_faint=evidence.appearance.is_faint))
