"""A simulated machine over drawn ground, whose true masks stand in for the model."""

import json
import re
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from weedscout.classes import BROADLEAF, CROP, GRASS
from weedscout.classify.evidence import Evidence
from weedscout.classify.scene import Scene
from weedscout.classify.settings import Classifier
from weedscout.core.photo import Photo, Unjudged
from weedscout.errors import PhotoError, WeedscoutError
from weedscout.synthetic.soil import draw_soil
from weedscout.video import Boom, GroundPoints, Mount, Overhead, Tracker

SIZE, FOCAL_PX, HEIGHT_MM, MM_PER_PX = (320, 240), 300, 750, 2.5
SPEED, RATE = 500, 5
WEEDS = [(1000, 250), (1380, -150), (1750, 150), (1760, -250)]
ROW = [(north, 40) for north in range(75, 4000, 150)]
BOOM = Boom(6, width=0.6, distance=0.5, latency=0.1, margin=0.01)
SOIL = draw_soil(np.random.default_rng(0), (800, 1600))
TO_FIELD = np.array([[0, -1 / MM_PER_PX, 399.5], [-1 / MM_PER_PX, 0, 1599.5], [0, 0, 1]])
"""From mm north and west to the pixels of the drawn ground."""


def sown(*groups):
    """A mask with discs: each group is a class code, a radius in mm, and places."""
    mask = np.zeros(SOIL.shape[:2], np.uint8)
    for code, radius, places in groups:
        for x, y, _ in np.column_stack([places, np.ones(len(places))]) @ TO_FIELD.T:
            cv2.circle(mask, (round(16 * x), round(16 * y)), int(16 * radius / 2.5), code, -1, 8, 4)
    return mask


MAIZE_FIELD = sown((CROP, 35, ROW), (BROADLEAF, 15, WEEDS))


def lens(pitch=-90, heading=0):
    """From mm ahead and left to a frame's pixels, worked out apart from the product."""
    sin, cos = np.sin(np.radians(-pitch)), np.cos(np.radians(-pitch))
    rays = np.array([[0, -1, 0], [-sin, 0, HEIGHT_MM * cos], [cos, 0, HEIGHT_MM * sin]])
    return [[FOCAL_PX, 0, 160], [0, FOCAL_PX, 120], [0, 0, 1]] @ rays @ pose(0, 0, heading)


def pose(north, west=0, turn=0):
    """From the machine's axes to the field's."""
    sin, cos = np.sin(np.radians(turn)), np.cos(np.radians(turn))
    return np.array([[cos, -sin, north], [sin, cos, west], [0, 0, 1]])


def through(matrix, places):
    return cv2.perspectiveTransform(np.array([places], float), np.array(matrix, float))[0]


def straight(frames, start=500):
    return [pose(start + n * SPEED / RATE) for n in range(frames)]


def scenes(mask, poses, camera):
    for each in poses:
        way = [[1, 0, -0.5], [0, 1, -0.5], [0, 0, 1]] @ camera @ np.linalg.inv(TO_FIELD @ each)
        rgb = cv2.warpPerspective(SOIL, way, SIZE, borderMode=cv2.BORDER_REFLECT)
        codes = cv2.warpPerspective(mask, way, SIZE, flags=cv2.INTER_NEAREST)
        yield Scene.from_mask(Photo.from_array(rgb), codes)


def drive(poses, mask=MAIZE_FIELD, pitch=-90, heading=0, spoil=None, age=None, **settings):
    """The JSON lines of a drive."""
    settings = {"mount": Mount(0.75, pitch, focal_px=FOCAL_PX, heading=heading)} | settings
    tracker = Tracker(SimpleNamespace(classifier=Classifier(knows_only_maize=True)), **settings)
    lines = []
    for index, scene in enumerate(scenes(mask, poses, lens(pitch, heading))):
        scene = (spoil and spoil(index, scene)) or scene
        frame = tracker.add(scene, index, index / RATE, age and time.monotonic() - age)
        lines.append(json.loads(frame.json_line()))
    return lines


