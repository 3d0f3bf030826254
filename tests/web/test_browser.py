"""The whole job in real Chromium, against the real command."""

import csv
import json
import re
import shutil
import zipfile

import cv2
import numpy as np
import pytest
import rasterio
from playwright.sync_api import expect

import weedscout
from tests.web.browsing import (
    PHONE,
    assert_nothing_is_clipped,
    button,
    count_of,
    deepest,
    download,
    drag,
    drop,
    on_screen,
    saved,
    step,
)
from tests.web.fields import COUNTS, painted, plot_mask, save_photo
from weedscout.classes import CROP, GRASS, NO_DATA, WEED
from weedscout.geo.stick import write_shapefile
from weedscout.labels import read_dataset
from weedscout.project import Pick, Project, spraying


def test_adding_photos_by_dialog_folder_and_drop(serve, open_page, photos, run, tmp_path):
    page = open_page(serve(tmp_path / "project"))
    expect(button(page, "Try the demo field")).to_be_visible()
    name = '<img src=x onerror="throw 1">.jpg'
    with page.expect_file_chooser() as dialog:
        button(page, "Add photos").click()
    dialog.value.set_files(
        [
            {"name": "notes.jpg", "mimeType": "image/jpeg", "buffer": b"sown on Monday"},
            {"name": name, "mimeType": "image/jpeg", "buffer": photos[0].read_bytes()},
        ]
    )
    expect(page.locator(".failures li")).to_contain_text(re.compile("notes.jpg.*not a JPEG"))
    expect(page.locator(".photo-card h2")).to_have_text([name])

    for inner in ("images/a.jpg", "masks/a.png", ".DS_Store", "log.csv"):
        (tmp_path / "north" / inner).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(photos[1], tmp_path / "north" / inner)
    with page.expect_file_chooser() as dialog:
        button(page, "Add a folder").click()
    dialog.value.set_files(tmp_path / "north")
    expect(page.locator(".photo-card")).to_have_count(2)
    expect(page.locator(".failures")).to_contain_text("north/log.csvnot a picture")

    drop(page, {"dropped.jpg": photos[2].read_bytes()})
    expect(page.locator(".photo-card h2")).to_have_text([name, "north/images/a.jpg", "dropped.jpg"])
    expect(page.locator(".photo-card table")).to_have_count(3)
    expect(page.locator(".photo-card").nth(1).locator("td").first).to_have_text(str(COUNTS["crop"]))

    drop(page, {"again.jpg": photos[2].read_bytes()})
    expect(page.locator(".notice")).to_contain_text("again.jpg (as dropped.jpg)")

    button(page, "Remove dropped.jpg").click()
    button(page, "Remove").click()
    expect(page.locator(".photo-card")).to_have_count(2)
    for each in page.get_by_role("checkbox").all():
        each.check()
    button(page, "Remove 2 photos").click()
    button(page, "Remove").click()
    expect(page.get_by_text("Removed 2 photos")).to_be_visible()
    button(page, "Undo").click()
    expect(page.locator(".photo-card table")).to_have_count(2)

    page.get_by_label("Crop", exact=True).select_option("None")
    expect(page.locator(".stat b").first).to_have_text("0")
    step(page, "Download")
    words = {
        "PHOTOS": photos[0],
        "out": tmp_path / "out",
        "model.onnx": download(page, "model.onnx"),
    }
    command = [words.get(word, word) for word in page.locator(".command").inner_text().split()]
    assert run(*command[1:], "--threads", 1).status == 0
    expect(page.get_by_text("It knows nothing of your corrections")).to_be_visible()
    [detected] = csv.DictReader((tmp_path / "out/summary.csv").read_text("utf-8-sig").splitlines())
    counts = Project(tmp_path / "project").results.get(1).scene.counts()
    assert counts == {name: int(detected[f"{name}_count"]) for name in counts}


