"""What corrections do to an observation, on shapes whose truth is known."""

from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from weedscout.aerial.observed_photo import ObservedPhoto
from weedscout.aerial.placing import Placing
from weedscout.aerial.viewpoint import Viewpoint
from weedscout.classes import BROADLEAF, CROP, GRASS, NO_DATA, SOIL
from weedscout.classify.decision import classify
from weedscout.classify.evidence import Evidence
from weedscout.classify.settings import Classifier
from weedscout.core.grid import resize_codes
from weedscout.core.observation import Observation
from weedscout.core.photo import Photo
from weedscout.core.runs import Runs
from weedscout.core.tiling import Window
from weedscout.images.overlay import encode_overlay
from weedscout.project.corrections import (
    Complete,
    Cut,
    Join,
    PlantMark,
    SpeciesMark,
    Stroke,
    decode,
    encode,
)
from weedscout.project.layer import Layer
from weedscout.project.photos import PhotoRecord
from weedscout.project.prediction import PhotoPrediction
from weedscout.project.result import Result

SIZE = (200, 100)


def seen(*boxes, size=SIZE, grid=SIZE, numbers=None, stems=None):
    """An observation with a doubtful grass weed in each (left, top, right, bottom) of the grid."""
    pieces = np.zeros(grid[::-1], np.int32)
    for index, (left, top, right, bottom) in enumerate(boxes):
        pieces[top:bottom, left:right] = numbers[index] if numbers else index + 1
    probabilities = np.tile(np.float32([0.3, 0.6, 0.1, 0]), (len(boxes), 1))
    photo = Photo(np.zeros((1, 1, 3), np.uint8), size)
    return Observation.of_labels(photo, pieces, probabilities, stems and np.array(stems, float))


def result_of(observation, *corrections, sensitivity=0.5):
    evidence, runs = Evidence.of(observation)
    observed = ObservedPhoto(observation.photo, runs, evidence)
    decision, preview = classify(evidence, Classifier()), encode_overlay(observation.photo.rgb)
    prediction = PhotoPrediction(observed, decision, Path(), Viewpoint(), preview)
    record = PhotoRecord(1, "a.jpg", "a.jpg", prediction.size, None, 0, False, Placing())
    stored = [decode(*encode(each)) for each in corrections]
    return Result(record, Layer(prediction).then(stored), sensitivity)


def corrected(*arguments, **options):
    return result_of(*arguments, **options).scene


def marked(observation, x, y, code, *earlier):
    result = result_of(observation, *earlier)
    return PlantMark(code, result.pixels(result.plant_at((x, y))))


def bitmap_of(cells, size):
    return cells.paint(cells.label, size[::-1]) > 0


@given(st.integers(0, 99), st.integers(1, 60), st.integers(1, 60))
def test_runs_behave_as_bitmaps(seed, width, height):
    one, other = np.random.default_rng(seed).random((2, 12, 17)) < 0.5
    first, second = Runs.of(one), Runs.of(other)
    assert np.array_equal(bitmap_of(first & second, (17, 12)), one & other)
    assert np.array_equal(bitmap_of(first | second, (17, 12)), one | other)
    assert np.array_equal(bitmap_of(first - second, (17, 12)), one & ~other)
    assert first.area == one.sum() and first.middle in first
    assert len(first.parts()) == cv2.connectedComponents(one.view(np.uint8))[0] - 1
    resized = first.resized((17, 12), (width, height))
    assert np.array_equal(bitmap_of(resized, (width, height)), resize_codes(one, (width, height)))


@given(st.integers(0, 99), st.integers(40, 190), st.integers(30, 150))
def test_marking_a_plant_changes_it_and_no_other(seed, width, height):
    corners = np.random.default_rng(seed).integers(0, 26, (6, 2))
    boxes, stems = np.hstack([corners, corners + 4]), (corners + 1.5).tolist()
    observation = seen(*boxes, size=(width, height), grid=(40, 30), stems=stems)
    before = result_of(observation)
    for plant in before.plants():
        assert before.plant_at(plant["point"]) == plant["plant"]
        after = result_of(observation, marked(observation, *plant["point"], CROP))
        assert np.array_equal(after.scene.labels, before.scene.labels)
        change = {"class": "crop", "confidence": 1, "type_confidence": None, "checked": True}
        assert after.plants() == [
            each | change if each == plant else each for each in before.plants()
        ]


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
    mark = marked(observation, 20, 20, CROP, cut)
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


def test_confirming_a_window_leaves_the_plants_outside_it():
    observation = seen((20, 20, 30, 30), (90, 20, 110, 30), (150, 20, 160, 30))
    assert corrected(observation, Complete(Window(0, 0, 100, 100))).plants.left.tolist() == [
        90,
        150,
    ]


def test_labels_leave_out_cuts_unchecked_plants_and_rims():
    mark = marked(seen((20, 20, 40, 40)), 25, 25, CROP)
    result = result_of(seen((18, 18, 42, 42), (90, 20, 99, 30)), mark, Cut([(150, 0), (150, 99)]))
    codes = result.codes(Window(0, 0, *SIZE), unchecked=False)
    assert codes[25, [5, 19, 25, 95, 150]].tolist() == [SOIL, NO_DATA, CROP, NO_DATA, NO_DATA]


