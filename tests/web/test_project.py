"""Projects from Python: photos, corrections, teaching and exports."""

import csv
import json
import sqlite3
import zipfile
from contextlib import closing

import numpy as np
import pytest
from PIL import Image

import weedscout
from tests.web.fields import COUNTS, painted, plot_mask, rows_mask, save_mosaic
from weedscout.classes import BROADLEAF, CROP, GRASS, NO_DATA, SOIL
from weedscout.core.crops import Sowing
from weedscout.labels import read_dataset
from weedscout.project import (
    Pick,
    Project,
    ProjectError,
    exports,
    plot_list,
    teach,
)
from weedscout.project.spray_settings import change_spray_settings, spray_settings
from weedscout.segment.runtime import Network


def class_at(project, photo, plant):
    x, y = plant["point"]
    return project.results.get(photo).scene.mask[y, x]


def unpacked(archive):
    with zipfile.ZipFile(archive) as file:
        file.extractall(archive.with_suffix(""))
    return read_dataset(archive.with_suffix(""))


def test_results_are_those_of_detect_and_the_slider_runs_no_model(
    project, photos, stand_in, monkeypatch
):
    assert [each.counts for each in project.summaries.all()] == [COUNTS] * 3
    scenes = {each: stand_in.detect(photos[0], sensitivity=each) for each in (0.1, 0.9)}
    assert [scene.counts()["crop"] for scene in scenes.values()] == [16, 4]
    monkeypatch.setattr(Network, "run", None)
    for sensitivity, detected in scenes.items():
        project.results.sensitivity = sensitivity
        shown = project.results.get(1).scene
        assert np.array_equal(shown.mask, detected.mask)
        assert list(shown.plants.rows()) == list(detected.plants.rows())


def test_undo_and_redo_outlast_reopening(project, largest):
    plant = largest(project, 1)[0]
    project.edit.mark(1, [Pick(*plant["point"])], GRASS)
    project.edit.mark(1, [Pick(*plant["point"])], SOIL)
    project.history.undo(1)
    again = Project(project.folder)
    assert class_at(again, 1, plant) == GRASS
    again.history.redo(1)
    assert class_at(project, 1, plant) == SOIL
    with pytest.raises(ProjectError, match="nothing to redo"):
        again.history.redo(1)


def test_a_pick_from_an_outdated_view_is_refused_whole(project, largest):
    first, second = largest(project, 1)[:2]
    picks = [Pick(*first["point"]), Pick(*second["point"], second["area_px"] + 1)]
    with pytest.raises(ProjectError, match="has changed"):
        project.edit.mark(1, picks, SOIL)
    assert project.history.corrections(1) == []


def test_review_gives_the_to_review_unchecked_plants_of_all_photos(project):
    plants = project.summaries.to_review(60)
    confidences = [plant["confidence"] for plant in plants]
    assert confidences == sorted(confidences)
    assert len({plant["photo"] for plant in plants}) > 1
    project.edit.mark(plants[0]["photo"], [Pick(*plants[0]["point"])], SOIL)
    assert project.summaries.to_review(59) != plants[:59]
    assert [each["point"] for each in project.summaries.to_review(59)] == [
        each["point"] for each in plants[1:]
    ]


@pytest.mark.parametrize("label_format", ["masks", "coco"])
def test_labels_claim_only_the_plants_that_were_checked(project, largest, tmp_path, label_format):
    project.edit.mark(2, [Pick(*largest(project, 2)[0]["point"])], BROADLEAF)
    exports.write_labels(project, tmp_path / "labels.zip", label_format=label_format)
    [sample] = unpacked(tmp_path / "labels.zip").samples
    mask, shown = sample.mask(), project.results.get(2).scene.mask
    assert sample.photo.name == "plot-2.jpg"
    assert set(np.unique(mask)) == {SOIL, BROADLEAF, NO_DATA}
    assert np.array_equal(mask == SOIL, shown == SOIL)