def test_looking_and_correcting_through_a_reload_a_second_tab_and_a_killed_server(
    serve, open_page, project
):
    def class_at(point):
        return project.results.get(1).scene.mask[point[1], point[0]]

    def overlay_is_drawn(drawn):
        page.wait_for_function(
            """(drawn) => {
              const canvas = document.querySelector(".stage-overlay");
              const all = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
              return all.data.some(Boolean) === drawn;
            }""",
            arg=drawn,
        )

    server = serve(project.folder)
    page = open_page(server)
    page.get_by_role("link", name="plot-1.jpg").click()
    scene = project.results.get(1).scene
    screen = on_screen(page, scene.size)
    maize, bare = deepest(scene.mask == CROP), deepest(scene.mask == 0)

    overlay_is_drawn(True)
    page.keyboard.press("o")
    overlay_is_drawn(False)
    page.get_by_role("slider", name="Opacity").fill("0.4")
    overlay_is_drawn(True)
    page.get_by_label("Show Crop").uncheck()
    page.mouse.click(*screen(maize))
    expect(page.locator(".selection")).not_to_contain_text("Selected: crop")
    page.get_by_label("Show Crop").check()

    with saved(page, "/project"):
        page.get_by_role("slider", name="Sensitivity").fill("0.02")
    expect(count_of(page, "crop")).to_have_text("22")

    page.mouse.click(*screen(maize))
    expect(page.locator(".selection")).to_contain_text("Selected: crop")
    with saved(page, "/marks"):
        page.keyboard.press("g")
    assert class_at(maize) == GRASS
    with saved(page, "/undo"):
        page.keyboard.press("Control+z")
    assert class_at(maize) == CROP

    button(page, "Box").click()
    drag(page, screen(np.array([20, 100])), screen(np.subtract(scene.size, 20)))
    expect(page.locator(".selection")).to_contain_text("plants selected")
    with saved(page, "/marks"):
        button(page, "Not a plant").click()
    assert class_at(maize) == 0

    across, down = np.diag([40, 30])
    page.keyboard.press("p")
    page.keyboard.press("g")
    with saved(page, "/strokes"):
        drag(page, screen(bare - across), screen(bare + across))
    brushed = project.results.get(1).scene.counts()["grass"]
    page.keyboard.press("s")
    with saved(page, "/cuts"):
        drag(page, screen(bare - down), screen(bare + down))
    expect(count_of(page, "grass")).to_have_text(str(brushed + 1))

    page.reload()
    expect(count_of(page, "grass")).to_have_text(str(brushed + 1))
    server.kill()
    expect(page.get_by_text("The server does not answer")).to_be_visible()
    server.start()
    expect(page.get_by_text("The server does not answer")).to_be_hidden()
    other = open_page(server, "photo/1")
    expect(count_of(other, "grass")).to_have_text(str(brushed + 1))
    expect(other.get_by_role("slider", name="Sensitivity")).to_have_value("0.02")
    button(other, "Undo").click()
    expect(count_of(page, "grass")).to_have_text(str(brushed))


def test_reviewing_teaching_and_downloading(
    serve, open_page, project, mark_some, labels_of, tmp_path
):
    server = serve(project.folder)
    page = open_page(server, "teach")
    expect(button(page, "Teach this field")).to_be_disabled()

    step(page, "Review")
    expect(page.locator(".plant-card").first).to_be_focused()
    first = project.summaries.to_review(1)[0]
    with saved(page, "/marks"):
        page.keyboard.press("c")
    assert labels_of(project, first["photo"])[tuple(first["point"][::-1])] == CROP
    with saved(page, "/steps/1"):
        page.keyboard.press("z")
    assert project.history.corrected_photos() == []

    mark_some(project)
    marks = labels_of(project, 1)
    step(page, "Teach")
    button(page, "Teach this field").click()
    button(page, "Go back").click()
    button(page, "Teach this field").click()
    expect(page.get_by_role("row", name="Crop called crop")).to_contain_text(
        re.compile(r"\d of \d")
    )
    expect(page.locator(".held-out svg path").first).to_have_attribute("d", re.compile("^M"))
    server.kill()
    server.start()
    page.reload()
    button(page, "Keep the new model").click()
    expect(page.get_by_role("listitem").filter(has_text="In use")).to_contain_text("Taught model 1")

    step(page, "Download")
    rows = list(csv.DictReader(download(page, "plants.csv").read_text("utf-8-sig").splitlines()))
    assert len(rows) == sum(len(project.results.get(photo).scene.plants) for photo in (1, 2, 3))
    assert weedscout.load_model(download(page, "model.onnx")).info.trained_on[-1].endswith("plants")
    for label_format in ("Masks", "COCO"):
        with zipfile.ZipFile(download(page, label_format)) as archive:
            archive.extractall(tmp_path / label_format)
        said = (marks != NO_DATA) & (marks != 0)
        exported = read_dataset(tmp_path / label_format).samples[0].mask()
        assert np.array_equal(exported[said], marks[said])

    step(page, "Teach")
    button(page, "Use painted.onnx").click()
    expect(page.get_by_role("listitem").filter(has_text="In use")).to_contain_text("painted")


