"""What is drawn on a project's map, its imagery, and its products, through the API."""

import io
import json
import math
import zipfile

import numpy as np
import pytest
import shapely
from fastapi.testclient import TestClient
from PIL import Image
from shapely.geometry import mapping

from tests.web.fields import painted, plot_mask, save_mosaic, save_photo
from weedscout.aerial.placing import Placing
from weedscout.geo.tangent_plane import Plane
from weedscout.project import Project, spraying
from weedscout.web.app import create_app


@pytest.fixture
def page(field):
    client = TestClient(create_app(field), base_url="http://localhost")
    client.patch("/api/project", json={"spraying": {"cell": 0.1, "margin": 0.2}})
    return client


@pytest.fixture
def place(field):
    """From metres east and north of the middle of the mosaic, which is 3.2 by 0.45 m."""
    plane = Plane(*spraying.survey(field).footprints[0].centre)
    return lambda shape: mapping(shapely.transform(shape, plane.to_degrees, interleaved=False))


@pytest.fixture
def draw(page, place):
    return lambda kind, shape: page.post(
        "/api/map/shapes", json={"kind": kind, "geometry": place(shape)}
    )


def kinds(page):
    return [each["kind"] for each in page.get("/api/map").json()["shapes"]]


def spray(page, **settings):
    assert page.patch("/api/project", json={"spraying": settings}).is_success
    return page.get("/api/map/spray").json()


def test_zones_products_and_names_reach_the_download(page, draw, place):
    never = shapely.box(0.2, -1, 0.6, 1)
    draw("boundary", shapely.box(-1.5, -0.2, 1.5, 0.2))
    draw("never", never)
    draw("always", shapely.box(-1.5, -1, -1, 1))
    draw("never", shapely.box(5000, 0, 5001, 1))  # of another field
    product = {"product": "A & B", "weeds": "grass", "dose": "2 L/ha", "price": "$50000/L"}
    page.patch("/api/project", json={"reporting": {"grower": "Ann", "field": "North"}})
    shown = spray(page, products=[product], tank=1, terminal="john-deere")

    files = zipfile.ZipFile(io.BytesIO(page.get("/api/downloads/prescription.zip").content))
    summary = json.loads(files.read("summary.json"))
    assert summary["never_spray_ha"] == pytest.approx(0.16e-4, abs=1e-6)
    assert summary["always_spray_ha"] == pytest.approx(0.2e-4, abs=1e-6)
    zones = json.loads(files.read("geojson/grass.geojson"))
    assert zones == shown["maps"]["grass"]["zones"]
    sprayed = [x["geometry"] for x in zones["features"] if x["properties"]["rate"]]
    kept_dry = shapely.geometry.shape(place(never))
    assert sprayed and not any(kept_dry.intersects(shapely.geometry.shape(x)) for x in sprayed)
    assert "stick/Rx/north_grass.shp" in files.namelist() and summary["grower"] == "Ann"
    [bought] = summary["plans"]["shapefile"]["products"]
    assert bought["cost"] == pytest.approx(100_000 * shown["maps"]["grass"]["sprayed_ha"], abs=0.01)
    assert shown["mix"][0]["rows"][0][5] == f"{bought['cost']:.2f} $"


def test_each_change_is_undone_and_redone_also_after_a_restart(page, draw, place, field):
    states = [page.get("/api/map").json()["shapes"]]

    def done(answer):
        assert answer.status_code == 204
        states.append(page.get("/api/map").json()["shapes"])
        assert states[-1] != states[-2]

    done(draw("boundary", shapely.box(-1, -1, 1, 1)))
    done(draw("never", shapely.box(0, 0, 1, 1)))
    zone = f"/api/map/shapes/{states[-1][1]['id']}"
    done(page.put(zone, json=place(shapely.box(0, 0, 0.5, 1))))
    done(page.put("/api/map/shapes/boundary", json=place(shapely.box(-2, -1, 1, 1))))
    done(page.delete(zone))
    done(page.delete("/api/map/boundary"))
    assert page.put(zone, json=place(shapely.box(0, 0, 1, 1))).status_code == 404

    page = TestClient(create_app(Project(field.folder, threads=1)), base_url="http://localhost")
    for way, expected in (("undo", [*states[-2::-1], []]), ("redo", states[1:3])):
        for state in expected:
            page.post(f"/api/map/{way}")
            assert page.get("/api/map").json()["shapes"] == state
    draw("always", shapely.box(0, 0, 1, 1))
    assert [page.get("/api/map").json()[way] for way in ("undo", "redo")] == [3, 0]


def test_a_shape_that_cannot_be_meant_is_refused(page, draw):
    bow_tie = shapely.Polygon([(0, 0), (1, 1), (1, 0), (0, 1)])
    odd = ({}, {"type": "Polygon", "coordinates": [[[0, 0], [0, 99], [1, 1], [0, 0]]]})
    answers = [
        draw("never", bow_tie),
        draw("boundary", shapely.box(50, 50, 60, 60)),
        draw("always", shapely.LineString([(0, 0), (1, 1)])),
        *(page.post("/api/map/shapes", json={"kind": "never", "geometry": x}) for x in odd),
    ]
    refusals = [each.json()["notices"][0]["kind"] for each in answers]
    assert refusals == ["twisted_shape", "boundary_misses", *["bad_shape"] * 3]
    assert kinds(page) == []