def test_coco_has_an_annotation_for_each_plant_even_if_it_touches_or_is_in_parts(
    project, largest, tmp_path
):
    first, second = largest(project, 1)[:2]
    project.edit.brush(
        1, [(first["left"] - 8, first["y"]), (first["left"] + 4, first["y"])], 3, CROP
    )
    project.edit.brush(1, [(second["x"], second["y"] + each) for each in (-40, 40)], 2, SOIL)
    project.edit.confirm(1)
    exports.write_labels(project, tmp_path / "labels.zip", label_format="coco")
    [sample], table = unpacked(tmp_path / "labels.zip").samples, project.results.get(1).table
    coco = json.loads((tmp_path / "labels/annotations/instances_default.json").read_text())
    assert len(table) == sum(COUNTS.values()) + 1
    assert [(each["bbox"][0], each["bbox"][2], each["area"]) for each in coco["annotations"]] == [
        (each["left"], each["width"], each["area_px"]) for each in table.rows()
    ]
    assert np.array_equal(sample.mask(), project.results.get(1).scene.mask)


def test_labels_are_whole_for_a_confirmed_photo_or_when_asked(project, tmp_path):
    with pytest.raises(ProjectError, match="no labels yet"):
        exports.write_labels(project, tmp_path / "none.zip")
    shown = project.results.get(1).scene.mask
    exports.write_labels(project, tmp_path / "all.zip", unchecked=True)
    project.edit.confirm(1)
    exports.write_labels(project, tmp_path / "confirmed.zip")
    everything, confirmed = unpacked(tmp_path / "all.zip"), unpacked(tmp_path / "confirmed.zip")
    assert (len(everything.samples), len(confirmed.samples)) == (3, 1)
    assert np.array_equal(everything.samples[0].mask(), shown)
    assert np.array_equal(confirmed.samples[0].mask(), shown)


def test_names_stay_text_and_never_become_paths(tmp_path, photos, stand_in_file):
    project = Project(tmp_path / "a" / "project", model=stand_in_file)
    names = ["../../=cmd().jpg", "..\\..\\=1+1.jpg", "/" + "é" * 3000 + ".jpg"]
    added = [project.photos.add(photo, name)[0] for photo, name in zip(photos, names, strict=True)]
    assert [each.name for each in added[:2]] == ["=cmd().jpg", "=1+1.jpg"]
    assert project.photos.add(photos[0], "again.jpg") == added[:1]
    assert all(project.folder in path.parents for path in tmp_path.rglob("*.jpg"))

    exports.write_summary(project, tmp_path / "summary.csv")
    assert (
        (tmp_path / "summary.csv").read_text("utf-8-sig").splitlines()[1].startswith("'=cmd().jpg,")
    )
    exports.write_labels(project, tmp_path / "labels.zip", unchecked=True)
    assert len(unpacked(tmp_path / "labels.zip").samples) == 3


def test_bad_files_are_listed_with_their_cause(project, photos, tmp_path):
    (tmp_path / "cut.jpg").write_bytes(photos[0].read_bytes()[:20_000])
    (tmp_path / "notes.txt").write_text("sown on Monday")
    coarse = save_mosaic(tmp_path / "coarse.tif", painted(plot_mask(1)), mm=20)
    for path in (tmp_path / "cut.jpg", tmp_path / "notes.txt", coarse):
        project.photos.add(path)
    exports.write_summary(project, tmp_path / "summary.csv")
    rows = csv.DictReader((tmp_path / "summary.csv").read_text("utf-8-sig").splitlines())
    errors = {row["image"]: row["error"] for row in rows}
    assert errors["plot-1.jpg"] == ""
    assert errors["cut.jpg"] == "truncated or damaged"
    assert errors["notes.txt"].startswith("not a JPEG")
    assert errors["coarse.tif"].endswith("with --smallest-weed 20")  # as the command has it


def test_a_turned_photo_is_shown_upright(project, photos, tmp_path):
    with Image.open(photos[0]) as image:
        exif, upright = image.getexif(), np.asarray(image)
        exif[0x0112] = 6
        image.transpose(Image.Transpose.ROTATE_90).save(tmp_path / "turned.jpg", exif=exif)
    [record] = project.photos.add(tmp_path / "turned.jpg")
    (tmp_path / "tile.jpg").write_bytes(project.pictures.tile(record, 0, 1, 0))
    tile = np.asarray(Image.open(tmp_path / "tile.jpg"), int)
    assert record.size == upright.shape[1::-1]
    assert abs(tile - upright[:512, 512:1024]).mean() < 10


