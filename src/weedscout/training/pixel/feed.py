"""Batches of scenes, mixed on the CPU and relit on the training device."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, cast

import cv2
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.utils.data import DataLoader

from weedscout.segment.runtime import usable_cores
from weedscout.training.pixel.canvas import Canvas
from weedscout.training.pixel.lighting import relight
from weedscout.training.pixel.sampling import Sampler
from weedscout.training.pixel.stems import stem_targets


class Batch(NamedTuple):
    """Pictures as the network takes them, their class codes, and their `stem_targets`."""

    rgb: Tensor
    mask: Tensor
    stems: Tensor


@dataclass(frozen=True, eq=False)
class Feed:
    """Each step gets `batch` new scenes: the same ones whichever process makes them, and when."""

    make_scene: Callable[[Sampler], Canvas]
    batch: int
    harshness: float
    """From 0 to 1: how much the light changes."""
    seed: int

    def scene(self, number: int) -> Canvas:
        """The so-manyth scene of the run."""
        return self.make_scene(Sampler(self.seed, number))

    def __getitem__(self, number: int) -> tuple[NDArray, NDArray, NDArray]:
        scene = self.scene(number)
        return scene.rgb, scene.mask, stem_targets(scene.mask, scene.stems)

    def batches(self, steps: range, device: torch.device) -> Iterator[Batch]:
        """The batch of each step."""
        generator = torch.Generator(device)
        for step, (rgb, mask, stems) in enumerate(self.scenes(steps, device), steps.start):
            generator.manual_seed(self.seed * 1_000_003 + step)
            rgb = relight(rgb.contiguous().float(), mask, self.harshness, generator)
            yield Batch(rgb.contiguous(memory_format=torch.channels_last), mask, stems)

    def scenes(self, steps: range, device: torch.device) -> Iterator[Batch]:
        """The same before they are relit, with pictures in bytes."""
        spare_cores = min(15, usable_cores() - 1) if device.type == "cuda" else 0
        loader = DataLoader(
            cast(Any, self),
            batch_size=self.batch,
            sampler=range(steps.start * self.batch, steps.stop * self.batch),
            num_workers=spare_cores,
            worker_init_fn=_one_thread,
            pin_memory=device.type == "cuda",
        )
        for parts in loader:
            rgb, mask, stems = (each.to(device, non_blocking=True) for each in parts)
            yield Batch(rgb.permute(0, 3, 1, 2), mask, stems)


def _one_thread(worker: int) -> None:
    cv2.setNumThreads(0)
