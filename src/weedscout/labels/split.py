"""Dividing samples into training, validation and test parts."""

import random
from collections import Counter, defaultdict
from collections.abc import Sequence

from weedscout.labels.dataset import Sample


def split_samples(
    samples: Sequence[Sample], shares: Sequence[float], seed: int = 0
) -> list[list[Sample]]:
    """Parts for the shares of (train, val) or (train, val, test), each in the samples' order.

    A group stays in one part, and each class of a folder-per-class set is divided by the shares.
    A split that the folders give is kept; a part that they lack is taken from their training
    samples. With two shares, the samples of a given test split are in neither part.
    """
    names = ("train", "val", "test")[: len(shares)]
    given = {sample.split for sample in samples} - {"train"}
    free = [sample for sample in samples if sample.split in (None, "train")]
    open_shares = {
        name: share
        for name, share in zip(names, shares, strict=True)
        if name not in given and share > 0
    }
    part_of = _deal(free, open_shares, seed)
    parts: dict[str, list[Sample]] = defaultdict(list)
    for sample in samples:
        kept = sample.split in ("val", "test")
        parts[str(sample.split) if kept else part_of[sample.group]].append(sample)
    return [parts[name] for name in names]


def _deal(samples: list[Sample], shares: dict[str, float], seed: int) -> dict[str, str]:
    """Give each group, in random order, to the part that is furthest behind in its classes."""
    groups: dict[str, Counter[int | None]] = defaultdict(Counter)
    for sample in samples:
        groups[sample.group][sample.code] += 1
    order = list(groups)
    random.Random(seed).shuffle(order)
    dealt: dict[str, Counter[int | None]] = {name: Counter() for name in shares}
    part_of = {}
    for group in order:
        classes = groups[group]
        fill = {
            name: sum(dealt[name][code] * count for code, count in classes.items()) / share
            for name, share in shares.items()
        }
        part_of[group] = min(fill, key=fill.__getitem__)
        dealt[part_of[group]].update(classes)
    return part_of
