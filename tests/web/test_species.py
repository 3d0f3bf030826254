"""Naming groups of look-alikes, on painted species and with a stand-in for the large encoder."""

import csv
import io
import json
import shutil
import zipfile
from collections import Counter

import numpy as np
import pytest
from fastapi.testclient import TestClient
from lxml import etree
from PIL import Image
from playwright.sync_api import expect

from tests.geo.npm_reader import read_with_npm  # noqa: F401 (a fixture)
from tests.painted import doubtful, write_stand_in
from tests.species.conftest import encoders, small_large_encoder  # noqa: F401 (fixtures)
from tests.species.painted_species import GOOSEFOOT, MAIZE, MILLET, UNTAUGHT, field
from tests.web.browsing import PHONE, assert_nothing_is_clipped, button, download, on_screen, saved
from tests.web.fields import save_mosaic, save_photo
from weedscout import load_model
from weedscout.classes import BROADLEAF, CROP, GRASS, SOIL
from weedscout.classify import large_encoder
from weedscout.classify.encoder import BUNDLED_ENCODER
from weedscout.project import Pick, Project, ProjectError, exports, naming, specimens
from weedscout.project.spraying import survey
from weedscout.web.app import create_app

SOWN = [MAIZE, *[GOOSEFOOT] * 8, *[MILLET] * 5, UNTAUGHT, UNTAUGHT]
"""In each of two photos and of an orthomosaic."""


@pytest.fixture(scope="module")
def weedy_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("weedy")
    classifier = {"encoder": BUNDLED_ENCODER, "least_type_confidence": 0.7}
    model = write_stand_in(folder / "model.onnx", classifier=classifier)
    project = Project(folder / "project", model=model, threads=1)
    for seed in (1, 2):
        project.photos.add(save_photo(folder / f"{seed}.jpg", field(SOWN, seed=seed)[0]))
    project.photos.add(save_mosaic(folder / "field.tif", field(SOWN, seed=3)[0], mm=1.5))
    project.summaries.up_to_date()
    return project.folder


@pytest.fixture
def weedy(weedy_folder, tmp_path):
    return Project(shutil.copytree(weedy_folder, tmp_path / "weedy"), threads=1)


def sown_as(plant):
    column, row = plant.pick.x // 112, plant.pick.y // 112
    return SOWN[4 * row + column]


def picks_of(plants):
    picks = {}
    for each in plants:
        picks.setdefault(each.photo, []).append(each.pick)
    return picks


def sampled(project, species):
    groups = naming.look_alike_groups(project)
    return [each for group in groups for each in group if sown_as(each) == species]


def counts(project):
    project.summaries.up_to_date()
    return {each.name: (each.plants, each.named) for each in naming.species_counts(project)}


def test_groups_hold_one_species_each_and_no_crop(weedy):
    groups = [list(map(sown_as, each)) for each in naming.look_alike_groups(weedy)]
    assert all(len(set(each)) == 1 for each in groups)
    assert Counter(name for each in groups for name in each) == Counter(SOWN[1:] * 3)


def test_names_reach_unseen_weeds_the_downloads_and_the_map_and_can_be_undone(
    weedy, monkeypatch, tmp_path
):
    monkeypatch.setattr(specimens, "SAMPLED", 27)
    millets, others = sampled(weedy, MILLET), sampled(weedy, GOOSEFOOT)
    kind, steps = naming.name_plants(weedy, "ECHCG", picks_of(millets))
    naming.name_plants(weedy, GOOSEFOOT, picks_of(others), BROADLEAF)
    assert kind == ("ECHCG", GRASS)
    assert counts(weedy) == {GOOSEFOOT: (24, len(others)), "ECHCG": (15, len(millets))}
    assert len(list(weedy.folder.glob("cache/*/specimen-*"))) == 27 + 3  # and the sure crop

    again = Project(weedy.folder, threads=1)
    exports.write_plants(again, tmp_path / "plants.csv")
    rows = list(csv.DictReader((tmp_path / "plants.csv").read_text("utf-8-sig").splitlines()))
    assert Counter(each["species"] for each in rows) == {GOOSEFOOT: 24, "ECHCG": 15, "": 9}
    assert Counter(survey(again).weeds.species.tolist()) == {GOOSEFOOT: 8, "ECHCG": 5, "": 2}
    exports.write_species_model(again, tmp_path / "species.onnx")
    assert load_model(tmp_path / "species.onnx").classifier.species.names == ("ECHCG", GOOSEFOOT)

    for photo, marked in steps.items():
        weedy.history.withdraw(photo, marked.step)
    assert counts(weedy) == {GOOSEFOOT: (24, len(others))}


