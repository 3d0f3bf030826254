"""Joining pieces and editing rows, and the figures that follow."""

import csv
import shutil

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.painted import paint
from tests.web.browsing import button, count_of, drag, on_screen, saved
from tests.web.fields import painted, rows_mask, save_mosaic, save_photo
from weedscout.classes import CROP, GRASS, SOIL
from weedscout.project import Pick, Project, ProjectError, exports, result, review
from weedscout.project.review import Candidate

PHOTO, MOSAIC = 1, 2


@pytest.fixture(scope="module")
def sown_folder(project_of, tmp_path_factory):
    folder, mask = tmp_path_factory.mktemp("sown"), rows_mask(CROP)
    mask[342:352, 110:138] = SOIL  # one plant in two pieces
    photo = save_photo(folder / "rows.jpg", painted(mask))
    project = project_of(photo, save_mosaic(folder / "rows.tif", painted(mask), mm=1.5))
    project.summaries.up_to_date()
    return project.folder


@pytest.fixture
def sown(sown_folder, tmp_path):
    return Project(shutil.copytree(sown_folder, tmp_path / "sown"), threads=1)


def plants_by_row(project, picture, tmp_path):
    exports.write_stand(project, tmp_path / "rows.csv")
    rows = csv.DictReader((tmp_path / "rows.csv").read_text("utf-8-sig").splitlines())
    name = project.photos.get(picture).name
    return [int(each["plants"]) for each in rows if each["image"] == name]


@pytest.mark.parametrize("picture", [PHOTO, MOSAIC])
def test_the_stand_follows_a_join_and_a_row_and_their_undoing(sown, picture, tmp_path):
    assert plants_by_row(sown, picture, tmp_path) == [18, 17, 17, 17]
    pieces = [sown.results.get(picture).described_at((120, y))["area_px"] for y in (335, 355)]
    sown.edit.join(picture, [Pick(120, 335), Pick(120, 355)])
    whole = sown.results.get(picture).described_at((120, 355))
    assert (whole["area_px"], whole["checked"]) == (sum(pieces), False)
    assert plants_by_row(sown, picture, tmp_path) == [17] * 4

    sown.edit.mark(picture, [Pick(370, 40)], GRASS)
    sown.edit.remove_row(picture, (378, 400))
    assert plants_by_row(sown, picture, tmp_path) == [17] * 3
    rows_at = [sown.results.get(picture).described_at((x, 90))["row"] for x in (120, 370, 620)]
    assert rows_at == [1, None, 2]
    sown.edit.add_row(picture, [(380, -50), (368, 880)])
    assert plants_by_row(Project(sown.folder), picture, tmp_path) == [17, 16, 17, 17]
    for _ in range(4):
        sown.history.undo(picture)
    assert plants_by_row(sown, picture, tmp_path) == [18, 17, 17, 17]


def test_the_green_share_follows_a_join_a_mark_and_a_split(project_of, tmp_path):
    mask = np.zeros((200, 300), np.uint8)
    mask[40:80, 40:160], mask[120:160, 40:80] = CROP, 9
    Image.fromarray(paint(mask, {9: (235, 215, 20)})).save(photo := tmp_path / "yellow.png")
    project = project_of(photo)

    def shares():
        return project.results.get(PHOTO).table.green_share.tolist()

    assert sorted(shares()) == [0, 1]
    project.edit.join(PHOTO, [Pick(60, 60), Pick(60, 140)])
    project.edit.mark(PHOTO, [Pick(60, 60)], GRASS)
    assert shares() == pytest.approx([0.75], abs=0.01)
    project.history.undo(PHOTO)
    project.history.undo(PHOTO)
    project.edit.split(PHOTO, [(120, 20), (120, 100)])
    assert sorted(shares()) == [0, 1, 1]


def test_what_joins_or_edits_nothing_is_refused(sown):
    with pytest.raises(ProjectError, match="two pieces"):
        sown.edit.join(PHOTO, [Pick(120, 40), Pick(122, 42)])
    with pytest.raises(ProjectError, match="no row there"):
        sown.edit.remove_row(PHOTO, (250, 400))
    with pytest.raises(ProjectError, match="there already"):
        sown.edit.add_row(PHOTO, [(124, 40), (126, 800)])
    with pytest.raises(ProjectError, match="too short"):
        sown.edit.add_row(PHOTO, [(250, 40), (250, 40)])
    assert sown.history.corrections(PHOTO) == []


def test_the_amended_figures_of_a_vast_mosaic_are_those_of_a_whole_count(sown, monkeypatch):
    sown.edit.mark(MOSAIC, [Pick(620, 390), Pick(620, 440)], SOIL)
    sown.edit.name(MOSAIC, [Pick(870, 240)], "SETVI", GRASS)
    sown.edit.join(MOSAIC, [Pick(120, 335), Pick(120, 355)])
    sown.edit.brush(MOSAIC, [(374, 69)], 4, CROP)
    whole = sown.results.get(MOSAIC)
    monkeypatch.setattr(result, "VAST", 10)
    amended = Project(sown.folder).results.get(MOSAIC)
    assert amended.is_vast
    assert amended.figures._replace(cover=None) == whole.figures._replace(cover=None)
    assert amended.figures.cover == pytest.approx(whole.figures.cover)
    assert amended.rows.overall() == pytest.approx(whole.rows.overall(), 0.002)
    assert sorted(amended.rows.gaps["missing"]) == sorted(whole.rows.gaps["missing"]) == [1, 2]
    assert "table" not in vars(amended)


def test_review_passes_over_a_twin_for_a_plant_of_another_kind(sown):
    one, other = "fwA=", "AH8="  # the embeddings (1, 0) and (0, 1)
    offered = [Candidate(0.5, 1, one), Candidate(0.55, 2, one), Candidate(0.7, 3, other)]
    plants = review.most_worth_asking(sown.results, [(PHOTO, each) for each in offered], 3)
    assert [each["plant"] for each in plants] == [1, 3, 2]


def test_joining_rows_and_the_crop_in_the_page(served, open_page, sown):
    page = open_page(served(sown), "photo/1")
    at, stand = on_screen(page, (1000, 900)), page.locator(".stand")
    page.mouse.click(*at(np.array((124, 335))))
    page.keyboard.down("Shift")
    page.mouse.click(*at(np.array((124, 355))))
    page.keyboard.up("Shift")
    button(page, "Join").click()
    expect(count_of(page, "crop")).to_have_text("68")
    button(page, "Row").click()
    page.mouse.click(*at(np.array((374, 420))))
    expect(stand).to_contain_text("3 rows · 51 plants")
    drag(page, at(np.array((374, 120))), at(np.array((374, 860))))
    expect(stand).to_contain_text("4 rows · 68 plants")
    page.keyboard.press("z")
    expect(stand).to_contain_text("3 rows · 51 plants")

    page.get_by_role("link", name="Back to Photos").click()
    with saved(page, "/project"):
        page.get_by_label("Crop", exact=True).select_option("Soy")
    expect(page.locator(".crop")).to_contain_text("is soy, unless it is a grass")
    assert sown.results.sowing.crop == "soy"