def test_a_removal_can_be_undone_until_it_is_purged(project):
    project.edit.confirm(1)
    record = project.photos.get(1)
    project.photos.remove(1)
    assert project.history.corrected_photos() == [] and len(project.summaries.up_to_date()) == 2
    project.photos.restore(1)
    assert project.results.get(1).checked.all()

    project.photos.remove(1)
    project.photos.purge()
    assert not list(project.folder.glob(f"*/{record.file}"))
    with pytest.raises(ProjectError, match="no longer"):
        project.photos.restore(1)


def test_removed_photos_come_back_with_their_corrections_whatever_was_added(
    project, photos, tmp_path
):
    for photo in (1, 2, 3):
        project.edit.confirm(photo)
        project.photos.remove(photo)
    assert project.photos.add(photos[0])[0].id == 1
    Image.open(photos[1]).rotate(180).save(tmp_path / "plot-2.jpg")
    project.photos.add(tmp_path / "plot-2.jpg")
    for photo in (1, 2, 3):
        project.photos.restore(photo)
    assert [(each.record.name, each.complete) for each in project.summaries.up_to_date()] == [
        ("plot-1.jpg", True),
        ("set 2/plot-2.jpg", True),
        ("plot-3.jpg", True),
        ("set 1/plot-2.jpg", False),
    ]


def test_a_repaired_file_replaces_the_damaged_one(project, photos, tmp_path):
    project.photos.remove(1)
    (tmp_path / "plot-1.jpg").write_bytes(photos[0].read_bytes()[:20_000])
    project.photos.add(tmp_path / "plot-1.jpg")
    assert project.summaries.up_to_date()[-1].cause
    project.photos.add(photos[0])
    project.photos.purge()
    listed = [(each.record.name, each.cause) for each in project.summaries.up_to_date()]
    assert listed == [("plot-1.jpg", None), ("plot-2.jpg", None), ("plot-3.jpg", None)]


def test_a_stroke_that_starts_on_a_plant_of_its_class_adds_to_it(project, largest):
    plant, before = largest(project, 1)[0], project.results.get(1).table
    x, y = plant["point"]
    project.edit.brush(1, [(x, y)], 1, before.code[plant["plant"] - 1].item())
    assert project.results.get(1).table.counts() == before.counts()


def test_a_line_that_splits_nothing_is_not_stored(project, largest):
    x, y = (largest(project, 1)[0][axis] for axis in "xy")
    project.edit.split(1, [(x - 40, y), (x, y)])
    assert project.history.depth(1) == (0, 0)
    project.edit.split(1, [(x - 40, y), (x + 40, y)])
    assert project.results.get(1).table.counts()["crop"] == COUNTS["crop"] + 1


def test_the_stand_follows_corrections_and_the_crop(project_of, tmp_path):
    Image.fromarray(painted(rows_mask(CROP))).save(tmp_path / "rows.png")
    project = project_of(tmp_path / "rows.png")
    project.results.sowing = Sowing("rows", 0.375)

    def stand():
        return project.results.get(1).rows.overall()

    before = stand()
    assert (before.rows, before.plants, before.gaps) == (4, 68, 0)
    assert before.plants_per_m == pytest.approx(1 / 0.075, rel=0.01)
    sown = [
        each for each in project.results.get(1).plants() if each["row"] and each["class"] == "crop"
    ]
    project.edit.mark(1, [Pick(*each["point"]) for each in sown], CROP)
    assert stand() == before
    lost = [each for each in sown if each["row"] == 1 and 300 < each["stem_y"] < 500]
    project.edit.mark(1, [Pick(*each["point"]) for each in lost], SOIL)
    assert (stand().plants, stand().gaps) == (before.plants - len(lost), before.gaps + 1)
    for each in lost:
        project.edit.brush(1, [(each["stem_x"], each["stem_y"])], 10, CROP)
    assert stand().gaps == before.gaps

    project.results.sowing = Sowing("none")
    [summary] = project.summaries.up_to_date()
    assert (summary.stand["rows"], summary.counts["crop"]) == (0, summary.checked["crop"])