def sprayed(lines, latency=BOOM.latency):
    """Each stretch that gets wet, as (nozzle, from, to) in seconds, if each plan ends the last."""
    ticks = np.arange(0, lines[-1]["time"] + 3, 0.002)
    is_open = np.zeros((7, len(ticks)), bool)
    for line in (line for line in lines if line["nozzles"] is not None):
        is_open[:, ticks >= line["time"]] = False
        for pulse in line["nozzles"]:
            start = max(pulse["open"], line["time"])
            is_open[pulse["nozzle"], (ticks >= start) & (ticks < pulse["close"])] = True
    nozzle, tick = np.nonzero(np.diff(is_open))
    return np.column_stack([nozzle[::2], ticks[tick].reshape(-1, 2) + latency])


def assert_only_the_weeds_are_sprayed(lines):
    # The boom starts at 0, and wets 15 mm of weed and 10 mm of margin on either side.
    expected = [(1, 975, 1025), (2, 1725, 1775), (5, 1355, 1405), (6, 1735, 1785)]
    np.testing.assert_allclose(
        sprayed(lines) * (200, SPEED, SPEED), np.multiply(expected, (200, 1, 1)), atol=12
    )


@pytest.mark.parametrize(("pitch", "heading"), [(-90, 0), (-60, 0), (-90, 90), (-75, 180)])
def test_stems_speed_row_and_nozzles_are_true_on_the_ground(pitch, heading):
    poses = straight(19)
    lines = drive(poses, pitch=pitch, heading=heading, boom=BOOM)
    assert [line["status"] for line in lines] == ["lost"] + ["ok"] * 18
    assert lines[0]["speed_mm_s"] is lines[0]["nozzles"] is None
    for line, machine in list(zip(lines, poses, strict=True))[5:]:
        assert line["speed_mm_s"] == pytest.approx(SPEED, rel=0.02)
        assert (line["drift_mm_s"], 5 * line["turn_deg_s"]) == pytest.approx((0, 0), abs=6)
        assert line["row"]["row"] == 1
        assert line["row"]["offset_mm"] == pytest.approx(40, abs=5)
        assert line["row"]["heading_deg"] == pytest.approx(0, abs=0.6)
        for plant in (each for each in line["plants"] if 30 < each["y"] < 210):
            stem = through(machine, [(plant["stem_ahead_mm"], plant["stem_left_mm"])])
            if plant["class"] == "crop":
                assert (plant["row"], plant["clearance_mm"]) == (1, None)
            elif 15 < plant["x"] < 305:
                assert np.hypot(*(stem - WEEDS).T).min() < 4
                assert plant["clearance_mm"] == pytest.approx(
                    np.hypot(*(stem - ROW).T).min(), abs=6
                )
    if heading != 180:  # looking back, it sees the weeds only as the boom reaches them
        assert_only_the_weeds_are_sprayed(lines)


def test_between_two_searches_the_row_moves_with_the_ground(monkeypatch):
    searches, search = [], Evidence.with_rows
    monkeypatch.setattr(Evidence, "with_rows", lambda *given: searches.append(1) or search(*given))
    poses = [pose(900 + 25 * n, -3 * n, n / 2) for n in range(17)]
    for n, line in list(enumerate(drive(poses)))[8:]:
        assert line["row"]["offset_mm"] == pytest.approx(40 + 3 * n, abs=5)
        assert line["row"]["heading_deg"] == pytest.approx(-n / 2, abs=0.6)
        assert {each["row"] for each in line["plants"] if each["class"] == "crop"} == {1}
    assert len(searches) == 4  # a frame is 800 mm long


def test_a_machine_that_points_left_of_the_row_finds_it_turned_to_the_right():
    poses = [pose(500, -100, 8) @ pose(100 * n) for n in range(12)]
    for line, machine in list(zip(drive(poses), poses, strict=True))[5:]:
        assert line["row"]["offset_mm"] == pytest.approx(40 - machine[1, 2], abs=5)
        assert line["row"]["heading_deg"] == pytest.approx(-8, abs=0.6)


def test_between_two_rows_it_steers_by_one_and_holds_it_over_a_gap():
    rows = [(north, west) for north in range(50, 4000, 100) for west in (200, -200)]
    mask = sown((CROP, 25, [each for each in rows if not 1300 < each[0] < 2000]))
    lines = drive([pose(500 + 100 * n, 15 * (-1) ** n) for n in range(16)], mask)[2:]
    assert len({line["row"]["row"] for line in lines}) == 1
    assert {tuple(row["row"] for row in line["rows"]) for line in lines} == {(1, 2)}


