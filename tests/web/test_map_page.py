"""The spray map and its settings, in Chromium."""

import io

import numpy as np
import pyogrio.raw
import pytest
import shapely
from PIL import Image
from playwright.sync_api import expect

from tests.web.browsing import PHONE, assert_nothing_is_clipped, button, drag, drop, saved, step
from tests.web.fields import painted, plot_mask, save_mosaic
from weedscout.classes import GRASS
from weedscout.geo.tangent_plane import Plane
from weedscout.project import map_shapes, spraying
from weedscout.project.boundary import stored_boundary
from weedscout.project.report_settings import report_settings
from weedscout.project.spray_settings import change_spray_settings, spray_settings

DOWNLOAD = "Download the prescription"


@pytest.fixture
def flights(project_of, tmp_path):
    """Makes a project with a small mosaic at each of some distances to the east."""

    def make(*metres):
        files = (tmp_path / f"{name}.tif" for name in "abc")
        return project_of(
            *(save_mosaic(next(files), painted(plot_mask(1)), east_m=each) for each in metres)
        )

    return make


def test_removing_the_only_ticked_flight_ticks_no_other(served, open_page, flights):
    project = flights(0, 1)
    change_spray_settings(project.store, flights=["a.tif"])
    page = open_page(served(project), "map")
    expect(button(page, DOWNLOAD)).to_be_enabled()
    project.photos.remove(1)
    expect(page.get_by_role("alert")).to_contain_text("tick at least one")
    expect(button(page, DOWNLOAD)).to_be_disabled()
    expect(page.get_by_label("b.tif")).not_to_be_checked()
    page.get_by_label("b.tif").check()
    expect(button(page, DOWNLOAD)).to_be_enabled()
    assert spray_settings(project.store).flights == []


def test_the_stored_rate_is_always_one_that_was_meant(served, open_page, flights):
    project = flights(0)
    page = open_page(served(project), "map")
    rate, margin, alert = (
        page.get_by_label("Rate"),
        page.get_by_label("Margin"),
        page.locator(".alert"),
    )
    margin.fill("")
    rate.fill("150")
    page.get_by_label("Units").select_option("gal/ac")
    expect(rate).to_have_value("16.04")
    expect(alert).to_have_text("Margin needs a number.")
    margin.fill("1")
    expect(button(page, DOWNLOAD)).to_be_enabled()
    assert spray_settings(project.store).options.l_ha == pytest.approx(150, abs=0.1)

    for refused, why in (("1,000", "can be read in two ways"), ("20000", "must lie between")):
        rate.select_text()
        rate.press_sequentially(refused)
        expect(alert).to_contain_text(why)
        expect(page.locator(".spray-figures")).not_to_have_attribute("aria-busy", "true")
        assert spray_settings(project.store).rate == 16.04

    rate.fill("17")
    expect(button(page, DOWNLOAD)).to_be_enabled()
    page.route("**/api/**", lambda request: request.abort())
    margin.fill("3")
    expect(alert).to_contain_text("The server did not answer")
    page.unroute_all()
    expect(button(page, DOWNLOAD)).to_be_enabled()
    expect(margin).to_have_value("1")


def on_map(page, project, longitude, latitude):
    """Where a place is, while the map shows all of the field."""
    box, boundary = page.get_by_role("application").bounding_box(), stored_boundary(project)
    ground = boundary.outline if boundary else spraying.survey(project).ground
    plane = Plane(*ground.envelope.centroid.coords[0])
    room = np.array([0.86 * box["width"], 0.93 * box["height"] - 64])
    scale = (room / plane.to_metres(*ground.bounds[2:]) / 2).min()
    x, y = np.multiply(plane.to_metres(longitude, latitude), scale)
    return {"x": box["width"] / 2 + x, "y": 64 + room[1] / 2 - y}


