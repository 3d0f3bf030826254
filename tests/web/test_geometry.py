"""What corrections do to an observation, on shapes whose truth is known."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from weedscout.classes import BROADLEAF, CROP, GRASS, NO_DATA, SOIL
from weedscout.photo import Photo
from weedscout.project.geometry import Complete, Cut, Layer, Mark, Stroke
from weedscout.project.outlines import describe_plants, plant_at
from weedscout.scene import Observation

SIZE = (200, 100)


def seen(*boxes, size=SIZE, grid=SIZE):
    """An observation with a doubtful grass weed in each (left, top, right, bottom) of the grid."""
    pieces = np.zeros(grid[::-1], np.int32)
    for number, (left, top, right, bottom) in enumerate(boxes, 1):
        pieces[top:bottom, left:right] = number
    probabilities = np.tile(np.float32([0.3, 0.6, 0.1, 0]), (len(boxes), 1))
    return Observation(Photo(np.zeros((1, 1, 3), np.uint8), size), pieces, probabilities)


def corrected(observation, *corrections, sensitivity=0.5):
    layer = Layer(corrections, observation.photo.size, observation.pieces.shape[::-1])
    return layer.apply(observation).scene(sensitivity)


def marked(observation, x, y, code):
    scene = observation.scene()
    return Mark.of_plant(scene, plant_at(scene, x, y), code)


@given(st.integers(0, 99), st.integers(40, 190), st.integers(30, 150))
def test_marking_a_plant_changes_its_pixels_and_no_others(seed, width, height):
    corners = np.random.default_rng(seed).integers(0, 26, (6, 2))
    observation = seen(*np.hstack([corners, corners + 4]), size=(width, height), grid=(40, 30))
    before = observation.scene()
    for plant in describe_plants(before):
        assert plant_at(before, *plant["point"]) == plant["plant"]
        after = corrected(observation, marked(observation, *plant["point"], CROP))
        assert np.array_equal(after.grid_mask == CROP, before.labels == plant["plant"])
        assert np.array_equal(after.mask > 0, before.mask > 0)


def test_a_mark_holds_at_every_sensitivity():
    observation = seen((10, 10, 30, 30), (60, 10, 80, 30), (110, 10, 130, 30))
    marks = [marked(observation, 20, 20, CROP), marked(observation, 70, 20, BROADLEAF)]
    for sensitivity, unmarked in ((0.01, CROP), (0.99, GRASS)):
        mask = corrected(observation, *marks, sensitivity=sensitivity).mask
        assert mask[20, [20, 70, 120]].tolist() == [CROP, BROADLEAF, unmarked]


def test_a_mark_leaves_no_rim_when_another_model_outlines_the_plant_wider():
    mark = marked(seen((20, 20, 60, 60)), 30, 30, CROP)
    coarser = seen((9, 9, 32, 31), (32, 9, 36, 14), grid=(100, 50))
    assert corrected(coarser, mark).counts() == {"crop": 1, "grass": 1, "broadleaf": 0, "weed": 0}
    assert corrected(coarser, mark).mask[18, 18] == CROP


def test_a_small_mark_does_not_take_over_a_large_plant_that_another_model_joins_to_it():
    mark = marked(seen((20, 20, 30, 30)), 25, 25, CROP)
    mask = corrected(seen((20, 20, 120, 60)), mark).mask
    assert (mask[25, 25], mask[40, 100]) == (CROP, GRASS)


def test_a_mark_stays_where_another_model_finds_nothing():
    mark = marked(seen((20, 20, 30, 30)), 25, 25, CROP)
    assert corrected(seen(), mark).plants.area_px.tolist() == [100]


@given(st.floats(20, 60), st.floats(20, 60), st.sampled_from([(200, 100), (77, 39)]))
def test_a_cut_at_any_slant_splits_a_plant_on_any_grid(x0, x1, grid):
    observation = seen((1, 5, grid[0] // 2, grid[1] - 5), grid=grid)
    assert len(corrected(observation, Cut([(x0, 0), (x1, 99)])).plants) == 2


def test_marking_the_larger_half_of_a_split_pair_leaves_the_other():
    observation, cut = seen((10, 10, 110, 40)), Cut([(90, 0), (95, 50)])
    halves = corrected(observation, cut)
    mark = Mark.of_plant(halves, plant_at(halves, 20, 20), CROP)
    assert corrected(observation, cut, mark).mask[20, [20, 105]].tolist() == [CROP, GRASS]


def test_the_brush_paints_and_rubs_out_only_what_it_covers():
    strokes = [Stroke(BROADLEAF, [(150, 50)], 10), Stroke(SOIL, [(-5, 15), (45, 15)], 10)]
    scene = corrected(seen((10, 10, 30, 30)), *strokes, Stroke(CROP, [(900, -900)], 5))
    assert scene.mask[[15, 28], 20].tolist() == [SOIL, GRASS]
    [disc] = scene.plants[scene.plants.code == BROADLEAF].rows()
    assert abs(disc["x"] - 150) < 1 and abs(disc["y"] - 50) < 1
    assert 280 < disc["area_px"] < 360


def test_a_confirmed_photo_takes_no_plants_from_a_later_model():
    mark = marked(seen((20, 20, 30, 30)), 25, 25, CROP)
    scene = corrected(seen((18, 18, 32, 32), (90, 20, 99, 30)), mark, Complete())
    assert scene.plants.area_px.tolist() == [100]


def test_a_cut_is_not_claimed_as_soil():
    assert (Layer([Cut([(0, 0), (50, 50)])], SIZE, SIZE).codes == NO_DATA).all()


def test_an_outline_has_its_hole():
    ring = corrected(seen((10, 10, 60, 60)), Stroke(SOIL, [(35, 35)], 8))
    [plant] = describe_plants(ring)
    outer, hole = (np.reshape(each, (-1, 2)) for each in plant["outline"])
    assert (outer.min(), outer.max()) == (10.5, 59.5)
    assert abs(hole - 35).max() < 11