def test_in_a_bend_the_nozzle_that_will_pass_the_weed_is_planned():
    poses = [pose(500)]
    for _ in range(6):
        poses.append(poses[-1] @ pose(0, 0, 1.5) @ pose(100) @ pose(0, 0, 1.5))
    # Where the machine will be at 2.4 s, under the middle of the second nozzle.
    later = poses[0] @ np.linalg.matrix_power(np.linalg.inv(poses[0]) @ poses[1], 12)
    mask = sown((GRASS, 10, through(later, [(-500, 150)])))
    last = drive(poses, mask, boom=BOOM, crop="none")[-1]
    [pulse] = last["nozzles"]
    assert last["turn_deg_s"] == pytest.approx(15, abs=0.5)
    assert pulse["nozzle"] == 2
    assert (pulse["open"] + pulse["close"]) / 2 == pytest.approx(2.4 - BOOM.latency, abs=0.06)


def test_a_change_of_speed_after_a_weed_has_left_the_view_moves_its_time():
    norths = [800, 900, 1000, 1100, 1200, 1300, 1350, 1400, 1400, 1400, 1400, 1425, 1450, 1475]
    lines = drive([pose(north) for north in norths], boom=BOOM)
    assert lines[10]["nozzles"] == []
    first = lines[-1]["nozzles"][0]
    assert first["nozzle"] == 1
    assert first["close"] + BOOM.latency == pytest.approx(lines[-1]["time"] + 50 / 125, abs=0.05)


def test_bad_frames_say_so_and_the_weeds_behind_are_not_forgotten():
    def spoil(index, scene):
        if index == 8:
            dark = Photo(scene.photo.rgb, SIZE, unjudged=Unjudged(1, "too dark"))
            return Scene.from_mask(dark, np.zeros(SIZE[::-1], np.uint8))
        if index == 12:
            scene.photo.rgb[:] = np.random.default_rng(0).integers(0, 256, (240, 320, 3))
        return None

    lines = drive(straight(19), spoil=spoil, boom=BOOM)
    faults = {line["frame"]: line["status"] for line in lines if line["status"] != "ok"}
    assert faults == {0: "lost", 8: "unjudged", 12: "lost"}
    assert all(lines[each]["nozzles"] is lines[each]["speed_mm_s"] is None for each in faults)
    assert_only_the_weeds_are_sprayed(lines)


def test_reversing_or_a_turned_camera_gives_no_times():
    sideways = Mount(0.75, -90, focal_px=FOCAL_PX, heading=90)
    for lines in (
        drive(straight(3)[::-1], boom=BOOM),
        drive(straight(3), mount=sideways, boom=BOOM),
    ):
        assert (lines[-1]["status"], lines[-1]["nozzles"]) == ("astray", None)


def test_a_frame_that_comes_too_late_for_the_boom_says_so():
    assert [drive(straight(2), boom=BOOM, age=age)[1]["status"] for age in (0.01, 1.5)] == [
        "ok",
        "late",
    ]


def test_nozzles_over_unseen_ground_are_told_of():
    [line] = drive(straight(1), boom=Boom(6, 1.2, 0.5))
    assert "ground of 2 of the 6 nozzles" in line["note"]


def test_without_a_mount_it_is_all_in_pixels():
    last = drive(straight(8), mount=None)[-1]
    assert last["speed_px_s"] == pytest.approx(SPEED / MM_PER_PX, rel=0.02)
    assert last["row"]["offset_px"] == pytest.approx(40 / MM_PER_PX, abs=2)
    assert "_mm" not in json.dumps(last)


BEET = [(north, west) for north in range(50, 4000, 90) for west in (330, 40, -250)]
BEET_WEEDS = [(1000, 165), (1380, -135)]
BEET_FIELD = sown((BROADLEAF, 25, BEET), (BROADLEAF, 8, BEET_WEEDS))


@pytest.mark.parametrize("crop", ["rows", "maize"])
def test_rows_of_another_crop_are_not_sprayed(crop):
    lines = drive(straight(12), BEET_FIELD, boom=BOOM, crop=crop)
    assert sprayed(lines)[:, 0].tolist() == [2, 5]
    assert np.ptp(sprayed(lines)[:, 1:], axis=1).max() < 0.12
    assert {line["status"] for line in lines[1:]} == {"ok"}
    assert ("taken as the crop" in lines[-1].get("note", "")) == (crop == "maize")