def test_names_reach_the_report_the_labels_and_a_valid_isoxml(
    weedy,
    data,
    read_with_npm,  # noqa: F811
    tmp_path,
):
    page = TestClient(create_app(weedy), base_url="http://localhost")
    plants = [vars(each.pick) | {"photo": each.photo} for each in sampled(weedy, GOOSEFOOT)]
    body = {"name": GOOSEFOOT, "class": "broadleaf", "plants": plants[::2]}
    page.post("/api/species/names", json=body).raise_for_status()
    assert GOOSEFOOT in page.get("/api/report").json()["summary"][0]
    assert GOOSEFOOT in page.get("/api/report.html").text

    def unpacked(name, **query):
        answer = page.get(f"/api/downloads/{name}.zip", params=query).raise_for_status()
        zipfile.ZipFile(io.BytesIO(answer.content)).extractall(tmp_path / name)
        return tmp_path / name

    for unchecked, expected in ((False, 12), (True, 24)):
        [file] = unpacked("labels", format="coco", unchecked=unchecked).rglob("*.json")
        coco = json.loads(file.read_bytes())
        its = {each["name"]: each["id"] for each in coco["categories"]}[f"broadleaf: {GOOSEFOOT}"]
        assert sum(each["category_id"] == its for each in coco["annotations"]) == expected

    products = [{"product": "A & B", "weeds": GOOSEFOOT, "dose": "1 L/ha"}]
    page.patch("/api/project", json={"spraying": {"products": products}}).raise_for_status()
    for version in (3, 4):
        folder = unpacked("prescription", isoxml_version=version) / "TASKDATA"
        schema = etree.XMLSchema(file=str(data / f"isoxml/xsd/ISO11783_TaskFile_V{version}-3.xsd"))
        schema.assertValid(etree.parse(folder / "TASKDATA.XML"))
        [read] = read_with_npm(folder)
        task = read["tasks"][-1]
        assert (read["version"], read["warnings"]) == (version, []) and task["cells"]
        assert (task["name"], task["product"]["name"]) == (f"Spray {GOOSEFOOT}", "A & B")


def test_a_plant_that_is_taken_out_or_given_another_class_loses_the_name(weedy):
    stray, first, *rest = sampled(weedy, MILLET)
    naming.name_plants(weedy, "Setaria", picks_of([first, *rest]), taken_out=picks_of([stray]))
    assert counts(weedy) == {"Setaria": (14, 14)}
    assert [each.pick for each in sampled(weedy, MILLET)] == [stray.pick]
    weedy.edit.mark(first.photo, [first.pick], GRASS)
    assert counts(weedy) == {"Setaria": (14, 14)}
    weedy.edit.mark(first.photo, [first.pick], CROP)
    assert counts(weedy) == {"Setaria": (13, 13)}


def test_a_named_grass_takes_its_look_alikes_out_of_the_crop(weedy, tmp_path):
    """The stand-in doubts the one grass, and is fairly sure that the other is the crop."""
    sown = [*[MAIZE] * 8, *[MILLET] * 6, *[GOOSEFOOT] * 6]
    rgb, boxes = field(sown, seed=1, paints={MILLET: doubtful(1, GRASS), GOOSEFOOT: doubtful(4.2)})
    picks = [Pick(x + 28, y + 28) for x, y, _ in boxes]
    for photo in weedy.photos.all():
        weedy.photos.remove(photo.id)
    Image.fromarray(rgb).save(path := tmp_path / "grasses.png")
    weedy.photos.add(path)
    [photo] = (each.id for each in weedy.photos.all())
    maize, crabgrass, foxtail = picks[:4], picks[8:14], picks[14:]

    def crop_and_grass():
        [summary] = weedy.summaries.up_to_date()
        assert summary.counts == weedy.results.get(photo).table.counts()
        return summary.counts["crop"], summary.counts["grass"]

    assert crop_and_grass() == (20, 0) and not len(weedy.results.get(photo).rows)
    assert sum(map(len, naming.look_alike_groups(weedy))) == 6
    _, steps = naming.name_plants(weedy, "crabgrass", {photo: crabgrass[:4]}, GRASS)
    assert crop_and_grass() == (14, 6) and counts(weedy) == {"crabgrass": (6, 4)}
    naming.name_plants(weedy, "", {}, taken_out={photo: crabgrass[5:]})
    assert crop_and_grass() == (15, 5)

    naming.name_plants(weedy, "foxtail", {photo: foxtail[:4]}, GRASS)
    assert crop_and_grass() == (11, 9)  # sure crop is overturned only once the crop was shown
    naming.name_plants(weedy, "crop", {photo: maize})
    assert crop_and_grass() == (9, 11)
    weedy.history.withdraw(photo, steps[photo].step)
    assert crop_and_grass() == (14, 6)


