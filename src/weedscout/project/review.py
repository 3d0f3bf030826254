"""Choosing the plants to review: those whose answers would teach the model most."""

import base64
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from weedscout.classify.look_alikes import most_instructive
from weedscout.core.tiling import Window
from weedscout.images.close_up import box_around
from weedscout.project.result import Result
from weedscout.project.results import Results

MAX_REVIEW = 96
"""The most plants that one call for review gives. Marking them makes room for the next."""

_POOL = 4 * MAX_REVIEW
"""They are chosen from so many of the least certain."""
_LEVELS = 127


class Candidate(NamedTuple):
    """What a summary keeps of an unchecked plant."""

    confidence: float
    number: int
    look: str
    """Its embedding, as bytes in Base64."""


def candidates(result: Result) -> list[Candidate]:
    """The least certain plants of a picture, in that order."""
    plants = result.doubtful(2 * MAX_REVIEW if result.record.mosaic else MAX_REVIEW)
    numbers = result.number_of(plants.id)
    looks = np.rint(result.prediction.looks(numbers) * _LEVELS).astype(np.int8)
    texts = (base64.b64encode(each.tobytes()).decode() for each in looks)
    return list(map(Candidate, plants.confidence.tolist(), numbers.tolist(), texts))


def most_worth_asking(
    results: Results, offered: Iterable[tuple[int, Candidate]], limit: int
) -> list[dict[str, Any]]:
    """Of candidates with their photos, the doubtful ones that are unlike each other, described."""
    # Ties go by place, so that one answer never reshuffles the rest.
    pool = sorted(offered, key=lambda each: (each[1].confidence, each[0], each[1].number))[:_POOL]
    if not pool:
        return []
    looks = np.stack([np.frombuffer(base64.b64decode(each.look), np.int8) for _, each in pool])
    doubt = 1 - np.array([each.confidence for _, each in pool])
    chosen = [pool[each] for each in most_instructive(looks / _LEVELS, doubt, limit)]
    numbers, described = defaultdict(list), {}
    for photo, each in chosen:
        numbers[photo].append(each.number)
    for photo, own in numbers.items():
        result = results.get(photo)
        for plant in result.described(result.select(result.ids_of(np.array(own)))):
            bounds = Window(*(plant[side] for side in Window._fields))
            where = {"photo": photo, "photo_name": result.record.name}
            where["box"] = box_around(bounds, result.record.size)
            described[photo, result.number_of(plant["plant"])] = plant | where
    keys = ((photo, each.number) for photo, each in chosen)
    return [described[key] for key in keys if key in described]