def test_the_spray_map_of_an_orthomosaic(serve, open_page, field, mosaic):
    server = serve(field.folder)
    page = open_page(server)
    page.evaluate("""localStorage.setItem("weedscout/field/spraying", '{"rate": "150"}')""")
    step(page, "Spray map")
    expect(page.get_by_label("Rate")).to_have_value("150")  # as release 0.1.0 kept it
    sprayed = page.get_by_role("row", name="Shapefile").get_by_role("cell").first
    expect(sprayed).to_have_text(re.compile(r"^\d\d\.\d m²"))
    expect(page.locator(".map-notes")).to_contain_text("No boundary was given")
    page.get_by_label("Cell width").fill("0,1")
    page.get_by_label("Margin").fill("0")
    expect(sprayed).to_have_text(re.compile(r"^[0-5]\.\d m²"))

    page.get_by_label("Rate").fill("0")
    expect(page.get_by_role("alert")).to_contain_text("“Rate” must lie between")
    expect(button(page, "Download the prescription")).to_be_disabled()
    page.get_by_label("Rate").fill("187.08")
    expect(button(page, "Download the prescription")).to_be_enabled()
    page.get_by_label("Units").select_option("gal/ac")
    expect(page.get_by_label("Rate")).to_have_value("20")
    for part in ("Weeds to leave", "Names and formats"):
        page.get_by_role("heading", name=part).click()
    page.get_by_label("Grass threshold").fill("0.1 %")
    page.get_by_label("ISOXML version").select_option("3")
    page.get_by_label("Terminal").select_option("DJI Agras")
    expect(page.get_by_role("alert")).to_contain_text("so it needs “Field boundary”")

    page = open_page(server, "map")  # in another browser
    expect(page.locator(".ol-scale-line")).to_be_visible()
    button(page, "Draw it").click()
    screen = page.get_by_role("application")
    for x, y in ((150, 100), (700, 100), (700, 560), (150, 560)):
        screen.click(position={"x": x, "y": y})
    button(page, "Finish").click()
    expect(page.locator(".chosen-file")).to_have_text("Drawn on the map")
    expect(page.locator(".spray-figures tr")).to_have_count(2)
    to_mix = page.get_by_role("row", name="Raster").get_by_role("cell").nth(1).inner_text()
    with zipfile.ZipFile(download(page, "Download the prescription")) as archive:
        assert b'VersionMajor="3"' in archive.read("TASKDATA/TASKDATA.XML")
        assert "stick/DJI/Rx/field_weeds.tif" in archive.namelist()
        written = json.loads(archive.read("summary.json"))
    assert f"takes {to_mix}." in written["notes"][0]
    assert [written["options"][name] for name in ("rate", "grass_threshold")] == [20, "0.1%"]

    screen.click()
    expect(page.get_by_role("heading", level=1)).to_have_text("field.tif")
    x, _ = map(int, page.url.rpartition("/")[2].split(","))
    assert x == pytest.approx(field.photos.get(1).size[0] / 2, abs=150)

    # A second field, far off: a picture with a world file, and one shapefile for the farm.
    with rasterio.open(mosaic) as source:
        pixels, crs = source.read(window=((0, 448), (400, 1000))), source.crs.to_wkt().encode()
    picture = cv2.imencode(".png", np.moveaxis(pixels[::-1], 0, -1))[1].tobytes()
    world = b"0.001\n0\n0\n-0.001\n509000\n5300000\n"
    drop(page, {"far.PGW": world, "far.png": picture, "far.prj": crs, "lost.tfw": world})
    expect(page.locator(".failures li")).to_contain_text("lost.tfwadd it together with")
    expect(page.locator(".photo-card table")).to_have_count(2)
    near, far = (each.ground.envelope for each in spraying.survey(field).footprints)
    farm = field.store.scratch() / "farm.shp"
    write_shapefile(farm, np.array([near, far]), "name", np.array(["Home", "Far"], object))
    drop(page, {part.name: part.read_bytes() for part in farm.parent.glob("farm.*")})
    page.get_by_role("dialog").get_by_label("Far").check()
    button(page, "Use these").click()
    expect(page.locator(".chosen-file")).to_have_text("farm.shp")
    expect(page.get_by_role("dialog")).to_have_count(0)
    page.get_by_label("field.tif").uncheck()
    expect(button(page, "Download the prescription")).to_be_enabled()
    expect(page.locator(".map-notes")).not_to_contain_text("Weeds outside the boundary")
    screen.click()
    expect(page.get_by_role("heading", level=1)).to_have_text("far.png")