@pytest.mark.parametrize("crop", ["rows", "maize"])
def test_plants_without_rows_or_maize_are_in_doubt(crop):
    places = np.random.default_rng(1).uniform((0, -500), (4000, 500), (140, 2))
    lines = drive(straight(10), sown((BROADLEAF, 20, places)), boom=BOOM, crop=crop)
    assert {line["status"] for line in lines[1:]} == {"doubt"}
    assert all(line["note"] and line["row"] is None for line in lines[1:])


def test_on_a_fallow_everything_is_a_weed():
    last = drive(straight(3), boom=BOOM, crop="none")[-1]
    assert (last["status"], last["rows"]) == ("ok", [])
    assert "crop" not in {plant["class"] for plant in last["plants"]}
    assert 3 in {pulse["nozzle"] for pulse in last["nozzles"]}


def marks(camera, pixels=((20, 30), (300, 25), (310, 220), (15, 210))):
    return np.column_stack([pixels, through(np.linalg.inv(camera), pixels) / 1000])


@given(st.floats(-90, -35), st.floats(-180, 180), st.tuples(st.floats(0, 320), st.floats(0, 240)))
def test_the_pose_and_four_ground_points_give_the_same_places(pitch, heading, pixel):
    camera = lens(pitch, heading)
    expected = through(np.linalg.inv(camera), [pixel])
    for mount in (Mount(0.75, pitch, focal_px=300, heading=heading), GroundPoints(marks(camera))):
        np.testing.assert_allclose(
            mount.view(SIZE).to_ground(np.array([pixel])), expected, atol=0.1
        )


def test_the_focal_length_for_film_and_the_width_agree_with_that_in_pixels():
    for mount in (Mount(0.75, -90, focal_length=32.45), Overhead(0.8)):
        np.testing.assert_allclose(
            mount.view(SIZE).to_ground(np.zeros((1, 2))), [(300, 400)], atol=0.1
        )


def test_plants_at_the_horizon_have_no_place_and_spoil_nothing():
    mask = np.zeros(SIZE[::-1], np.uint8)
    mask[2:8, 50:60], mask[200:210, 50:60], mask[200:210, 150:160] = GRASS, GRASS, CROP
    tracker = Tracker(None, mount=Mount(0.75, -20, focal_px=200), boom=BOOM)
    for index in range(2):
        frame = tracker.add(Scene.from_mask(Photo.from_array(SOIL[:240, :320]), mask), index, index)
    assert [row["clearance_mm"] is None for row in frame.plant_rows()] == [True, False, True]
    assert "NaN" not in frame.json_line()


SQUARE = marks(lens())


@pytest.mark.parametrize(
    ("points", "message"),
    [
        (SQUARE[:3], "each of 4"),
        (SQUARE * (1, 1, 1000, 1000), "between -30 and 30 m"),
        (SQUARE * (1, 1, 1, -1), "mirrored"),
        (SQUARE * (1, 1, 1, np.nan), "not nan"),
        (np.column_stack([SQUARE[:, :2], SQUARE[[1, 0, 2, 3], 2:]]), "swapped"),
        ([*SQUARE, (100, 100, 0.3, 0.3)], "swapped"),
        (marks(lens(), [(0, 0), (50, 50), (100, 100), (0, 200)]), "in a line"),
        (SQUARE * (2, 2, 1, 1), "outside the frames"),
    ],
)
def test_ground_points_that_cannot_be_true_are_refused(points, message):
    with pytest.raises(WeedscoutError, match=message):
        GroundPoints(points).view(SIZE)


def test_a_mount_does_not_outlast_a_change_of_size():
    tracker, bare = Tracker(None, mount=Overhead(1)), np.zeros((8, 8), np.uint8)
    tracker.add(Scene.from_mask(Photo.from_array(SOIL[:240, :320]), bare), 0, 0)
    with pytest.raises(PhotoError, match="changed their size"):
        tracker.add(Scene.from_mask(Photo.from_array(SOIL[:120, :160]), bare), 1, 1)


def test_a_few_plants_that_are_not_maize_are_not_sprayed_in_silence():
    last = drive(straight(2), sown((BROADLEAF, 20, ROW[::2])), boom=BOOM)[-1]
    assert last["status"] == "doubt"
    assert "--crop rows" in last["note"]