def test_a_pick_snaps_to_a_weed_and_the_way_back_finds_the_map_as_it_was(
    served, open_page, flights
):
    project = flights(0)
    page = open_page(served(project), "map")
    page.get_by_role("radio", name="Grass").check()
    expect(button(page, DOWNLOAD)).to_be_enabled()
    expect(page.locator(".legend")).to_have_text("SprayedGrass 9")
    plants = project.summaries.kept(project.summaries.all()[0]).picture.placed.plants
    weed = plants[(plants.code == GRASS) & (plants.y > 100)][:1]
    spot = on_map(page, project, weed.longitude[0], weed.latitude[0])
    page.get_by_role("application").click(position=spot | {"x": spot["x"] + 7})
    page.wait_for_url("**/photo/**")
    x, y = map(int, page.url.rpartition("/")[2].split(","))
    assert (x, y) == pytest.approx((weed.x[0], weed.y[0]), abs=1.5)
    page.get_by_role("link", name="Back to Spray map").click()
    expect(page.get_by_role("radio", name="Grass")).to_be_checked()


def shows_grass_dots(page):
    shot = Image.open(io.BytesIO(page.get_by_role("application").screenshot())).convert("RGB")
    return (np.asarray(shot) == (0xF0, 0xE4, 0x42)).all(axis=-1).any()


def test_a_boundary_is_no_bow_tie_and_the_legend_counts_inside_it(
    served, open_page, flights, tmp_path, wait_for
):
    project = flights(0, 1)
    page = open_page(served(project), "map")
    expect(page.locator(".legend")).to_contain_text("Grass 18")
    button(page, "Draw it").click()
    for x, y in ((150, 100), (700, 100), (150, 400), (700, 400)):
        page.get_by_role("application").click(position={"x": x, "y": y})
    expect(page.get_by_text("Its sides cross")).to_be_visible()
    expect(button(page, "Finish")).to_be_disabled()

    west = np.array([spraying.survey(project).footprints[0].ground.wkb], object)
    pyogrio.raw.write(tmp_path / "b.gpkg", west, [], [], geometry_type="Unknown", crs="EPSG:4326")
    drop(page, {"b.gpkg": (tmp_path / "b.gpkg").read_bytes()})
    expect(page.locator(".chosen-file")).to_have_text("b.gpkg")
    expect(page.locator(".legend")).to_contain_text("Grass 9")

    button(page, "Stop drawing").click()
    wait_for(lambda: shows_grass_dots(page))
    page.get_by_label("Show only the imagery").check()
    wait_for(lambda: not shows_grass_dots(page))
    button(page, "Edit").click()
    outline, box = stored_boundary(project).outline, page.get_by_role("application").bounding_box()
    spot = on_map(page, project, *min(outline.envelope.exterior.coords[:]))
    corner = np.array([box["x"] + spot["x"], box["y"] + spot["y"]])
    with saved(page, "shapes/boundary"):
        drag(page, corner, corner + np.array([200, -100]))
    assert 0.5 < stored_boundary(project).outline.area / outline.area < 0.9
    expect(page.locator(".chosen-file")).to_have_text("b.gpkg")


def test_one_of_two_distant_flights_can_be_found_and_picked(served, open_page, flights):
    project = flights(0, 9000)
    page = open_page(served(project), "map")
    expect(page.get_by_role("alert")).to_contain_text("over the limit of 5 km")
    screen = page.get_by_role("application")
    screen.click(position=on_map(page, project, *spraying.survey(project).footprints[1].centre))
    page.wait_for_timeout(300)
    assert page.url.endswith("#/map")
    screen.click()
    expect(page.get_by_role("heading", level=1)).to_have_text("b.tif")


def corners(project):
    """How many each shape has, by its kind."""
    shapes = map_shapes.all_shapes(project)
    return {x["kind"]: len(np.unique(places_of(x), axis=0)) for x in shapes}


def places_of(shape):
    return shapely.get_coordinates(shapely.geometry.shape(shape["geometry"]))