def test_a_flight_is_placed_photos_are_scaled_and_a_trial_is_reported(
    serve, open_page, project, tmp_path
):
    unknown = dict.fromkeys(("RelativeAltitude", "GimbalYawDegree", "GimbalPitchDegree"))
    project.photos.add(save_photo(tmp_path / "low.jpg", painted(plot_mask(4)), east_m=0, **unknown))
    page = open_page(serve(project.folder), "map")
    expect(page.locator(".empty")).to_contain_text("give “Height” under Flights")
    page.get_by_role("link", name="Go to Flights").click()
    expect(page.locator(".photo-card .flag")).to_have_text(["Not on the map"])
    assert "--" not in page.locator("main").inner_text()

    flight = page.locator(".flights li").last
    flight.get_by_label("Height").fill("6,5")
    flight.get_by_label("Heading from").select_option("Number")
    flight.get_by_role("textbox", name="Heading").fill("90")
    flight.get_by_label("Pitch").fill("-95")
    button(flight, "Apply").click()
    expect(flight.get_by_role("alert")).to_contain_text("“Pitch” must lie between")
    flight.get_by_label("Pitch").fill("-90")
    button(flight, "Apply").click()
    expect(flight).to_contain_text("too coarse for weeds of 4 cm")
    flight.get_by_label("Smallest weed").fill("15")
    page.keyboard.press("Enter")
    expect(flight).to_contain_text("1 photo, on the map")
    assert [each.limit.smallest_weed_cm for each in project.photos.all()] == [4, 4, 4, 15]
    step(page, "Spray map")
    expect(page.locator(".map-notes")).to_contain_text("entered: height 6.5 m, heading 90")

    step(page, "Photos")
    page.get_by_role("link", name="plot-1.jpg").click()
    size = project.photos.get(1).size
    screen = on_screen(page, size)
    button(page, "Scale").click()
    drag(page, screen(np.array([100, 200])), screen(np.array([500, 200])))
    page.get_by_label("Length").fill("500")
    button(page, "Set the scale").click()
    expect(page.get_by_role("alert")).to_contain_text("too coarse")
    page.get_by_label("Length").fill("60")
    page.get_by_label("Also for the 2 other photos").check()
    button(page, "Set the scale").click()
    expect(page.locator(".density")).to_contain_text("by the length that you gave")
    area = project.results.get(3).figures.density.area_m2
    assert area == pytest.approx(np.prod(size) * 0.0015**2, rel=0.02)

    drop(page, {"Layout.CSV": b"image;plot\nplot-1;1\n"})
    expect(page.locator(".notice")).to_contain_text(re.compile("^Layout.CSV.*treatment"))
    layout = "image;plot;treatment\nplot-1;1;None\nplot-2;2;<b>=A1\nplot-3;3;<b>=A1\n"
    drop(page, {"Layout.CSV": layout.encode("utf-8-sig")})
    page.get_by_label("Control").select_option(index=1)
    expect(page.locator(".treatments")).to_contain_text(re.compile("ontrol.*<b>=A1"))
    with page.context.expect_page() as opened:
        page.get_by_role("link", name="Open the report").click()
    expect(opened.value.get_by_role("heading", level=1)).to_have_text("Trial report")
    assert "--" not in opened.value.locator("main").inner_text()
    with zipfile.ZipFile(download(page, "Download with its tables")) as archive:
        untreated, _ = csv.DictReader(
            archive.read("treatments.csv").decode("utf-8-sig").splitlines()
        )
    density = project.results.get(1).figures.density.weeds_per_m2
    assert float(untreated["weeds_per_m2"]) == pytest.approx(density, rel=0.001)


