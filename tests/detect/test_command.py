"""What `weedscout detect` writes and prints."""

import csv
import subprocess
import sys

import cv2
import numpy as np
import pytest
from PIL import Image

from tests.painted import paint_over
from weedscout.batch import detect_files
from weedscout.classes import CODES, COLOURS, NO_DATA
from weedscout.core.grid import resize_codes
from weedscout.images.overlay import draw_overlay
from weedscout.images.read import read_photo
from weedscout.labels import read_dataset

pytestmark = pytest.mark.usefixtures("stand_in_as_default")

CLASSES = ("crop", "grass", "broadleaf", "weed")


def mask_of(path):
    with Image.open(path) as image:
        assert image.mode == "P"
        return np.asarray(image)


def test_the_four_outputs_equal_the_python_result(run, save, truth, stand_in, table, tmp_path):
    photo = save("in/a.png")
    outcome = run("detect", photo, "-o", tmp_path)
    scene = stand_in.detect(photo)

    assert outcome.status == 0
    assert scene.counts() == {"crop": 6, "grass": 4, "broadleaf": 3, "weed": 2}
    assert np.array_equal(scene.mask, truth)
    assert np.array_equal(mask_of(tmp_path / "masks/a.png"), scene.mask)
    with Image.open(tmp_path / "overlays/a.jpg") as overlay:
        assert np.abs(np.asarray(overlay).astype(int) - scene.overlay()).mean() < 6
    header = "image,plant,class,confidence,x,y,left,top,width,height,area_px"
    header += ",stem_x,stem_y,type_confidence,row,area_cm2,length_cm,species,species_confidence"
    header += ",green_share"
    assert (tmp_path / "plants.csv").read_text("utf-8-sig").splitlines()[0] == header
    assert table(tmp_path / "plants.csv") == [
        {"image": photo.name, "area_cm2": "", "length_cm": ""}
        | {column: "" if value is None else str(value) for column, value in row.items()}
        for row in scene.plants.rows()
    ]
    (summary,) = table(tmp_path / "summary.csv")
    for name in CLASSES:
        assert int(summary[f"{name}_count"]) == scene.counts()[name]
        share = (scene.mask == CODES[name]).mean()
        assert float(summary[f"{name}_cover"]) == pytest.approx(share, abs=1e-6)
    printed = next(line for line in outcome.out.splitlines() if photo.name in line).split()
    assert printed[1] == summary["crop_count"]
    assert f"{scene.cover()['crop']:.2%}" in printed
    assert "1/1" in outcome.err


def test_a_large_turned_photo_gets_an_upright_full_size_mask(run, data, truth, stand_in, tmp_path):
    """It is decoded at half its size, which is odd, and the model works on a smaller grid still."""
    size = (2703, 3601)
    ground = read_photo(data / "maize/at-loam/images/at-loam-00.jpg").rgb
    plants = resize_codes(truth.T, size)
    upright, exif = Image.fromarray(paint_over(cv2.resize(ground, size), plants)), Image.Exif()
    exif[0x0112] = 6
    upright.transpose(Image.Transpose.ROTATE_90).save(tmp_path / "a.jpg", exif=exif, quality=95)

    assert run("detect", tmp_path / "a.jpg", "-o", tmp_path / "out").status == 0
    mask = mask_of(tmp_path / "out/masks/a.png")
    assert mask.shape == (3601, 2703)
    assert np.array_equal(mask, stand_in.detect(tmp_path / "a.jpg").mask)
    # A working pixel is 2.25 of the photo's, so outlines may be off by that much.
    on_outline = cv2.morphologyEx(plants, cv2.MORPH_GRADIENT, np.ones((7, 7), np.uint8)) > 0
    assert ((mask == plants) | on_outline).all()
    with Image.open(tmp_path / "out/overlays/a.jpg") as overlay:
        assert overlay.width < overlay.height <= 2048