def test_zones_are_drawn_edited_and_undone_by_pointer_and_by_keyboard(served, open_page, flights):
    project = flights(0)
    change_spray_settings(project.store, cell=0.1, margin=0)
    page = open_page(served(project), "map")
    screen, notes = page.get_by_role("application"), page.locator(".map-notes")
    button(page, "Never spray").click()
    left, top = (screen.bounding_box()[each] for each in "xy")
    for x, y in ((200, 150), (500, 150), (500, 300), (200, 300), (200, 150)):
        screen.click(position={"x": x, "y": y})
    expect(notes).to_contain_text("never to spray")
    assert corners(project) == {"never": 4} and page.url.endswith("#/map")

    def change(route, action):
        with page.expect_response("**/api/map/spray"), saved(page, route):
            action()

    button(page, "Edit").click()
    zone = f"shapes/{map_shapes.all_shapes(project)[0]['id']}"
    change(zone, lambda: drag(page, (left + 350, top + 300), (left + 350, top + 400)))
    assert corners(project) == {"never": 5}
    change(zone, lambda: screen.dblclick(position={"x": 500, "y": 150}))
    assert corners(project) == {"never": 4}
    screen.click(position={"x": 250, "y": 270})
    button(page, "Remove").click()
    expect(notes).not_to_contain_text("never to spray")
    change("undo", button(page, "Undo (Z)").click)
    change("undo", lambda: page.keyboard.press("z"))
    assert corners(project) == {"never": 5}

    def press(keys):
        for key in keys.split():
            page.keyboard.press(key)

    button(page, "Always spray").press("Enter")
    press("Enter ArrowRight Enter ArrowUp Enter ArrowLeft Enter z")
    button(page, "Finish").press("Enter")
    expect(notes).to_contain_text("spray always")
    assert corners(project) == {"never": 5, "always": 3}
    before = map_shapes.all_shapes(project)[1]
    button(page, "Edit").press("Enter")
    change(before["id"], lambda: press("ArrowRight Enter ArrowUp Enter"))
    moved = places_of(map_shapes.all_shapes(project)[1]) - places_of(before)
    assert (moved[:, 1] > 1e-7).sum() == 1 and abs(moved[:, 0]).max() < 1e-9


def test_a_job_and_its_report_are_set_up_on_a_phone(served, open_page, flights, tmp_path):
    project = flights(0)
    change_spray_settings(project.store, cell=0.1, margin=0)
    outline = spraying.survey(project).ground.envelope
    map_shapes.add_shape(project, "boundary", shapely.geometry.mapping(outline))
    page = open_page(served(project), "map", PHONE)
    page.get_by_label("Drive along").select_option("Guidance line")
    expect(page.get_by_role("alert")).to_contain_text("draw one")
    button(page, "Draw a guidance line").tap()
    for x in (60, 200):
        page.get_by_role("application").tap(position={"x": x, "y": 120})
    button(page, "Finish").tap()
    expect(page.get_by_label("Direction")).to_have_value("90")

    page.get_by_role("heading", name="Products").tap()
    button(page, "Add a product").tap()
    dialog = page.get_by_role("dialog")
    for label, text in {"Name": "<b>Mine", "Dose": "1,5", "Price": "€20/kg"}.items():
        dialog.get_by_label(label).fill(text)
    button(page, "Save").tap()
    expect(dialog.get_by_role("alert")).to_contain_text("does not fit a dose in L")
    dialog.get_by_label("Unit").select_option("kg/ha")
    button(page, "Save").tap()
    expect(page.locator(".mix").first).to_contain_text("<b>Mine · All weedsDose1.5 kg/ha")
    page.get_by_label("Tank").fill("100")
    expect(page.locator(".mix").nth(1)).to_contain_text("Fills1")
    assert_nothing_is_clipped(page)
    button(page, "Remove <b>Mine").tap()
    expect(page.locator(".products li")).to_have_count(0)
    page.locator(".notice").get_by_role("button", name="Undo").tap()
    expect(page.locator(".products li")).to_have_count(1)

    step(page, "Report")
    page.get_by_label("Comments").fill("Wet\ncorner")
    page.get_by_label("Date").fill("2026-05-21")
    page.get_by_label("Threshold").fill("0,5")
    expect(page.locator(".roomy > p").first).to_contain_text("0.5")
    stored = report_settings(project.store)
    assert (stored.comments, str(stored.date)) == ("Wet\ncorner", "2026-05-21")
    (tmp_path / "eye.csv").write_text("image,weeds\na,23\n")
    with page.expect_file_chooser() as chooser:
        button(page, "Add counts").tap()
    chooser.value.set_files(tmp_path / "eye.csv")
    expect(page.get_by_text("23 by eye and 19 in the photos")).to_be_visible()
    assert_nothing_is_clipped(page)