def test_correcting_a_vast_orthomosaic(serve, open_page, vast):
    server = serve(vast.folder)
    page = open_page(server, "photo/1")
    counts = vast.results.get(1).table.counts()
    expect(count_of(page, "crop")).to_have_text(str(counts["crop"]))
    expect(page.locator(".selection")).to_contain_text("Zoom in")
    expect(button(page, "Confirm what is in view")).to_be_disabled()

    plant = vast.summaries.to_review(1)[0]
    page.keyboard.press("n")
    expect(page.locator(".selection")).to_contain_text("Selected")
    with saved(page, "/marks"):
        page.keyboard.press("g")
    result = vast.results.get(1)
    assert result.table[result.checked].area_px.tolist() == [plant["area_px"]]

    far = max(result.plants(), key=lambda each: each["y"])
    page.goto(f"{server.address}#/photo/1/{far['point'][0]},{far['point'][1]}")
    expect(page.locator(".selection")).to_contain_text("Selected")
    with saved(page, "/confirm"):
        button(page, "Confirm what is in view").click()
    result = vast.results.get(1)
    assert result.checked[far["plant"] - 1] and not result.checked.all()
    expect(count_of(page, "grass")).to_have_text(str(result.table.counts()["grass"]))
    page.keyboard.press("f")
    page.keyboard.press("Escape")
    expect(page.locator(".selection")).to_contain_text("Zoom in")


def test_a_tab_of_another_project_reloads_and_removes_nothing(serve, open_page, project, field):
    server = serve(project.folder)
    page = open_page(server)
    button(page, "Remove plot-1.jpg").click()
    page.route("**/api/status", lambda request: request.abort())  # it has not noticed yet
    server.kill()
    server.folder = field.folder
    shutil.copy2(project.folder / "token", field.folder)  # or the tab would not be let in at all
    server.start()
    with page.expect_navigation():
        button(page, "Remove").click()
    page.unroute_all()
    expect(page.locator(".photo-card h2")).to_have_text(["field.tif"])


def test_review_leaves_the_work_of_another_tab_alone(served, open_page, project):
    def class_of(plant):
        result = project.results.get(plant["photo"])
        found = result.plant_at(plant["point"])
        return result.table.code[found - 1] if found else 0

    page = open_page(served(project), "review")
    first, *rest = project.summaries.to_review(24)
    other = next(each for each in rest if each["photo"] == first["photo"])
    code = GRASS if other["class"] == "weed" else WEED
    card = page.locator(".plant-card").first
    with saved(page, "/marks"):
        card.get_by_role("button", name="Not a plant").dblclick()
    with saved(page, "/marks"):
        card.get_by_role("button", name="Grass").click()
    assert class_of(first) == GRASS

    project.edit.mark(other["photo"], [Pick(*other["point"])], code)
    card.get_by_role("link", name="Photo").click()
    expect(page.locator(".selection")).to_contain_text("Selected: grass, checked by you")
    page.go_back()
    expect(card).to_have_attribute("data-done", "")
    button(page, "Undo").click()
    expect(card).not_to_have_attribute("data-done", "")
    assert len(project.history.corrections(first["photo"])) == 1

    button(page, "The rest are right").click()
    expect(page.locator(".plant-card[data-done]:not([aria-busy])")).to_have_count(24)
    assert class_of(other) == code
    expect(page.locator(".notice")).to_have_count(0)
    project.photos.remove(first["photo"])
    left = [each for each in rest if each["photo"] != first["photo"]]
    expect(page.locator(".plant-card")).to_have_count(len(left))


