"""Getting more out of each scene, since a GPU learns from them faster than CPUs can make them.

Old scenes come back, and each is shown twice: as it is, and turned and in other light. The two
answers must agree, which steadies the counts, and teaches from the plants that have no label.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from weedscout.classes import CROP, NO_DATA
from weedscout.models.maps import CELL
from weedscout.training.pixel.feed import Batch, Feed
from weedscout.training.pixel.loss import plant_loss, weight_by_plant
from weedscout.training.pixel.network import Logits

MEMORY_BYTES = 24 * 2**30


@dataclass(frozen=True, eq=False)
class Rehearsal(Feed):
    """To the `batch` new scenes of each step it adds `recalled` old ones, and the twins of all."""

    recalled: int

    def scenes(self, steps: range, device: torch.device) -> Iterator[Batch]:
        memory, generator = list[Batch](), torch.Generator().manual_seed(self.seed)
        for new in super().scenes(steps, device):
            memory.append(new)
            if len(memory) * sum(each.nbytes for each in new) > MEMORY_BYTES:
                del memory[0]
            draws = torch.randint(2**30, (self.recalled // self.batch, 3), generator=generator)
            shown = [new]
            for index, transpose, mirror in draws.tolist():
                old = memory[index % len(memory)]
                old = _transposed(old) if transpose % 2 else old
                shown.append(_mirrored(old) if mirror % 2 else old)
            twins = [_mirrored(_transposed(each)) for each in shown]
            yield Batch(*map(torch.cat, zip(*shown, *twins, strict=True)))


def rehearsal_loss(logits: Logits, batch: Batch) -> Tensor:
    """The usual loss, and how far twins disagree about outlines, classes and stems."""
    assert logits.stems is not None
    mask, plant = batch.mask[: len(batch.mask) // 2, None], logits.plant.float()
    cover = functional.avg_pool2d((plant[: len(mask)] > 0).float(), CELL)
    weeds = cover * (functional.avg_pool2d((mask == CROP).float(), CELL) == 0)
    doubted = functional.avg_pool2d((mask == NO_DATA).float(), CELL)
    cells = _discord(torch.cat([logits.kind, logits.stems[:, :1]], dim=1).float())
    loss = plant_loss(logits, batch) + _discord(plant).mean()
    for discord, where, cost in zip(
        cells.split(1, dim=1), (cover, weeds, cover * (1 - doubted)), (0.4, 0.15, 0.4), strict=True
    ):
        weight = weight_by_plant(where)
        loss = loss + cost * (weight * discord).sum() / (weight.sum() + 1)
    return loss


def _discord(logits: Tensor) -> Tensor:
    """The symmetric divergence between each scene's answers and its twin's."""
    own, twins = logits.chunk(2)
    twins = twins.flip(3).transpose(2, 3)
    return (own - twins) * (own.sigmoid() - twins.sigmoid())


def _transposed(batch: Batch) -> Batch:
    rgb, mask, stems = (each.transpose(-2, -1) for each in batch)
    nearness, weight, x, y, way_weight = stems.unbind(1)
    return Batch(rgb, mask, torch.stack([nearness, weight, y, x, way_weight], 1))


def _mirrored(batch: Batch) -> Batch:
    rgb, mask, stems = (each.flip(-1) for each in batch)
    stems[:, 2].neg_()
    return Batch(rgb, mask, stems)
