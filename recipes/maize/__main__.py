"""Build the bundled model from the training folders: `python -m recipes.maize`.

Every step keeps its result in the work folder, so an interrupted run resumes.
"""

import argparse
import math
import zlib
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

import torch

from recipes.maize.finish import finish
from recipes.maize.mining import with_false_weeds
from recipes.maize.rehearsal import rehearsal_loss
from recipes.maize.rounding import add_rounding
from recipes.maize.sources import load_supplies
from recipes.maize.stages import STAGES, Stage
from recipes.maize.start import starting_network
from recipes.maize.supplies import Supplies
from weedscout.cli.common import progress_display
from weedscout.files import atomic
from weedscout.models import BUNDLED, FAST
from weedscout.models.architecture import Architecture
from weedscout.training.pixel.loop import fit
from weedscout.training.pixel.network import PlantNet


class Run:
    """One run of the recipe, which keeps what it has made in `work`."""

    def __init__(self, data: Path, work: Path, length: float) -> None:
        self.data, self.length = data, length
        self.work = work if length == 1 else work / f"trial-{length:g}"

    @property
    def output(self) -> Path:
        """The folder for the models. Only the recipe as it stands writes the bundled ones."""
        return BUNDLED.parent if self.length == 1 else self.work

    @cached_property
    def supplies(self) -> Supplies:
        """Loaded only if a stage is still to be trained."""
        return load_supplies(self.data)

    def build(self) -> None:
        """Train stage by stage, and write the models."""
        torch.manual_seed(0)
        torch.set_flush_denormal(True)
        torch.backends.cudnn.benchmark = True
        network = self._kept("start", starting_network)
        for count, stage in enumerate(STAGES, 1):
            # A change to a stage makes it, and those after it, run again.
            name = f"{stage.name}-{zlib.crc32(repr(STAGES[:count]).encode()):08x}"
            network = self._kept(name, partial(self._trained, network, stage, name))
        for model, file in zip(finish(network, self.data), (BUNDLED, FAST), strict=True):
            model.save(self.output / file.name)

    def _trained(self, network: PlantNet, stage: Stage, name: str) -> PlantNet:
        supplies = self.supplies.without(stage.without)
        if stage.mined:
            supplies = with_false_weeds(supplies, network)
        if stage.rounded:
            add_rounding(network)
        for layer, weights in network.named_parameters():
            weights.requires_grad_(not layer.startswith(stage.frozen))
        schedule = replace(stage.schedule, steps=math.ceil(stage.schedule.steps * self.length))
        with progress_display() as progress:
            return fit(
                network,
                stage.feed(supplies),
                schedule,
                loss=rehearsal_loss,
                checkpoint=self.work / f"{name}-checkpoint.pt",
                progress=progress,
            )

    def _kept(self, name: str, make: Callable[[], PlantNet]) -> PlantNet:
        file = self.work / f"{name}.pt"
        if not file.exists():
            weights = make().state_dict()
            with atomic(file) as draft:
                torch.save(weights, draft)
        network = PlantNet(Architecture())
        network.load_state_dict(torch.load(file))
        return network.eval()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--work", type=Path, default=Path("build/maize"))
    parser.add_argument("--length", type=float, default=1, help="a factor on the training steps")
    run = Run(**vars(parser.parse_args()))
    run.build()
    print(f"Wrote the models to {run.output}")


if __name__ == "__main__":
    main()
