"""Build the bundled encoder from the training folders: `python -m recipes.classifier`.

It keeps each step's result in the work folder, so an interrupted run resumes.
"""

import argparse
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from recipes.classifier.answers import logits_of, table
from recipes.classifier.export import exported
from recipes.classifier.feed import Feed
from recipes.classifier.finish import bundle, without_encoder
from recipes.classifier.grounds import bare_grounds, drawn_specimens
from recipes.classifier.integers import in_integers
from recipes.classifier.network import Encoder
from recipes.classifier.selection import worthwhile
from recipes.classifier.shoots import drawn_shoots
from recipes.classifier.sources import CHECKS, TRAINING, check_specimens, training_specimens
from recipes.classifier.specimens import Specimens
from recipes.classifier.targets import targets_of
from recipes.classifier.teacher import second_views, teacher_features
from recipes.classifier.training import Stage, fit
from weedscout.classes import Rgb
from weedscout.cli.common import progress_display
from weedscout.core.progress import Progress
from weedscout.storage.files import atomic

LEFT_OUT = ("de-drone", "es-sand", "bean", "bean-b")
"""The first stage never sees these, so they show how far to trust the encoder in a new field."""
FIRST = Stage(steps=1700, rate=1e-3)
SECOND = Stage(steps=2200, rate=7e-4, first_batch=FIRST.steps)
THIRD = Stage(steps=500, rate=4e-4, first_batch=FIRST.steps + SECOND.steps)
"""It adds the shoots."""


class Run:
    """One run of the recipe, which keeps what it has made in `work`."""

    def __init__(self, data: Path, work: Path, progress: Progress) -> None:
        self.data, self.work, self.progress = data, work, progress

    @cached_property
    def grounds(self) -> list[Rgb]:
        return list(self._array("grounds", lambda: bare_grounds(self.data)))

    @cached_property
    def specimens(self) -> Specimens:
        """The plants to train on."""

        def gather() -> Specimens:
            found = (training_specimens(without_encoder(), self.data, name) for name in TRAINING)
            return Specimens.join([*map(worthwhile, found), drawn_specimens(self.grounds)])

        return self._specimens("specimens", gather)

    @cached_property
    def checks(self) -> Specimens:
        """The plants of photos that neither the network nor the encoder is trained on."""
        found = (check_specimens(without_encoder(), self.data, name) for name in CHECKS)
        return self._specimens("checks", lambda: Specimens.join(found))

    def trained(self) -> tuple[Encoder, Encoder]:
        """The encoder before and after it has seen the sources that are `LEFT_OUT`."""
        plants = self.specimens
        as_found = self._array("teacher-0", lambda: teacher_features(plants.cutouts))
        altered = self._array(
            "teacher-1", lambda: teacher_features(second_views(plants.cutouts, self.grounds))
        )
        seen = ~np.isin(plants.source, LEFT_OUT)
        targets = targets_of(plants, (as_found + altered) / 2, seen)
        torch.manual_seed(0)
        torch.set_flush_denormal(True)
        feed = Feed(plants, seen, self.grounds)
        first = fit(Encoder(), feed, targets, FIRST, self.work / "first.pt", self.progress)
        feed = Feed(plants, np.ones_like(seen), self.grounds)
        second = fit(first, feed, targets, SECOND, self.work / "second.pt", self.progress)
        shoots = self._specimens("shoots", lambda: drawn_shoots(self.grounds, plants))
        targets, plants = targets.with_shoots(plants, shoots), Specimens.join([plants, shoots])
        feed = Feed(plants, np.ones(len(plants), bool), self.grounds)
        return first, fit(second, feed, targets, THIRD, self.work / "third.pt", self.progress)

    def build(self) -> list[str]:
        """Write the encoder and the bundled models, and return the table of left-out sources."""
        first, final = (exported(each) for each in self.trained())
        logits = logits_of(first, self.checks)
        bundle(in_integers(final, self.specimens.cutouts), self.checks, logits, self.data)
        left_out = self.specimens[np.isin(self.specimens.source, LEFT_OUT)]
        logits = np.concatenate([logits, logits_of(first, left_out)])
        return list(table(Specimens.join([self.checks, left_out]), logits))

    def _array(self, name: str, make: Callable[[], NDArray[Any]]) -> NDArray[Any]:
        if not (path := self.work / f"{name}.npy").exists():
            with atomic(path) as draft, draft.open("wb") as file:
                np.save(file, make())
        return np.asarray(np.load(path))

    def _specimens(self, name: str, make: Callable[[], Specimens]) -> Specimens:
        if not (path := self.work / f"{name}.npz").exists():
            make().save(path)
        return Specimens.load(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--work", type=Path, default=Path("build/classifier"))
    options = parser.parse_args()
    with progress_display() as progress:
        lines = Run(options.data, options.work, progress).build()
    print("Wrote the encoder and the models. Before it saw these sources:", *lines, sep="\n")


if __name__ == "__main__":
    main()