def test_an_outline_has_its_holes_and_its_loose_parts():
    observation = seen((10, 10, 60, 60), (80, 10, 90, 20), numbers=[1, 1])
    [plant] = result_of(observation, Stroke(SOIL, [(35, 35)], 8)).plants()
    rings = sorted((np.reshape(each, (-1, 2)) for each in plant["outline"]), key=lambda r: r.max())
    hole, outer, loose = rings
    assert (outer.min(), outer.max(), loose.max()) == (10.5, 59.5, 89.5)
    assert abs(hole - 35).max() < 11


@pytest.mark.parametrize(
    ("x", "areas"),
    [(40, [1080, 400]), (75, [1000, 500]), (170, [1500])],
    ids=["through", "between", "beside"],
)
def test_loose_leaves_stay_with_their_side_of_a_cut(x, areas):
    boxes = [(20, 10, 70, 30), (80, 10, 100, 30), (105, 10, 115, 20)]
    observation = seen(*boxes, numbers=[1, 1, 1], stems=[[25, 20]] * 3)
    plants = corrected(observation, Cut([(x, 0), (x, 50)])).plants
    assert plants.area_px.tolist() == areas
    assert plants.left[~np.isnan(plants.stem[:, 0])].tolist() == [20]


def test_a_leaf_tip_that_a_cut_severs_is_no_plant_of_its_own():
    upper, stalk, lower, tip = (
        (10, 10, 90, 25),
        (20, 25, 24, 40),
        (10, 40, 50, 60),
        (80, 25, 84, 36),
    )
    observation = seen(upper, stalk, lower, tip, numbers=[1] * 4)
    plants = corrected(observation, Cut([(0, 30), (120, 30)])).plants
    assert plants.area_px.tolist() == [1200 + 2 * 20, 800 + 36 + 20]


def test_one_bent_cut_can_part_three_plants():
    around = Cut([(40, 0), (40, 50), (70, 50), (70, 0)])
    assert len(corrected(seen((10, 10, 110, 30)), around).plants) == 3


def test_a_stroke_joins_other_strokes_but_no_neighbour_of_its_class():
    observation = seen((10, 10, 30, 30))
    neighbour = marked(observation, 20, 20, GRASS)
    strokes = [Stroke(GRASS, [(50, 20), (28, 20)], 3), Stroke(GRASS, [(45, 40), (45, 20)], 3)]
    recalled = marked(observation, 45, 35, CROP, neighbour, *strokes)
    scene = corrected(observation, neighbour, *strokes, recalled)
    assert len(scene.plants) == 2
    assert scene.mask[20, [15, 35]].tolist() == [GRASS, CROP]


def test_a_stroke_from_a_marked_plant_adds_to_it_and_keeps_its_stem():
    observation = seen((10, 10, 30, 30), stems=[[12, 13]])
    corrections = marked(observation, 20, 20, CROP), Stroke(CROP, [(25, 20), (60, 20)], 3)
    [plant] = corrected(observation, *corrections).plants.rows()
    assert (plant["stem_x"], plant["stem_y"]) == (12, 13) and plant["width"] > 50


@given(st.integers(0, 999))
def test_any_run_of_corrections_leaves_a_sound_table(seed):
    rng = np.random.default_rng(seed)
    corners = rng.integers(0, 50, (12, 2))
    boxes = np.hstack([corners, corners + rng.integers(1, 14, (12, 2))])
    numbers, stems = rng.integers(1, 9, 12).tolist(), (corners + 0.5).tolist()
    observation = seen(*boxes, size=(150, 140), grid=(64, 60), numbers=numbers, stems=stems)
    result, corrections = result_of(observation), []
    for _ in range(8):
        code, line = int(rng.integers(5)), rng.uniform(-20, 170, (3, 2)).tolist()
        choices = [Stroke(code, line, rng.uniform(0.2, 12)), Cut(line)]
        choices += [PlantMark(code, result.pixels(each)) for each in result.table.id[:2]]
        pieces = [result.pixels(each) for each in result.table.id[-2:]]
        choices += [Join(Runs.join(pieces)), *(SpeciesMark("a", code, each) for each in pieces)]
        choices.append(Complete(Window(*rng.integers(0, 90, 4).tolist())))
        corrections.append(choices[rng.integers(len(choices))])
        result = Result(result.record, result.layer.then(corrections[-1:]), 0.5)

    plants = result.plants()
    assert plants == result_of(observation, *corrections).plants()
    areas = np.bincount(resize_codes(result.scene.labels, (150, 140)).ravel())[1:]
    assert [plant["area_px"] for plant in plants] == areas.tolist()
    assert [result.plant_at(plant["point"]) for plant in plants] == result.table.id.tolist()
    stems = result.table.stem[~np.isnan(result.table.stem[:, 0])]
    drawn = sum(each.brushed and each.is_plant for each in result.layer.shapes.values())
    assert len(stems) <= len(set(numbers)) + drawn
