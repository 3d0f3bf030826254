"""What the scenes are made of."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from weedscout.classes import Rgb
from weedscout.training.pixel.material import Source
from weedscout.training.pixel.sprites import Sprite


@dataclass(frozen=True, eq=False)
class Supplies:
    """Real and drawn plants, soils and litter."""

    sources: Sequence[Source]
    soils: Mapping[str, Sequence[Rgb]]
    """Pictures without plants, by field."""
    residues: Sequence[NDArray[np.uint8]]
    """From the lightest to the heaviest."""
    tall_maize: Sequence[Sprite]
    """The photos end at five leaves."""
    decoys: Sequence[Sprite] = ()
    """Bits of ground that were taken for weeds."""

    def without(self, fields: Collection[str]) -> "Supplies":
        """Nothing of those fields."""
        sources = [each for each in self.sources if each.name not in fields]
        soils = {name: each for name, each in self.soils.items() if name not in fields}
        return replace(self, sources=sources, soils=soils)