GUIDE = (Path(__file__).parents[2] / "docs" / "robot.md").read_text()
CONTROLLER, LOOP = re.findall(r"```python\n(.*?)```", GUIDE, re.DOTALL)


def test_the_controller_in_the_guide_opens_a_nozzle_and_fails_safe():
    assert len(CONTROLLER.splitlines()) <= 20
    line = drive(straight(3), boom=Boom(1, 0.1, 0, offset=0.25, margin=0.5), age=0.01)[-1]
    command = [sys.executable, "-c", CONTROLLER]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as it:
        for change, valves in (({}, "[1]\n"), ({"status": "stalled", "nozzles": None}, "[]\n")):
            print(
                json.dumps(line | change | {"clock": time.monotonic() + 0.3}),
                file=it.stdin,
                flush=True,
            )
            assert it.stdout.readline() == valves


@pytest.mark.usefixtures("stand_in_as_default")
def test_the_loop_in_the_guide_runs(fake_camera, pictures, capsys):
    device = fake_camera(pictures[:2])
    with pytest.raises(PhotoError, match="stopped giving frames"):
        exec(LOOP, {})
    assert "lost" in capsys.readouterr().out
    assert device.settings[cv2.CAP_PROP_FPS] == 30


def test_a_few_crop_plants_in_dense_weeds_give_the_row():
    weeds = np.random.default_rng(0).uniform((0, -500), (4000, 500), (900, 2))
    last = drive(straight(12), sown((GRASS, 9, weeds), (CROP, 45, ROW[::2])))[-1]
    assert last["row"]["offset_mm"] == pytest.approx(40, abs=8)


def test_in_doubt_no_nozzle_opens_until_the_crop_has_been_seen():
    places = np.random.default_rng(1).uniform((0, -500), (4000, 500), (140, 2))
    lines = drive(straight(10), sown((BROADLEAF, 20, places)), boom=BOOM)
    assert [line["nozzles"] for line in lines[1:]] == [[]] * 9

    weeds_beyond = sown((CROP, 30, [at for at in ROW if at[0] < 900]), (GRASS, 12, [(3200, 160)]))
    last = drive(straight(28), weeds_beyond, boom=BOOM)[-1]
    assert last["status"] == "doubt" and len(last["nozzles"]) == 1


@pytest.mark.parametrize(("crop", "nozzles"), [("beet", [2]), ("maize", [])])
def test_a_faint_row_of_a_named_crop_is_enough_to_spray_what_grows_beside_it(crop, nozzles):
    row = [(north, 40) for north in (400, 650, 900, 1150)]
    field = sown((BROADLEAF, 25, row), (BROADLEAF, 8, [(780, 40), BEET_WEEDS[0]]))
    lines = drive(straight(5), field, boom=BOOM, crop=crop)[1:]
    assert [(line["status"], line["row"]) for line in lines] == [("doubt", None)] * 4
    assert [each["nozzle"] for each in lines[-1]["nozzles"]] == nozzles


@pytest.mark.parametrize(("radius", "crop"), [(48, "maize"), (48, "rows"), (110, "rows")])
def test_closed_rows_are_the_crop_as_in_a_photo(radius, crop):
    rng = np.random.default_rng(0)
    rows = [(north, west) for north in range(0, 4000, 30) for west in range(-560, 561, 140)]
    canopy = sown((BROADLEAF, radius, rows + rng.normal(0, 5, (len(rows), 2))))
    lines = drive(straight(8), canopy, boom=BOOM, crop=crop)[1:]
    assert [line["nozzles"] for line in lines] == [[]] * 7
    assert {plant["class"] for plant in lines[-1]["plants"]} == {"crop"}


def test_it_steers_by_the_maize_between_bands_of_weeds():
    rng = np.random.default_rng(0)
    bands = rng.uniform((0, -60), (4000, 60), (500, 2)) + rng.choice([-230, 310], (500, 1)) * (0, 1)
    lines = drive(straight(12), sown((BROADLEAF, 25, bands), (CROP, 15, ROW)))
    steered = [line["row"]["offset_mm"] for line in lines if line["row"]]
    assert len(steered) > 6 and steered == pytest.approx([40] * len(steered), abs=8)
    assert {
        each["class"] for each in lines[-1]["plants"] if abs(each["stem_left_mm"] - 40) < 20
    } == {"crop"}
