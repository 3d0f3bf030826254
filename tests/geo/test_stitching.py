"""Pieces of neighbouring tiles are one plant where both tiles saw the same plant."""

import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.painted import scattered
from weedscout.aerial.mosaic import Mosaic
from weedscout.aerial.mosaic_scene import MosaicScene
from weedscout.batch.mosaic_job import observe_mosaic
from weedscout.batch.runner import Runner
from weedscout.classify.decision import classify
from weedscout.core.observation import Appearance
from weedscout.core.plants import Plants
from weedscout.core.runs import Runs
from weedscout.core.tiling import Window, cut_tiles, map_tiles
from weedscout.segment.stitch import HALO_PX, Stitcher
from weedscout.storage.cache import Cache, arrays_of, nest

CROP = np.array([[1, 0, 0, 0]], np.float32)


def stitched(views, side=256, stems=None):
    """The plants, when each tile in turn sees its part of the next label image."""
    size = views[0].shape[::-1]
    stitcher = Stitcher(size, size)
    for index, tile in enumerate(cut_tiles(size, side, HALO_PX)):
        labels = views[index % len(views)]
        result = {
            "runs": Runs.of(labels).crop(*tile.seen).packed(),
            "green_share": np.ones(labels.max()),
            "probabilities": CROP.repeat(labels.max(), axis=0),
            "stems": np.full((labels.max(), 2), np.nan) if stems is None else stems,
            **nest("appearance", arrays_of(Appearance.blank(labels.max()))),
        }
        stitcher.add(tile, result)
    return stitcher.finish()[0].numbered()


def strip(*spans):
    """A label image with a border at x = 256, from (label, first column, end column)."""
    labels = np.zeros((10, 512), np.int32)
    for label, start, end in spans:
        labels[:, start:end] = label
    return labels


@settings(max_examples=20)
@given(seed=st.integers(0, 10**6), side=st.sampled_from([96, 256]))
def test_touching_plants_with_loose_leaves_come_through_whole(seed, side):
    rng = np.random.default_rng(seed)
    labels, stems = np.zeros((600, 700), np.int32), rng.uniform(0, (700, 600), (150, 2))
    for plant, stem in enumerate(stems, 1):
        for ends in (stem + rng.uniform(-40, 40, (3, 2, 2))).astype(int).tolist():
            cv2.line(labels, *ends, plant, 6)
    whole = Plants.of_runs(Runs.of(labels), (700, 600), (700, 600), CROP.repeat(150, 0), stems)

    def table(plants):
        return sorted(tuple(row.values())[1:-1] for row in plants.rows())

    assert table(stitched([labels], side, stems)) == table(whole)


@pytest.mark.parametrize(
    ("left", "right", "widths"),
    [
        # Two plants of one class meet at the border, or near it, where the tiles differ a little.
        ([(1, 200, 256), (2, 256, 300)], [(1, 200, 256), (2, 256, 300)], [56, 44]),
        ([(1, 200, 259), (2, 259, 300)], [(1, 200, 253), (2, 253, 300)], [56, 44]),
        # The right tile lumps a weed with the crop, on ground that is not its own.
        ([(1, 200, 215), (2, 215, 300)], [(1, 200, 300)], [15, 85]),
        # The right tile takes a leaf tip for a plant, of which it owns a sliver.
        ([(1, 150, 260)], [(1, 150, 240), (2, 240, 260)], [110]),
        # Each ties a loose leaf to another plant: the plants stay two.
        (
            [(1, 150, 230), (1, 250, 262), (2, 280, 360)],
            [(1, 150, 230), (2, 250, 262), (2, 280, 360)],
            [86, 86],
        ),
    ],
)
def test_tiles_that_disagree_neither_merge_plants_nor_add_any(left, right, widths):
    plants = stitched([strip(*left), strip(*right)], stems=np.zeros((2, 2)))
    assert (plants.area_px // 10).tolist() == widths


def test_a_stored_mosaic_is_read_by_window_without_the_model(
    tmp_path, blobs, painted, geotiff, paint_model
):
    mask = blobs(3, (500, 300))
    path = geotiff(tmp_path / "a.tif", painted(mask))
    cache, options = Cache(tmp_path / "cache"), {"key": "contents", "tile_px": 128}
    first = observe_mosaic(Mosaic.open(path, 2), Runner(paint_model, cache), **options)

    idle = type(paint_model)()
    idle.observe = None
    moved = Mosaic.open(shutil.copy(path, tmp_path / "b.tif"), 2)
    seen = observe_mosaic(moved, Runner(idle, cache), **options)
    plants, window = seen.evidence.plants, Window(100, 90, 300, 170)
    assert list(plants.rows()) == list(first.evidence.plants.rows())
    scene = MosaicScene.decided(seen, classify(seen.evidence, idle.classifier))
    assert np.array_equal(scene.mask(window), mask[window.slices()])
    everything = seen.runs(Window(0, 0, 500, 300))
    assert np.array_equal(np.bincount(everything.label, everything.length)[1:], plants.area_px)


def test_embeddings_stay_with_the_tiles_until_they_are_asked_for(
    tmp_path, painted, geotiff, paint_model
):
    class Measuring(type(paint_model)):
        def describe(self, seen):
            if not len(areas := seen.runs.pixel_counts()):
                return seen
            embedding = np.column_stack([areas, -areas]).astype(np.float16)
            return replace(seen, appearance=replace(seen.appearance_or_blank, embedding=embedding))

    class Counting(Cache):
        loads = 0

        def load(self, key):
            self.loads += 1
            return super().load(key)

    mask = np.pad(scattered(*[1] * 40), ((8, 0), (500, 0)))
    mask *= np.random.default_rng(0).random(mask.shape) < 0.97
    mosaic, cache = (
        Mosaic.open(geotiff(tmp_path / "a.tif", painted(mask)), 2),
        Counting(tmp_path / "c"),
    )
    evidence = observe_mosaic(mosaic, Runner(Measuring(), cache), tile_px=128).evidence
    loads, area = cache.loads, evidence.plants.area_px
    large = evidence.appearance[area > np.median(area)][::-1].embedding
    classify(evidence, paint_model.classifier)
    assert cache.loads == loads and large.shape[1] == 2
    assert np.array_equal(large, np.outer(area[area > np.median(area)][::-1], (1, -1)))
    assert np.array_equal(evidence.appearance.embedding[3], (area[3], -area[3]))


@given(seed=st.integers(0, 1000), scale=st.sampled_from([1, 500]))
def test_packed_runs_come_back_as_they_were(seed, scale):
    labels = np.random.default_rng(seed).integers(0, 4, (seed % 7 + 1, 90)) ** 3
    runs = Runs(*Runs.of(labels).table() * np.int32(scale))
    assert np.array_equal(Runs.unpacked(runs.packed()).table(), runs.table())


@given(st.integers(1, 40), st.integers(1, 40), st.sampled_from([8, 32, 64]))
def test_maps_made_by_tile_equal_those_of_the_whole(columns, rows, side):
    picture = np.random.default_rng(0).integers(0, 256, (4 * rows, 4 * columns), np.uint8)

    def maps(part):
        return [cv2.dilate(part, np.ones((9, 9), np.uint8))[None], part[None, ::4, ::4]]

    for tiled, whole in zip(map_tiles(maps, picture, side, 4), maps(picture), strict=True):
        assert np.array_equal(tiled, whole)
