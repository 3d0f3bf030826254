"""Label images as runs along their rows, which are far fewer than pixels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import scipy
from numpy.typing import NDArray

from weedscout.core.grid import first_pixels
from weedscout.core.tiling import Window

Ints = NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Runs:
    """Parallel arrays, in reading order: `length` pixels of `label` from (row, column).

    They are also a set of pixels. `&`, `|`, `-` and `resized` ignore labels, and give the label 1.
    """

    row: NDArray[np.int32]
    column: NDArray[np.int32]
    length: NDArray[np.int32]
    label: NDArray[np.int32]

    @classmethod
    def of(cls, labels: NDArray[Any]) -> "Runs":
        """The runs of every label but 0."""
        width = labels.shape[1]
        cells = labels.ravel()
        starts = np.empty(cells.size, bool)
        np.not_equal(cells[1:], cells[:-1], out=starts[1:])
        starts[::width] = True
        first = np.flatnonzero(starts)
        label = cells[first]
        kept = np.flatnonzero(label)
        length, first = np.diff(first, append=labels.size)[kept], first[kept]
        row = first // width
        columns = (row, first - row * width, length, label[kept])
        return cls(*(each.astype(np.int32) for each in columns))

    @classmethod
    def of_spans(cls, row: NDArray[Any], start: NDArray[Any], end: NDArray[Any]) -> "Runs":
        """From spans of columns that do not overlap, in any order. They get the label 1."""
        first = row.astype(np.int64) << 32
        edges, times = np.unique(np.append(first + start, first + end), return_counts=True)
        return cls._between(edges[times % 2 == 1])

    @classmethod
    def _between(cls, edges: Ints) -> "Runs":
        row, start = np.divmod(edges[::2], 1 << 32)
        return cls(*np.array([row, start, edges[1::2] - edges[::2], np.ones_like(row)], np.int32))

    @classmethod
    def filling(cls, window: Window) -> "Runs":
        """All of a window, with the label 1."""
        row = np.arange(window.top, window.bottom, dtype=np.int32)
        return cls(row, *(np.full_like(row, each) for each in (window.left, window.width, 1)))

    @classmethod
    def join(cls, parts: Sequence["Runs"]) -> "Runs":
        """The runs of several parts of one image, which do not overlap."""
        if len(parts) == 1:
            return parts[0]
        table = np.concatenate([np.zeros((4, 0), np.int32), *(each.table() for each in parts)], 1)
        return cls(*table[:, np.lexsort((table[1], table[0]))])

    @property
    def end(self) -> NDArray[np.int32]:
        """The column after each run."""
        return self.column + self.length

    @property
    def area(self) -> int:
        """The number of pixels."""
        return int(self.length.sum())

    @cached_property
    def box(self) -> Window:
        """The smallest rectangle around the pixels, of which there must be some."""
        left, top = int(self.column.min()), int(self.row[0])
        return Window(left, top, int(self.end.max()) - left, int(self.row[-1]) + 1 - top)

    @property
    def centroid(self) -> tuple[float, float]:
        """The mean (x, y) of the pixels' centres."""
        middles = [self.column + self.length / 2, self.row + 0.5]
        x, y = np.average(middles, axis=1, weights=self.length).tolist()
        return x, y

    @property
    def middle(self) -> tuple[int, int]:
        """The (x, y) of a pixel that is well among the others: halfway along the longest run."""
        longest = self.length.argmax()
        return int(self.column[longest] + self.length[longest] // 2), int(self.row[longest])

    def __bool__(self) -> bool:
        return len(self.row) > 0

    def __contains__(self, point: tuple[float, float]) -> bool:
        return bool(self._holds((int(point[1] // 1) << 32) + int(point[0] // 1)))

    def __and__(self, other: "Runs") -> "Runs":
        return self._combined(other, np.logical_and)

    def __or__(self, other: "Runs") -> "Runs":
        return self._combined(other, np.logical_or)

    def __sub__(self, other: "Runs") -> "Runs":
        return self._combined(other, np.greater)

    def _combined(self, other: "Runs", keep: Callable[[Ints, Ints], Any]) -> "Runs":
        edges = np.union1d(self._edges(), other._edges())
        inside = keep(self._holds(edges), other._holds(edges))
        return Runs._between(edges[np.diff(inside, prepend=False)])

    def _edges(self) -> Ints:
        """The start and the end of each run in turn, as row × 2³² + column."""
        start = (self.row.astype(np.int64) << 32) + self.column
        return np.column_stack([start, start + self.length]).ravel()

    def _holds(self, places: Ints | int) -> Ints:
        return np.asarray(np.searchsorted(self._edges(), places, "right") % 2)

    def resized(self, old: tuple[int, int], new: tuple[int, int]) -> "Runs":
        """The same area on another grid over the picture: the cells whose centres it holds."""
        top, bottom = (first_pixels(each, old[1], new[1]) for each in (self.row, self.row + 1))
        start, end = (first_pixels(each, old[0], new[0]) for each in (self.column, self.end))
        run, step = spread(bottom - top)
        return Runs.of_spans(top[run] + step, start[run], end[run])

    def labelled(self, label: int) -> "Runs":
        """The same runs, all with one label."""
        return Runs(self.row, self.column, self.length, np.full_like(self.row, label))

    def by_label(self) -> dict[int, "Runs"]:
        """The runs of each label, by rising label."""
        table = self.table()[:, np.argsort(self.label, kind="stable")]
        labels, first = np.unique(table[3], return_index=True)
        parts = np.split(table, first, axis=1)[1:]
        return {label: Runs(*part) for label, part in zip(labels.tolist(), parts, strict=True)}

    def parts(self) -> list["Runs"]:
        """The 8-connected areas of one label."""
        return list(self.relabel(self.areas()).by_label().values())

    def relabel(self, label: NDArray[np.integer]) -> "Runs":
        """The same runs with other labels, less those whose label is now 0."""
        kept = slice(None) if label.all() else label != 0
        return Runs(
            self.row[kept], self.column[kept], self.length[kept], label[kept].astype(np.int32)
        )

    def pixels(self) -> tuple[NDArray[np.int32], Ints, NDArray[np.int32]]:
        """The row, column and label of every pixel."""
        run, step = spread(self.length)
        return self.row[run], self.column[run] + step, self.label[run]

    def pixel_counts(self) -> NDArray[np.float64]:
        """How many pixels each label from 1 has."""
        return np.asarray(np.bincount(self.label - 1, self.length), np.float64)

    def means(self, sums: NDArray[Any]) -> NDArray[np.float64]:
        """For labels from 1, the means over their pixels, given rows of sums over each run."""
        totals = np.column_stack([np.bincount(self.label - 1, each) for each in sums])
        return totals / self.pixel_counts()[:, None]

    def table(self) -> NDArray[np.int32]:
        """One array, from which `Runs(*table)` makes the runs again."""
        return np.stack([self.row, self.column, self.length, self.label])

    def packed(self) -> NDArray[np.signedinteger]:
        """For `unpacked`: the steps from run to run within each label, which compress to half."""
        steps = np.diff(self.table().take(_order(self.label), 1), prepend=np.int32(0))
        return steps.astype(np.int16) if np.abs(steps).max(initial=0) < 2**15 else steps

    @classmethod
    def unpacked(cls, steps: NDArray[np.signedinteger]) -> "Runs":
        """The reverse of `packed`."""
        table = steps.cumsum(axis=1, dtype=np.int32)
        by_column = _order(table[1])
        return cls(*table.take(by_column.take(_order(table[0].take(by_column))), 1))

    def crop(self, left: int, top: int, width: int, height: int) -> "Runs":
        """The runs of a part of the image."""
        row, start = self.row - top, np.maximum(self.column - left, 0)
        length = np.minimum(self.end - left, width) - start
        kept = (row >= 0) & (row < height) & (length > 0)
        return Runs(row[kept], start[kept], length[kept], self.label[kept])

    def moved(self, right: int, down: int) -> "Runs":
        """The same runs, so many pixels further on."""
        return Runs(self.row + down, self.column + right, self.length, self.label)

    def cut(self, side: int) -> "Runs":
        """The same pixels, in runs that end at the edges of square cells."""
        first = self.column // side
        count = (self.end - 1) // side - first + 1
        past = count.cumsum(dtype=np.int32)
        start = (first + count - past).repeat(count)
        start = (start + np.arange(len(start), dtype=np.int32)) * side
        end = start + side
        start[past - count], end[past - 1] = self.column, self.end
        return Runs(self.row.repeat(count), start, end - start, self.label.repeat(count))

    def joined(self) -> "Runs":
        """The same pixels, in as few runs as can be."""
        alike = (np.diff(self.row) == 0) & (np.diff(self.label) == 0)
        goes_on = alike & (self.column[1:] == self.end[:-1])
        first = np.flatnonzero(np.append(True, ~goes_on)[: len(self.row)])
        length = np.add.reduceat(self.length, first, dtype=np.int32)
        return Runs(self.row[first], self.column[first], length, self.label[first])

    def within(self, window: Window) -> "Runs":
        """The runs of a part of the image, left in their places."""
        return self.crop(*window).moved(window.left, window.top)

    def overlaps(self, other: "Runs") -> tuple[Ints, Ints]:
        """The pairs of a label here and one in another image that share pixels, and how many."""
        start, end = self._edges().reshape(-1, 2).T
        other_start, other_end = other._edges().reshape(-1, 2).T
        first = np.searchsorted(other_end, start, side="right")
        here, step = spread(np.searchsorted(other_start, end) - first)
        there = first[here] + step
        shared = np.minimum(end[here], other_end[there]) - np.maximum(
            start[here], other_start[there]
        )
        keys = self.label[here].astype(np.int64) << 32 | other.label[there]
        keys, pair = np.unique(keys, return_inverse=True)
        return np.stack(np.divmod(keys, 1 << 32), 1), np.bincount(pair, shared).astype(np.int64)

    def touching(self) -> Ints:
        """The pairs of indices of runs that share an edge or a corner, the earlier one first."""
        stride = int(self.end.max(initial=0)) + 2
        start = self.row.astype(np.int64) * stride + self.column
        end = start + self.length
        first = np.searchsorted(end, start + stride)
        upper, step = spread(np.searchsorted(start, end + stride, side="right") - first)
        beside = np.flatnonzero(end[:-1] == start[1:])
        return np.stack([np.append(upper, beside), np.append(first[upper] + step, beside + 1)], 1)

    def areas(self) -> Ints:
        """For each run, the number from 1 of its 8-connected area of one label."""
        return areas_of(self.label, self.touching()) + 1

    def paint(self, values: NDArray[Any], shape: tuple[int, int]) -> NDArray[Any]:
        """An image in which each run has its value, and all else is 0."""
        first = self.row.astype(np.int64) * shape[1] + self.column
        edges = np.stack([first, first + self.length], axis=1).ravel()
        with_gaps = np.zeros(len(edges) + 1, values.dtype)
        with_gaps[1::2] = values
        lengths = np.diff(edges, prepend=0, append=shape[0] * shape[1])
        return np.repeat(with_gaps, lengths).reshape(shape)

    def blocks(self, side: int) -> Ints:
        """Each distinct (label, block row, block column), for square blocks of `side` pixels."""
        bits = self.cut(side)
        found = (bits.label, bits.row // side, bits.column // side)
        shape = tuple(int(each.max(initial=0)) + 1 for each in found)
        return np.stack(np.unravel_index(np.unique(np.ravel_multi_index(found, shape)), shape), 1)


NO_RUNS = Runs.join([])


def _order(keys: NDArray[np.int32]) -> NDArray[np.intp]:
    """A stable sort of keys from 0. NumPy takes a tenth of the time for those of 16 bits."""
    return keys.astype(np.min_scalar_type(keys.max(initial=0))).argsort(kind="stable")


def spread(counts: NDArray[Any]) -> tuple[Ints, Ints]:
    """Every (i, j) with j < counts[i], as two arrays."""
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) - (np.cumsum(counts) - counts)[owner]


def areas_of(codes: NDArray[np.integer], touching: Ints) -> Ints:
    """Number the connected areas of one code, given each run's code and the runs that touch."""
    return connected(len(codes), touching.compress(np.equal(*codes[touching].T), axis=0))


def connected(count: int, pairs: Ints) -> Ints:
    """Number the groups that pairs of nodes join, from 0, in the order of their first nodes."""
    graph = scipy.sparse.coo_array((np.ones(len(pairs), bool), tuple(pairs.T)), (count, count))
    return np.asarray(scipy.sparse.csgraph.connected_components(graph, directed=False)[1], np.int64)
