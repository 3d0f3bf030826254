"""Learning from a wider model too, which knows only green leaves.

The teacher sees each scene as it is, and the student often sees it discoloured. So the student
learns to answer for a purple plant as the teacher does for a green one.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from weedscout.classes import NO_DATA, SOIL
from weedscout.segment.maps import CELL
from weedscout.segment.runtime import Network
from weedscout.training.pixel.canvas import Canvas
from weedscout.training.pixel.discolouring import discolour
from weedscout.training.pixel.feed import Batch, Feed
from weedscout.training.pixel.loss import plant_loss, weight_by_plant
from weedscout.training.pixel.network import Logits
from weedscout.training.pixel.sampling import Sampler

FALSE_ALARM_COST = 5
DISCOLOURED = 0.6
RECOVERED = 3000
"""After so many steps, the student finds green plants nearly as well as its teacher."""


class TaughtBatch(Batch):
    """With the teacher's classes and features, and per cell how much each is to be heeded."""

    kind: Tensor
    features: Tensor
    cover: Tensor
    heeded: Tensor


@dataclass(frozen=True, eq=False)
class TaughtFeed(Feed):
    """Asks a teacher about each scene, and then discolours some."""

    teacher: Network
    make_later_scene: Callable[[Sampler], Canvas]
    """For the steps after RECOVERED."""

    def scene(self, number: int) -> Canvas:
        make = self.make_scene if number < RECOVERED * self.batch else self.make_later_scene
        return make(Sampler(self.seed, number))

    def batches(self, steps: range, device: torch.device) -> Iterator[Batch]:
        for step, green in zip(steps, super().batches(steps, device), strict=True):
            rgb = green.rgb.permute(0, 2, 3, 1).round().byte().cpu().numpy()
            answers = self.teacher.run(["plant_mask", "cell_logits", "feature_map"], rgb=rgb)
            mask, rng = green.mask.cpu().numpy().copy(), Sampler(self.seed, step, 1)
            for canvas in map(Canvas, rgb, mask):
                if rng.chance(DISCOLOURED):
                    discolour(canvas, rng, dull=rng.chance(0.5))
                    canvas.doubt_the_unseen()
            shown, codes, seen, cells, features = (
                torch.from_numpy(each).to(device) for each in (rgb, mask, *answers)
            )
            batch = TaughtBatch(shown.permute(0, 3, 1, 2).float(), codes, green.stems)
            batch.kind, batch.features, batch.cover = cells[:, :2], features, _per_cell(seen)
            labelled = _per_cell(((codes != SOIL) & (codes != NO_DATA))[:, None])
            missed = (labelled > 0.2) & (_around(batch.cover) == 0)
            hidden = _per_cell((codes != green.mask)[:, None]) > 0
            batch.heeded = 1 - _around(_around((missed | hidden).float()))
            yield batch


def distilling_loss(logits: Logits, batch: Batch) -> Tensor:
    """The usual loss, and how far the features and the classes are from the teacher's."""
    assert isinstance(batch, TaughtBatch)
    apart = (logits.features.float() - batch.features).square().mean(1, keepdim=True)
    near_plants = functional.avg_pool2d(batch.heeded * (0.1 + _around(batch.cover)), 2)
    kind = functional.binary_cross_entropy_with_logits(
        logits.kind.float(), batch.kind.sigmoid(), reduction="none"
    )
    return (
        plant_loss(logits, batch, FALSE_ALARM_COST)
        + 2 * _mean(apart / batch.features.var(), near_plants)
        + 0.4 * _mean(kind, weight_by_plant(batch.cover * batch.heeded))
    )


def _per_cell(pixels: Tensor) -> Tensor:
    return functional.avg_pool2d(pixels.float(), CELL)


def _around(cells: Tensor) -> Tensor:
    return functional.avg_pool2d(cells, 3, 1, 1).ceil()


def _mean(values: Tensor, weight: Tensor) -> Tensor:
    return (values * weight).sum() / (weight.sum() + 1)