def test_bad_files_get_a_line_each_and_the_others_finish(run, save, field, table, tmp_path):
    whole = save("in/good.jpg").read_bytes()
    save("in/zz good.PNG")
    (tmp_path / "in/cut.jpg").write_bytes(whole[: len(whole) // 2])
    (tmp_path / "in/empty.jpg").touch()
    (tmp_path / "in/page.jpg").write_text("<html>Not found</html>")
    Image.fromarray(field).convert("L").save(tmp_path / "in/mono.png")
    causes = {
        "cut.jpg": "truncated",
        "empty.jpg": "empty",
        "page.jpg": "not a JPEG",
        "mono.png": "greyscale",
        "typo.jpg": "No such file",
    }

    outcome = run("detect", tmp_path / "in", tmp_path / "in/typo.jpg", "-o", tmp_path / "out")

    assert outcome.status == 1
    errors = {row["image"]: row["error"] for row in table(tmp_path / "out/summary.csv")}
    for name, cause in causes.items():
        (line,) = (line for line in (outcome.out + outcome.err).splitlines() if name in line)
        assert line.count(name) == 1
        assert cause in line
        assert cause in errors.pop(name)
    assert errors == {"good.jpg": "", "zz good.PNG": ""}
    assert sorted(path.stem for path in (tmp_path / "out/masks").iterdir()) == ["good", "zz good"]


@pytest.mark.parametrize(
    ("mode", "size", "colour"),
    [
        ("RGB", (320, 240), "black"),
        ("RGB", (320, 240), "white"),
        ("RGB", (320, 240), "grey"),
        ("RGB", (1, 1), "tan"),
        ("RGB", (3000, 1), "tan"),
        ("RGBA", (320, 240), (0, 200, 0, 0)),
    ],
)
def test_a_blank_photo_is_not_clean_ground(run, stand_in, table, tmp_path, mode, size, colour):
    Image.new(mode, size, colour).save(tmp_path / "blank.png")
    assert run("detect", tmp_path / "blank.png", "-o", tmp_path / "out").status == 1
    [summary] = table(tmp_path / "out/summary.csv")
    assert summary["error"].startswith("none of it can be judged")
    assert summary["crop_count"] == summary["weed_cover"] == ""
    scene = stand_in.detect(tmp_path / "blank.png")
    assert not scene.photo.is_surveyed
    assert (scene.mask == NO_DATA).all()


def test_nothing_is_found_under_transparency(run, field, truth, table, tmp_path):
    rgba = np.dstack([field, np.full(field.shape[:2], 255, np.uint8)])
    rgba[:, :240, 3] = 0
    Image.fromarray(rgba).save(tmp_path / "half.png")
    run("detect", tmp_path / "half.png", "-o", tmp_path / "out")
    mask = mask_of(tmp_path / "out/masks/half.png")
    assert (mask[:, :240] == NO_DATA).all()
    assert np.array_equal(mask[:, 240:], truth[:, 240:])
    (summary,) = table(tmp_path / "out/summary.csv")
    cover = sum(float(summary[f"{name}_cover"]) for name in CLASSES)
    assert 0 < cover == pytest.approx((mask[:, 240:] > 0).mean(), abs=1e-5)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows forbids these names")
def test_file_names_stay_text_in_tables_and_on_the_terminal(run, save, tmp_path):
    names = ["=1+1.png", "-2.png", "@SUM(A1).png", "a;=1+1.png", "[red]\x1b[2J.png", "Maïs 田.png"]
    for name in names:
        save(f"in/{name}")
    outcome = run("detect", tmp_path / "in", "-o", tmp_path / "out")

    assert outcome.status == 0
    assert "[red]\\x1b[2J.png" in outcome.out
    assert {path.name for path in (tmp_path / "out/masks").iterdir()} == set(names)
    for file in ("plants.csv", "summary.csv"):
        lines = (tmp_path / "out" / file).read_text(encoding="utf-8").splitlines()
        assert any(line.startswith("Maïs 田.png,") for line in lines)
        for delimiter in ",;":
            cells = [cell for row in csv.reader(lines, delimiter=delimiter) for cell in row]
            assert not [cell for cell in cells if cell.startswith(("=", "-", "@", "+"))]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have only Unicode names")
def test_a_name_from_an_old_code_page(run, save, table, tmp_path):
    save("in/ma\udcefs.png")
    for _ in range(2):
        assert run("detect", tmp_path / "in", "-o", tmp_path / "out").status == 0
    assert (tmp_path / "out/masks/ma\udcefs.png").exists()
    assert len(table(tmp_path / "out/summary.csv")) == 1


def test_the_printed_table_stays_short_and_totals_everything(run, field, table, tmp_path):
    for number in range(30):
        Image.fromarray(field[:160, 8 * number :][:, :160]).save(tmp_path / f"{number}.bmp")
    outcome = run("detect", tmp_path, "-o", tmp_path / "out")
    crop = sum(int(row["crop_count"]) for row in table(tmp_path / "out/summary.csv"))
    assert len(outcome.out.splitlines()) < 20 and crop > 0
    assert ["all", "30", str(crop)] in [line.split()[:3] for line in outcome.out.splitlines()]


@pytest.mark.parametrize(("sensitivity", "crop"), [(1e-6, 15), (0.7, 6), (0.75, 5), (1 - 1e-6, 0)])
def test_sensitivity_trades_crop_for_weeds(save, tmp_path, sensitivity, crop):
    (outcome,) = detect_files(save("a.png"), tmp_path / "out", sensitivity=sensitivity).outcomes
    assert (outcome.counts["crop"], sum(outcome.counts.values())) == (crop, 15)
    assert outcome.cover["crop"] == pytest.approx(crop * 256 / (480 * 352))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--sensitivity", "50"], "between 0 and 1"),
        (["--device", "tpu"], "unknown device"),
        (["-m", "missing.onnx"], "missing.onnx"),
        (["--height", "-3"], "--height"),
    ],
)
def test_a_bad_option_stops_before_anything_is_written(run, save, tmp_path, options, message):
    outcome = run("detect", save("a.png"), "-o", tmp_path / "out", *options)
    assert outcome.status == 1
    assert message in outcome.err
    assert not (tmp_path / "out").exists()


