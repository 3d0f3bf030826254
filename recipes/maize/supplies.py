"""What the scenes are made of."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from weedscout.classes import Rgb
from weedscout.training.pixel.material import Source
from weedscout.training.pixel.sprites import Sprite


@dataclass(frozen=True, eq=False)
class Supplies:
    """Real and drawn plants, soils and litter."""

    sources: Sequence[Source]
    soils: Sequence[Sequence[Rgb]]
    """Pictures without plants, by field."""
    residues: Sequence[NDArray[np.uint8]]
    """From the lightest to the heaviest."""
    tall_maize: Sequence[Sprite]
    """The photos end at five leaves."""
    decoys: Sequence[Sprite] = ()
    """Bits of ground that were taken for weeds."""