def test_the_viewer_says_what_happened_and_keeps_following(serve, open_page, project):
    server = serve(project.folder)
    page = open_page(server, "photo/1")
    scene = project.results.get(1).scene
    screen, bare = on_screen(page, scene.size), deepest(scene.mask == 0)
    plant = project.results.get(1).plants()[0]
    page.locator(f".filter[data-class={plant['class']}] input").uncheck()
    page.goto(f"{server.address}#/photo/1/{plant['point'][0]},{plant['point'][1]}")
    expect(page.locator(".selection")).to_contain_text("Selected")
    page.get_by_role("slider", name="Opacity").press("f")
    page.keyboard.press("s")
    drag(page, screen(bare - 5), screen(bare + 5))
    expect(page.get_by_text("That line split nothing")).to_be_visible()

    slider = page.get_by_role("slider", name="Sensitivity")
    box = slider.bounding_box()
    middle = np.array([box["x"] + box["width"] / 2, box["y"] + box["height"] / 2])
    page.mouse.move(*middle)
    page.mouse.down()
    for step_px in (40, 0):
        page.mouse.move(middle[0] + step_px, middle[1], steps=2)
    page.mouse.up()
    project.results.sensitivity = 0.2
    expect(slider).to_have_value("0.2")

    project.store.set("teaching", True)
    server.kill()
    with page.expect_event("requestfailed", lambda request: "/2/tiles/" in request.url):
        page.keyboard.press("]")
    expect(page.get_by_text("The server does not answer")).to_be_visible()
    page.wait_for_timeout(500)
    with page.expect_response(lambda answer: "/2/tiles/" in answer.url):
        server.start()
    expect(page.locator(".notice")).to_contain_text("Teaching failed. The server stopped")
    expect(count_of(page, "crop")).to_have_text(re.compile(r"\d"))


def test_correcting_by_keyboard_alone(serve, open_page, project):
    page = open_page(serve(project.folder))
    link = page.get_by_role("link", name="plot-1.jpg")
    expect(link).to_be_visible()
    for _ in range(13):
        page.keyboard.press("Tab")
    expect(link).to_be_focused()
    page.keyboard.press("Enter")
    expect(count_of(page, "crop")).to_have_text(re.compile(r"\d"))
    for keys, route in (("n b", "/marks"), ("p c Enter ArrowLeft ArrowUp Enter", "/strokes")):
        with saved(page, route):
            for key in keys.split():
                page.keyboard.press(key)
    mark, stroke = project.history.corrections(1)
    assert (mark.code, stroke.code, len(stroke.points)) == (3, CROP, 3)
    page.keyboard.press("]")
    expect(page.get_by_role("heading", level=1)).to_have_text("plot-2.jpg")


def test_the_demo_field_on_a_phone(serve, open_page, tmp_path):
    page = open_page(serve(tmp_path / "project", bundled=True), device=PHONE)
    button(page, "Try the demo field").tap()
    page.get_by_role("link", name="See its spray map").tap()
    saving = page.get_by_role("row", name="Shapefile").get_by_role("cell").last
    expect(saving).to_have_text(re.compile(r"^\d\d\.\d%"))
    assert_nothing_is_clipped(page)
    for name, landmark in [
        ("Review", ".plant-card"),
        ("Teach", ".stats"),
        ("Report", ".card .button"),
        ("Download", ".downloads"),
        ("Photos", ".photo-card"),
    ]:
        step(page, name)
        expect(page.locator(landmark).first).to_be_visible()
        assert_nothing_is_clipped(page)

    link = page.get_by_role("link", name="demo-field-1.jpg")
    link.tap()
    project = Project(tmp_path / "project")
    scene = project.results.get(1).scene
    screen, plant = on_screen(page, scene.size), deepest(scene.mask > 0)
    slider, panel = page.get_by_role("slider", name="Sensitivity"), page.locator(".panel")
    expect(page.locator(".stand")).to_contain_text("3 rows")
    assert_nothing_is_clipped(page)
    for together in (count_of(page, "crop"), slider):
        expect(together).to_be_in_viewport(ratio=1, timeout=1000)

    box = slider.bounding_box()
    x, y = box["x"] + 0.9 * box["width"], box["y"] + box["height"] / 2
    touch = page.context.new_cdp_session(page)
    for kind, up in [("Start", 0), *(("Move", each) for each in range(10, 90, 10)), ("End", None)]:
        points = [] if up is None else [{"x": x, "y": y - up}]
        touch.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
    page.wait_for_timeout(1000)
    assert panel.evaluate("(panel) => panel.scrollTop") > 0
    assert (slider.input_value(), project.results.sensitivity) == ("0.5", 0.5)

    page.touchscreen.tap(*screen(plant))
    with saved(page, "/marks"):
        button(page, "Not a plant").tap()
    assert project.results.get(1).scene.mask[plant[1], plant[0]] == 0
    page.set_viewport_size({"width": 568, "height": 320})
    assert page.locator(".stage").bounding_box()["height"] > 230
    expect(page.locator(".tools")).to_be_in_viewport(ratio=1, timeout=1000)
    page.set_viewport_size(PHONE["viewport"])
    page.go_back()
    expect(link).to_be_in_viewport()