def test_the_direction_and_the_buffer_follow_lines_from_a_file_or_drawn(page, draw, place):
    def put(route, **shapes):
        features = [{"properties": {"name": n}, "geometry": place(x)} for n, x in shapes.items()]
        body = json.dumps({"features": features})
        return page.put(f"/api/map/{route}", params={"name": "a.geojson"}, content=body)

    outline = shapely.box(-1.5, -0.2, 1.5, 0.2)
    put("boundary", north=outline, guidance=shapely.LineString([(0, 0), (1, 1)]))
    assert spray(page, direction="edge")["direction"] == pytest.approx(90, abs=0.02)
    page.put("/api/map/shapes/boundary", json=place(outline.buffer(0.01, join_style="mitre")))
    assert spray(page, direction="guidance")["direction"] == pytest.approx(45, abs=0.02)
    for end in ((-1, 0), (0, -1)):
        draw("guidance", shapely.LineString([(0, 0), end]))
    assert spray(page)["direction"] == pytest.approx(180, abs=0.02)

    far = shapely.LineString([(3000, 0), (3000, 9)])
    assert "near the field" in put("watercourses", ditch=far).json()["detail"]
    put("watercourses", ditch=shapely.LineString([(1, -9), (1, 9)]), far=far)
    assert kinds(page) == ["boundary", "guidance", "watercourse"]
    assert spray(page)["detail"].startswith("A watercourse needs “Buffer”")
    buffer = shapely.geometry.shape(spray(page, buffer=0.1)["buffer"])
    assert buffer.covers(shapely.geometry.shape(place(shapely.box(0.9, -0.2, 1.1, 0.2))))
    assert not buffer.intersects(shapely.geometry.shape(place(shapely.box(-2, -1, 0.8, 1))))

    put("boundary", north=outline, stream=shapely.LineString([(-1, -9), (-1, 9)]))
    put("watercourses", pond=shapely.box(0, -9, 0.1, 9))
    assert len(shapely.geometry.shape(spray(page)["buffer"]).geoms) == 3


def test_a_faulty_product_is_not_stored_and_units_convert_the_tank(page):
    def store(**settings):
        answer = page.patch("/api/project", json={"spraying": settings})
        return answer, page.get("/api/project").json()["spraying"]

    product = {"product": "A", "weeds": "all", "dose": "30 g/ha", "price": "85"}
    answer, stored = store(products=[product])
    assert answer.json()["detail"] == "A: say what the price is for, as in '85/kg'"
    assert stored["products"] == [] and store(direction="sideways")[0].status_code == 422
    store(tank=3785.4)
    assert store(units="gal/ac")[1]["tank"] == 1000


def test_a_crowded_field_gives_all_its_weeds_from_near(page, monkeypatch):
    every = page.get("/api/map/weeds", params={"map": "grass"}).json()
    assert (
        not every["thinned"] and every["counts"]["grass"] == 16 and not every["weeds"]["broadleaf"]
    )
    monkeypatch.setattr("weedscout.project.outlines._MOST_DOTS", 6)
    assert page.get("/api/map/weeds", params={"map": "grass"}).json()["thinned"]
    west = sorted(every["weeds"]["grass"])[:5]
    bounds = [-180, -90, west[-1][0] + 1e-8, 90]
    near = page.get("/api/map/weeds", params={"map": "grass", "bounds": bounds}).json()
    assert sorted(near["weeds"]["grass"]) == west and near["counts"] == every["counts"]


def colours_at(page, zoom, places):
    """Of the imagery, at longitudes and latitudes."""
    tiles, colours = {}, []
    for longitude, latitude in places:
        north = math.asinh(math.tan(math.radians(latitude))) / math.pi
        x, y = (int(256 * 2**zoom * each) for each in (1 + longitude / 180, 1 - north))
        path = f"/api/map/imagery/{zoom}/{x // 512}/{y // 512}"
        if path not in tiles:
            tiles[path] = np.asarray(Image.open(io.BytesIO(page.get(path).content)), int)
        colours.append(tiles[path][y % 512, x % 512])
    return np.array(colours)


def test_each_weed_lies_on_its_own_pixels_in_photos_and_mosaics(project_of, tmp_path):
    rgb = [painted(plot_mask(seed)) for seed in (1, 2, 3)]
    photos = [save_photo(tmp_path / f"{n}.jpg", rgb[n], east_m=n) for n in (0, 1)]
    project = project_of(*photos, save_mosaic(tmp_path / "far.tif", rgb[2], mm=2))
    page = TestClient(create_app(project), base_url="http://localhost")
    stamp = page.get("/api/map").json()["imagery"]
    project.photos.place(Placing(heading=30, pitch=-80))
    assert page.get("/api/map").json()["imagery"] != stamp

    survey = spraying.survey(project)
    for summary, pixels in zip(project.summaries.all(), rgb, strict=True):
        plants = project.summaries.kept(summary).picture.placed.plants
        counted = survey.weeds[survey.weeds.counted & (survey.weeds.image == summary.record.id - 1)]
        weeds = plants[np.isin(plants.id, counted.id) & (plants.area_px > 300)]
        expected = pixels[weeds.y.astype(int), weeds.x.astype(int)]
        assert len(weeds) > 5
        for zoom in (23, 25):
            shown = colours_at(page, zoom, zip(weeds.longitude, weeds.latitude, strict=True))
            assert abs(shown - expected).mean() < 25
    assert colours_at(page, 3, [(-100, 40)])[0] == pytest.approx([27, 31, 29], abs=2)
