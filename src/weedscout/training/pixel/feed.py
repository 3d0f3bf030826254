"""Batches of scenes, mixed on the CPU and relit on the training device."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, cast

import cv2
import torch
from torch import Tensor
from torch.utils.data import DataLoader

from weedscout.models.runtime import usable_cores
from weedscout.training.pixel.lighting import relight
from weedscout.training.pixel.scenes import SceneMixer


@dataclass(frozen=True, eq=False)
class Feed:
    """Each step gets `batch` new scenes: the same ones whenever that step is run."""

    mixer: SceneMixer
    batch: int

    def batches(self, steps: range, device: torch.device) -> Iterator[tuple[Tensor, Tensor]]:
        """Pictures as the network takes them, and their class codes."""
        spare_cores = min(15, usable_cores() - 1) if device.type == "cuda" else 0
        loader = DataLoader(
            cast(Any, self.mixer),
            batch_size=self.batch,
            sampler=range(steps.start * self.batch, steps.stop * self.batch),
            num_workers=spare_cores,
            worker_init_fn=_one_thread,
            pin_memory=device.type == "cuda",
        )
        generator = torch.Generator(device)
        for step, (rgb, mask) in enumerate(loader, steps.start):
            generator.manual_seed(self.mixer.seed * 1_000_003 + step)
            rgb, mask = rgb.to(device, non_blocking=True), mask.to(device, non_blocking=True)
            rgb = rgb.permute(0, 3, 1, 2).float().contiguous()
            rgb = relight(rgb, mask, self.mixer.variety.harshness, generator)
            yield rgb.contiguous(memory_format=torch.channels_last), mask


def _one_thread(worker: int) -> None:
    cv2.setNumThreads(0)
