"""Areas of a picture as runs along its rows, which are far fewer than its pixels."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Runs:
    """Runs in reading order. Each covers columns `start` to `end`, less one, and has a `value`."""

    shape: tuple[int, int]
    row: Indices
    start: Indices
    end: Indices
    value: Indices

    @classmethod
    def of(cls, picture: NDArray[Any]) -> "Runs":
        """The runs of equal values other than 0."""
        height, width = picture.shape
        flat = picture.ravel()
        begins = np.ones(flat.size + 1, bool)
        np.not_equal(flat[1:], flat[:-1], out=begins[1:-1])
        begins[::width] = True
        edges = np.flatnonzero(begins)
        value = flat[edges[:-1]].astype(np.intp)
        kept = np.flatnonzero(value)
        row, start = np.divmod(edges[kept], width)
        return cls((height, width), row, start, edges[kept + 1] - row * width, value[kept])

    @cached_property
    def length(self) -> Indices:
        """The pixels in each run."""
        return self.end - self.start

    def with_values(self, value: NDArray[np.integer]) -> "Runs":
        """The same runs with other values, less those whose value is now 0."""
        kept = value != 0
        return replace(
            self, row=self.row[kept], start=self.start[kept], end=self.end[kept], value=value[kept]
        )

    def paint(self) -> NDArray[np.int32]:
        """The picture of the values."""
        height, width = self.shape
        edges = np.column_stack([self.start, self.end]) + self.row[:, None] * width
        values = np.zeros(edges.size + 1, np.int32)
        values[1::2] = self.value
        lengths = np.diff(edges.ravel(), prepend=0, append=height * width)
        return values.repeat(lengths).reshape(self.shape)

    def pixels(self) -> tuple[Indices, Indices, Indices]:
        """The row, column and value of every pixel."""
        columns = _ranges(self.start, self.length)
        return self.row.repeat(self.length), columns, self.value.repeat(self.length)

    @cached_property
    def touching(self) -> tuple[Indices, Indices]:
        """Every pair of runs that touch, by a side or a corner; the earlier run comes first."""
        # On one line, with gaps between the rows, the runs below a run are a range in a search.
        stride = self.shape[1] + 2
        start, end = self.row * stride + self.start, self.row * stride + self.end
        first_below = np.searchsorted(end, start + stride)
        count = np.searchsorted(start, end + stride, side="right") - first_below
        beside = np.flatnonzero(end[:-1] == start[1:])
        earlier = np.concatenate([np.arange(len(start)).repeat(count), beside])
        return earlier, np.concatenate([_ranges(first_below, count), beside + 1])

    def areas(self, codes: NDArray[np.integer]) -> Indices:
        """For each run, its 8-connected area of one code, counted from 0 in reading order."""
        earlier, later = self.touching
        alike = codes[earlier] == codes[later]
        low, high = earlier[alike], later[alike]
        root = np.arange(len(codes))
        while len(low):
            root[high] = low
            while not np.array_equal(above := root[root], root):
                root = above
            low, high = root[low], root[high]
            apart = low != high
            low, high = np.minimum(low, high)[apart], np.maximum(low, high)[apart]
        return (np.cumsum(root == np.arange(len(root))) - 1)[root]


def _ranges(first: Indices, count: Indices) -> Indices:
    """Ranges of `count` numbers from each `first`, one after another."""
    return np.arange(count.sum()) + (first - np.cumsum(count) + count).repeat(count)
