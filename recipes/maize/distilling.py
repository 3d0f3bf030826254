"""Learning from a wider model too, wherever that sees the plants that the labels show."""

import torch
from torch import Tensor
from torch.nn import functional

from weedscout.classes import NO_DATA, SOIL
from weedscout.segment.maps import CELL
from weedscout.segment.runtime import Network
from weedscout.training.pixel.feed import Batch
from weedscout.training.pixel.loss import plant_loss, weight_by_plant
from weedscout.training.pixel.network import Logits

FALSE_ALARM_COST = 4


def distilling_loss(teacher: Network, logits: Logits, batch: Batch) -> Tensor:
    """The usual loss, and how far the features and the classes are from the teacher's."""
    rgb = batch.rgb.permute(0, 2, 3, 1).round().byte().cpu().numpy()
    answers = teacher.run(["plant_mask", "cell_logits", "feature_map"], rgb=rgb)
    seen, cells, features = (torch.from_numpy(each).to(batch.rgb.device) for each in answers)
    mask = batch.mask[:, None]
    cover, labelled = (
        functional.avg_pool2d(each.float(), CELL)
        for each in (seen, (mask != SOIL) & (mask != NO_DATA))
    )
    missed = (labelled > 0.2) & (_around(cover) == 0)
    heeded = 1 - _around(_around(missed.float()))

    weight = functional.avg_pool2d(heeded * (0.15 + (_around(cover) > 0)), 2)
    apart = (logits.features.float() - features).square().mean(1, keepdim=True) / features.var()
    kind = functional.binary_cross_entropy_with_logits(
        logits.kind.float(), cells[:, :2].sigmoid(), reduction="none"
    )
    return (
        plant_loss(logits, batch, FALSE_ALARM_COST)
        + 2 * _mean(apart, weight)
        + 0.5 * _mean(kind, weight_by_plant(cover * heeded))
    )


def _around(cells: Tensor) -> Tensor:
    return functional.avg_pool2d(cells, 3, 1, 1).ceil()


def _mean(values: Tensor, weight: Tensor) -> Tensor:
    return (values * weight).sum() / (weight.sum() + 1)