def test_a_name_tells_its_class_or_asks_for_it(weedy):
    plant = picks_of(sampled(weedy, GOOSEFOOT)[:1])
    with pytest.raises(ProjectError) as refusal:
        naming.name_plants(weedy, "Vogelmiere", plant)
    assert refusal.value.notice.kind == "class_needed"
    naming.name_plants(weedy, " Vogel  miere", plant, BROADLEAF)
    known = {
        "vogelmiere": ("Vogel miere", BROADLEAF),
        "Chenopodium album": ("Chenopodium album", BROADLEAF),
        "SETVI": ("SETVI", GRASS),
        "corn": ("corn", CROP),
        "potato": ("potato", BROADLEAF),
        "Grass": ("", GRASS),
        "straw": ("", SOIL),
    }
    assert {typed: naming.kind_of(weedy, typed) for typed in known} == known
    for typed in ("a" * 81, "a\x1b[2J"):
        with pytest.raises(ProjectError, match="at most 80"):
            naming.kind_of(weedy, typed)


def test_without_the_large_encoder_the_bundled_one_serves_and_says_so(weedy, monkeypatch, tmp_path):
    def offline(*_, **__):
        raise OSError

    monkeypatch.setenv(large_encoder.FOLDER_VARIABLE, str(tmp_path / "none"))
    monkeypatch.setattr("huggingface_hub.hf_hub_download", offline)
    answer = TestClient(create_app(weedy), base_url="http://localhost").get("/api/species/groups")
    assert [each["kind"] for each in answer.json()["notices"]] == ["small_encoder"]
    assert sum(len(each) for each in answer.json()["groups"]) == 45


def test_naming_in_the_page(served, open_page, weedy):
    name = '=1+1, "<b>"'
    first = naming.look_alike_groups(weedy)[0]
    page = open_page(served(weedy), "review/species")
    button(page, "Group the weeds").click()
    group = page.locator(".group").first
    expect(group.get_by_label("Species")).to_be_focused()
    group.get_by_role("checkbox").last.click()
    group.get_by_label("Species").fill(name)
    page.keyboard.press("Enter")
    expect(group.get_by_role("alert")).to_contain_text(f"whether “{name}” is a grass")
    expect(group.get_by_label("Class")).to_be_focused()
    group.get_by_label("Class").select_option("Untyped weed")
    page.keyboard.press("Enter")
    expect(group).to_contain_text(f"{len(first) - 1} plants · 1 taken out")
    expect(page.locator(".group").nth(1).get_by_label("Species")).to_be_focused()
    expect(page.locator(".species-counts li")).to_have_text(f"{name}{counts(weedy)[name][0]}")
    page.set_viewport_size(PHONE["viewport"])
    assert_nothing_is_clipped(page)
    page.keyboard.press("Control+z")
    expect(page.locator(".species-counts li")).to_have_count(0)

    page.set_viewport_size({"width": 1200, "height": 800})
    page.evaluate("location.hash = '#/photo/1'")
    left, top, side = field(SOWN, seed=1)[1][5]
    page.mouse.click(*on_screen(page, (448, 448))(np.add((left, top), side / 2)))
    page.keyboard.press("t")
    page.keyboard.type("CHEAL")
    with saved(page, "/names"):
        page.keyboard.press("Enter")
    expect(page.locator(".named-species")).to_have_text("CHEAL1")


def test_a_species_gets_its_own_map_in_the_page(served, open_page, weedy):
    name = "<b>Goosefoot"
    naming.name_plants(weedy, name, picks_of(sampled(weedy, GOOSEFOOT)), BROADLEAF)
    page = open_page(served(weedy), "map")
    page.get_by_role("checkbox", name=name).check()
    page.get_by_role("radio", name=name).check()
    expect(page.locator(".legend")).to_have_text("SprayedBroadleaf 8")
    with zipfile.ZipFile(download(page, "Download the prescription")) as archive:
        assert json.loads(archive.read("summary.json"))["maps"][name]["weeds"] == 8
