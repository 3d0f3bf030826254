"""Choosing among plants by their embeddings, which have a row per plant and a length of 1."""

import numpy as np
from numpy.typing import NDArray

Embeddings = NDArray[np.floating]
Indices = NDArray[np.intp]

_MOST_COMPARED = 4000
"""Of more plants, so many stand for all."""
_ROUNDS = 10
_AT_ONCE = 20_000


def most_instructive(embedding: Embeddings, doubt: NDArray[np.floating], count: int) -> Indices:
    """The plants whose class would teach most, the best first: doubtful, and unlike each other.

    An answer settles a plant's look-alikes too. So after the most doubtful plant, each next one
    has the most doubt times distance from those before it.
    """
    pool = np.argsort(-doubt, kind="stable")[: max(count, _MOST_COMPARED)]
    looks, doubt = embedding[pool].astype(np.float32), doubt[pool].astype(float)
    apart, chosen = np.full(len(pool), 2.0), list[int]()
    for _ in range(min(count, len(pool))):
        merit = doubt * apart
        merit[chosen] = -1
        chosen.append(int(merit.argmax()))
        # Even twins keep a little, so that their doubt still puts them in order.
        apart = np.minimum(apart, np.maximum(1e-4, 1 - looks @ looks[chosen[-1]]))
    return pool[chosen]


def group_look_alikes(embedding: Embeddings, count: int) -> tuple[Indices, Indices]:
    """At most `count` groups, the largest first: each plant's group, and each group's most typical.

    The groups start from plants that are far apart, so a rare kind gets one of its own.
    """
    if not len(embedding):
        return np.zeros(0, np.intp), np.zeros(0, np.intp)
    sample = np.random.default_rng(0).permutation(len(embedding))[:_MOST_COMPARED]
    looks = embedding[sample].astype(np.float32)
    centres = looks[most_instructive(looks, np.ones(len(looks)), count)]
    for _ in range(_ROUNDS):
        group = (looks @ centres.T).argmax(axis=1)
        centres = unit((np.unique(group)[:, None] == group) @ looks)
    parts = (embedding[at : at + _AT_ONCE] @ centres.T for at in range(0, len(embedding), _AT_ONCE))
    found = [(each.argmax(axis=1), each.max(axis=1)) for each in parts]
    group, likeness = (np.concatenate(each) for each in zip(*found, strict=True))
    ranked = np.argsort(-likeness, kind="stable")
    present, first, sizes = np.unique(group[ranked], return_index=True, return_counts=True)
    order = np.argsort(-sizes, kind="stable")
    return np.argsort(order)[np.searchsorted(present, group)], ranked[first[order]]


def most_alike(embedding: Embeddings, among: Embeddings, count: int) -> tuple[Indices, Embeddings]:
    """For each plant, so many of some others, the most alike first, and their cosines with it."""
    found, others = [], among.astype(np.float32).T
    for at in range(0, len(embedding), _AT_ONCE):
        likeness = embedding[at : at + _AT_ONCE].astype(np.float32) @ others
        rows, ranks = np.arange(len(likeness)), []
        for _ in range(min(count, len(among))):
            ranks.append((best := likeness.argmax(axis=1), likeness[rows, best]))
            likeness[rows, best] = -np.inf
        found.append([np.column_stack(each) for each in zip(*ranks, strict=True)])
    nearest, likeness = (np.concatenate(each) for each in zip(*found, strict=True))
    return nearest, likeness


def unit(rows: Embeddings) -> Embeddings:
    """Each row scaled to a length of 1."""
    return np.asarray(rows / np.linalg.norm(rows, axis=-1, keepdims=True).clip(1e-12))
