"""Build the bundled model from the training folders: `python -m recipes.maize`.

It keeps a checkpoint in the work folder, so an interrupted run resumes.
"""

import argparse
import math
import zlib
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

import torch

from recipes.maize.distilling import TaughtFeed, distilling_loss
from recipes.maize.finish import finish
from recipes.maize.mining import with_false_weeds
from recipes.maize.mix import any_scene, tricky_scene, weedy_scene
from recipes.maize.narrowing import narrow
from recipes.maize.rounding import fold_norms
from recipes.maize.sources import load_supplies
from recipes.maize.start import EARLIER_MODEL, earlier_model, starting_network
from recipes.maize.supplies import Supplies
from recipes.maize.twins import TwinFeed, twin_loss
from weedscout.cli.common import progress_display
from weedscout.models import BUNDLED, FAST
from weedscout.models.architecture import Architecture
from weedscout.storage.files import atomic
from weedscout.training.pixel.feed import Feed
from weedscout.training.pixel.loop import Loss, Schedule, fit
from weedscout.training.pixel.network import PlantNet

# Each is cut until more would harm the loss as much, for the time saved, as in the others.
# ONNX Runtime's kernels work on 16 channels at a time.
WIDTHS = {
    "stages.1.0": 64,
    "stages.2.0": 128,
    **{f"stages.2.{block}": 96 for block in range(1, 5)},
    "stages.2.5": 160,
    "stages.3.0": 256,
    "stages.3.1": 192,
    "stages.3.2": 160,
    **{f"stages.3.{block}": 128 for block in range(3, 6)},
    "up16.mix.4": 64,
    "up8.mix.4": 48,
    "up4": 32,
    "up4.mix": 32,
}
DISTILLING, STEADYING = Schedule(9000, 9e-4), Schedule(4400, 5e-4)
SCENES_A_STEP = 4
HARSHNESS = 0.7


class Run:
    """One run of the recipe, which keeps what it has made in `work`."""

    def __init__(self, data: Path, work: Path, length: float) -> None:
        self.data, self.length = data, length
        settings = repr((EARLIER_MODEL, WIDTHS, DISTILLING, length))
        self.work = work / f"run-{zlib.crc32(settings.encode()):08x}"

    @property
    def output(self) -> Path:
        """The folder for the models. Only the recipe as it stands writes the bundled ones."""
        return BUNDLED.parent if self.length == 1 else self.work

    def build(self) -> None:
        """Go through the stages that are not done, and write the models."""
        torch.manual_seed(0)
        torch.set_flush_denormal(True)
        network = self._stage("narrowed", self._narrow)
        network = self._stage("distilled", partial(self._distil, network))
        network = self._stage("steadied", partial(self._steady, network))
        for model, file in zip(finish(network, self.data), (BUNDLED, FAST), strict=True):
            model.save(self.output / file.name)

    def _stage(self, name: str, make: Callable[[], PlantNet]) -> PlantNet:
        kept = self.work / f"{name}.pt"
        if not kept.exists():
            weights = make().state_dict()
            with atomic(kept) as draft:
                torch.save(weights, draft)
        network = PlantNet(Architecture(narrowed=WIDTHS))
        network.load_state_dict(torch.load(kept))
        return network.eval()

    @cached_property
    def _supplies(self) -> Supplies:
        return with_false_weeds(load_supplies(self.data), earlier_model())

    def _narrow(self) -> PlantNet:
        network, steps = starting_network(), range(math.ceil(30 * min(1, self.length)))
        feed = Feed(partial(any_scene, self._supplies), SCENES_A_STEP, HARSHNESS, 5)
        narrow(network, WIDTHS, feed.batches(steps, torch.device("cpu")))
        return network

    def _distil(self, network: PlantNet) -> PlantNet:
        fold_norms(network, rounding=False)
        scenes, later = (partial(each, self._supplies) for each in (any_scene, weedy_scene))
        feed = TaughtFeed(scenes, SCENES_A_STEP, HARSHNESS, 6, earlier_model().network, later)
        return self._fit("distilling", network, feed, DISTILLING, distilling_loss)

    def _steady(self, network: PlantNet) -> PlantNet:
        fold_norms(network, rounding=True)
        feed = TwinFeed(partial(tricky_scene, self._supplies), SCENES_A_STEP, HARSHNESS, 7)
        return self._fit("steadying", network, feed, STEADYING, twin_loss)

    def _fit(
        self, name: str, network: PlantNet, feed: Feed, schedule: Schedule, loss: Loss
    ) -> PlantNet:
        schedule = replace(schedule, steps=math.ceil(schedule.steps * self.length))
        checkpoint = self.work / f"{name}-checkpoint.pt"
        with progress_display() as progress:
            return fit(network, feed, schedule, loss=loss, checkpoint=checkpoint, progress=progress)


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