def test_the_report_of_a_project_has_its_corrections_and_its_plots(project, run, tmp_path):
    (tmp_path / "trial.csv").write_text("image,plot,treatment\nplot-1,1,sprayed\nplot-2,2,check\n")
    plot_list.set_plots(project, tmp_path / "trial.csv")
    plot_list.set_control(project, "Check")
    weeds = [each for each in project.results.get(1).plants() if each["class"] != "crop"]
    project.edit.mark(1, [Pick(*each["point"]) for each in weeds], SOIL)
    assert run("report", project.folder, "-o", tmp_path / "report").status == 0
    rows = csv.DictReader((tmp_path / "report/treatments.csv").read_text("utf-8-sig").splitlines())
    assert {row["treatment"]: float(row["control_cover_percent"] or 0) for row in rows}[
        "sprayed"
    ] == 100


def test_nothing_of_the_demo_mixes_into_real_work(project, photos, mark_some, tmp_path):
    with project.store.write() as database:
        database.execute("UPDATE photos SET demo = 1")
    mark_some(project)
    project.models.use(teach(project).id)
    change_spray_settings(project.store, margin=0)
    assert project.models.active.parent and len(project.summaries.counted()) == 3

    Image.open(photos[0]).rotate(180).save(tmp_path / "real.jpg")
    [real] = project.photos.add(tmp_path / "real.jpg")
    assert [each.id for each in project.models.all()] == [project.models.active.id] == [1]
    assert spray_settings(project.store).margin == 2
    exports.write_summary(project, tmp_path / "summary.csv")
    assert (tmp_path / "summary.csv").read_text().count(".jpg") == 1
    assert {each["photo"] for each in project.summaries.to_review()} == {real.id}
    with pytest.raises(ProjectError, match="So far: 0 and 0"):
        teach(project)


def test_teaching_keeps_plants_out_and_never_touches_corrections(
    project, mark_some, labels_of, stand_in_file, monkeypatch
):
    with pytest.raises(ProjectError, match="at least 4 crop plants and 4 weeds"):
        teach(project)
    mark_some(project)
    marks = labels_of(project, 1)
    marked = sum(project.results.get(photo).checked.sum() for photo in (1, 2, 3))

    monkeypatch.setattr(Network, "run", None)  # from here on, no network may run
    candidate = teach(project)
    scores = candidate.check_report["scores"]
    assert [scores[kind]["plants"] for kind in ("crop", "weed")] == [2, 2]
    assert (marked, candidate.check_report["taught_on"]) == (18, 14)
    assert project.models.active.id == 1

    project.models.use(candidate.id)
    assert all(each.usable for each in project.summaries.up_to_date())
    said = (marks != NO_DATA) & (marks != SOIL)
    assert np.array_equal(project.results.get(1).scene.mask[said], marks[said])
    assert Project(project.folder, model=stand_in_file).models.active.id == candidate.id
    assert weedscout.load_model(project.models.path(candidate)).data != stand_in_file.read_bytes()


def test_a_second_round_is_checked_on_plants_that_neither_model_was_taught(
    project, mark_some, largest
):
    mark_some(project)
    first = teach(project)
    project.models.use(first.id)
    more = [each for each in largest(project, 1) if not each["checked"]][:2]
    project.edit.mark(1, [Pick(*more[0]["point"])], CROP)
    project.edit.mark(1, [Pick(*more[1]["point"])], GRASS)
    report = teach(project).check_report
    assert report["compared_with"] == first.name
    taught = {
        (photo, project.results.get(photo).plant_at(point))
        for photo, *point in first.check_report["taught_at"] + report["taught_at"]
    }
    checked = {
        (each["photo"], project.results.get(each["photo"]).plant_at(each["point"]))
        for each in report["plants"]
    }
    assert len(checked) == 4 and not checked & taught


def test_a_folder_of_other_things_or_of_a_later_format_is_left_alone(project, photos):
    with pytest.raises(ProjectError, match="not a weedscout project"):
        Project(photos[0].parent)
    assert sorted(photos[0].parent.iterdir()) == photos
    with closing(sqlite3.connect(project.folder / "project.sqlite")) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(ProjectError, match="newer weedscout"):
        Project(project.folder)