def test_any_number_of_threads_writes_the_same_files(run, save, contents, tmp_path):
    for shift in range(3):
        save(f"in/{shift}.jpg", shift)
    for threads in (1, 3):
        run("detect", tmp_path / "in", "-o", tmp_path / f"out{threads}", "--threads", threads)
    assert len(contents(tmp_path / "out1")) == 11
    assert contents(tmp_path / "out1") == contents(tmp_path / "out3")


@pytest.mark.parametrize(
    ("output", "labelled"),
    [("set", "set"), ("out", "out"), ("out", "out/coco"), ("out", "out/yolo")],
)
def test_the_output_is_a_training_set(run, save, stand_in, tmp_path, output, labelled):
    names = ["north/a.jpg", "south/a.jpg", "south/b.jpg", "c.jpg", "c.png"]
    for shift, name in enumerate(names):
        save(f"set/images/{name}", shift)
    exports = ["--export", labelled[4:]] if "/" in labelled else []
    assert run("detect", tmp_path / "set/images", "-o", tmp_path / output, *exports).status == 0

    samples = read_dataset(tmp_path / labelled).samples
    assert len(samples) == len(names)
    for sample in samples:
        assert np.array_equal(sample.mask(), stand_in.detect(sample.photo).mask)


def test_the_overlay_shows_each_class_in_its_colour_with_a_legend(field):
    mask = np.zeros((88, 120), np.uint8)
    for code in (1, 2, 3, 4):
        mask[40:60, 20 * code : 20 * code + 10] = code
    overlay = draw_overlay(field, mask)
    assert np.array_equal(overlay[250:], field[250:])
    for code in (1, 2, 3, 4):
        assert tuple(overlay[160, 80 * code + 20]) == COLOURS[code]
        assert (overlay[:20] == COLOURS[code]).all(axis=2).any()


def test_detect_on_a_photo_imports_no_extra(save, stand_in_file, tmp_path):
    script = (
        "import sys, atexit; from weedscout.cli import main;"
        "atexit.register(lambda: print(*sys.modules)); main()"
    )
    command = [sys.executable, "-c", script, "detect", save("a.jpg"), "-o", tmp_path / "out"]
    command += ["-m", stand_in_file]
    imported = set(
        subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    )
    assert "onnxruntime" in imported
    assert not imported & {"torch", "sklearn", "rasterio", "shapely", "av", "distributed", "onnx"}


def test_videos_in_a_folder_are_named_unless_they_are_live_photos(run, save, tmp_path):
    for name in ("a.MOV", "row.mp4"):
        save("in/a.jpg").with_name(name).touch()
    printed = run("detect", tmp_path / "in", "-o", tmp_path / "out").out
    assert f"Passed over {tmp_path / 'in/row.mp4'}:" in printed
