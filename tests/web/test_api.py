"""The JSON API, its guards, and the serve command."""

import re
import signal
import socket
import subprocess
import sys
import threading
import time

import httpx
import numpy as np
import pytest
from fastapi.testclient import TestClient

from tests.web.fields import painted, plot_mask, save_mosaic, save_photo
from weedscout.classes import COLOURS, GRASS, NAMES, PLANT_CODES
from weedscout.project import Pick, teaching
from weedscout.project import photos as photo_limits
from weedscout.web.app import create_app
from weedscout.web.tokens import kept_token

NO_HEIGHT = {"RelativeAltitude": None}


def test_posting_a_photo_gives_its_plants_and_keeps_nothing(client, project, photos):
    answer = client.post("/api/detect", content=photos[0].read_bytes()).json()
    assert answer["plants"] == list(project.results.get(1).scene.plants.rows())
    assert len(project.photos.all()) == 3
    assert not list(project.store.scratch().iterdir())


def test_the_description_covers_the_api(client):
    paths = client.get("/api/openapi.json").json()["paths"]
    assert "application/octet-stream" in paths["/api/detect"]["post"]["requestBody"]["content"]
    assert {"/api/photos/{photo}/marks", "/api/teaching", "/api/map/spray"} <= set(paths)


def test_the_page_uses_the_colours_of_the_overlays(client):
    styles = client.get("/css/base.css").text
    for code in PLANT_CODES:
        assert f"--{NAMES[code]}: #{bytes(COLOURS[code]).hex()};" in styles


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "words"),
    [
        ("POST", "detect", {"content": b"words"}, 422, "not a JPEG"),
        ("POST", "detect", {"files": {"file": b"words"}}, 422, "--data-binary"),
        ("GET", "photos/99/plants", {}, 404, "not in the project"),
        ("GET", f"photos/{10**30}/plants", {}, 422, "“Photo” is not valid"),
        ("GET", "photos/1/tiles/0/50/0", {}, 404, "outside"),
        (
            "PATCH",
            "project",
            {"json": {"sensitivity": 1}},
            422,
            "“Sensitivity” is not valid: it should be less",
        ),
        ("PATCH", "project", {"json": {"model": 7}}, 404, "not in the project"),
        ("POST", "photos/1/cuts", {"json": {"points": [["NaN", 1], [2, 2]]}}, 422, "“Points”"),
        ("POST", "photos/1/cuts", {"content": b" " * 4_000_001}, 413, "4 MB"),
        ("POST", "photos/1/undo", {}, 422, "nothing to undo"),
        ("GET", "map", {}, 422, "no map to make"),
        ("GET", "map/spray?rate=-1", {}, 422, "“Rate” must lie between"),
        ("PATCH", "project", {"json": {"spraying": {"terminal": "x"}}}, 422, "no terminal"),
        ("PATCH", "project", {"json": {"spraying": {"cell": "NaN"}}}, 422, "“Cell width” must"),
        ("PATCH", "project", {"json": {"spraying": {"max_polygons": 0.5}}}, 422, "“Most polygons”"),
        ("PATCH", "project", {"json": {"spraying": {"threshold": []}}}, 422, "“Threshold” is not"),
        ("PATCH", "photos", {"json": {"photos": [1], "pitch": 5}}, 422, "“Pitch” must"),
        ("PUT", f"sidecars?group={'0' * 16}&ending=.exe", {}, 422, "“Ending”"),
    ],
)
def test_bad_requests_get_a_message(client, method, path, body, status, words):
    answer = client.request(method, f"/api/{path}", **body)
    assert (answer.status_code, words in answer.json()["detail"]) == (status, True)


def test_a_refusal_has_its_kind_beside_its_words(client):
    answer = client.patch("/api/project", json={"spraying": {"margin": 99}}).json()
    text = "“Margin” must lie between 0 and 50 m, not 99"
    assert answer == {"detail": text, "notices": [{"kind": "out_of_range", "text": text}]}


def test_the_page_names_its_controls_where_the_tables_name_flags(client, project, tmp_path):
    project.photos.add(save_mosaic(tmp_path / "coarse.tif", painted(plot_mask(1)), mm=20))
    project.photos.add(
        save_photo(tmp_path / "low.jpg", painted(plot_mask(4)), east_m=0, **NO_HEIGHT)
    )
    table = client.get("/api/downloads/summary.csv").text
    assert "with --smallest-weed 20" in table and "give --height METRES" in table
    *_, coarse, low = client.get("/api/project").json()["photos"]
    assert coarse["error"].endswith("with “Smallest weed” at 20 under Flights")
    assert coarse["notices"] == [{"kind": "too_coarse", "text": coarse["error"]}]
    assert low["note"].endswith("is recorded; give “Height” under Flights")
    assert low["notices"] == [{"kind": "not_placed", "text": low["note"]}]


def test_a_scale_is_spoken_of_as_the_length_that_was_given(client, project, tmp_path):
    project.photos.add(save_photo(tmp_path / "upright.jpg", np.rot90(painted(plot_mask(4)))))
    coarse = client.patch("/api/photos", json={"photos": [4], "photo_width": 5.4}).json()["detail"]
    assert coarse.startswith("upright.jpg: that length makes a pixel 10.0 mm wide")
    client.patch("/api/photos", json={"photos": [4], "photo_width": 0.54}).raise_for_status()
    shown = client.get("/api/photos/4/plants").json()
    assert (shown["notices"], shown["density"]["area_m2"]) == ([], 0.3888)


def test_the_row_spacing_outlasts_a_crop_that_has_no_rows(client):
    def after(**change):
        client.patch("/api/project", json=change).raise_for_status()
        return client.get("/api/project").json()["row_spacing"]

    assert [after(row_spacing=0.75), after(crop="none"), after(crop="maize")] == [0.75, None, 0.75]
    assert after(crop="none", row_spacing=None) is after(crop="maize") is None


def test_notices_follow_corrections_and_the_sensitivity(client, project):
    def kinds(**query):
        shown = client.get("/api/photos/1/plants", params=query).json()["notices"]
        return [each["kind"] for each in shown]

    assert (kinds(), kinds(sensitivity=0.999)) == ([], ["crop_missing"])
    crop = [each for each in project.results.get(1).plants() if each["class"] == "crop"]
    project.edit.mark(1, [Pick(*each["point"]) for each in crop], GRASS)
    [notice] = project.summaries.up_to_date()[0].notices
    assert kinds() == [notice.kind] == ["crop_missing"]
    assert project.results.get(1).figures.notices == (notice,)
    assert (
        "give the crop “Another row crop”" in client.get("/api/project").json()["photos"][0]["note"]
    )
    project.history.undo(1)
    assert kinds() == [] and project.summaries.up_to_date()[0].notices == ()


@pytest.mark.parametrize("declared", [True, False])
def test_an_upload_past_the_limit_is_refused_and_leaves_nothing(
    client, project, monkeypatch, declared
):
    monkeypatch.setattr(photo_limits, "MAX_PHOTO_BYTES", 10**6)
    body = bytes(10**6 + 1)
    answer = client.post("/api/photos?name=a.jpg", content=body if declared else iter([body]))
    assert (answer.status_code, "limit of 1 MB" in answer.text) == (413, True)
    assert not list(project.store.scratch().iterdir())


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.example:8765"},
        {"Host": "127.0.0.1.other.example"},
        {"Host": "192.0.2.1:8765"},
        {"Host": "[broken"},
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:9999"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
)
def test_other_sites_are_refused(client, project, headers):
    assert client.delete("/api/photos/1", headers=headers).status_code == 403
    assert client.get("/api/project", headers=headers).status_code == 403
    assert len(project.photos.all()) == 3


def test_with_a_token_every_request_needs_it(project):
    app = create_app(project, token="secret", names=["Barn"])
    with TestClient(app, base_url="http://barn:8765") as phone:
        for path in ("/", "/?token=wröng", "/js/main.js", "/api/project", "/api/openapi.json"):
            assert phone.get(path).status_code == 401
        assert phone.get("/api/status", headers={"Authorization": "Bearer secret"}).is_success
        assert str(phone.get("/?token=secret").url) == "http://barn:8765/"
        assert phone.get("/api/project").is_success
        assert phone.get("/api/project", headers={"Host": "other.example"}).status_code == 403


def test_teaching_reports_progress_and_can_be_cancelled(
    client, project, mark_some, wait_for, monkeypatch
):
    go_on = threading.Event()

    def slow(project, model, examples, progress):
        progress("Learning", 1, 5)
        go_on.wait(60)
        progress("Learning", 2, 5)

    def now():
        return client.get("/api/status").json()["teaching"]

    client.post("/api/teaching")
    assert "Mark at least" in wait_for(lambda: now()["error"])
    monkeypatch.setattr(teaching, "_adapt", slow)
    mark_some(project)
    client.post("/api/teaching")
    wait_for(lambda: now()["stage"] == "Learning")
    assert client.post("/api/teaching").status_code == 409
    client.delete("/api/teaching")
    go_on.set()
    wait_for(lambda: now()["state"] == "cancelled")
    assert len(project.models.all()) == 1


def test_teaching_that_a_stopped_server_broke_off_is_announced(project, mark_some, monkeypatch):
    def endless(project, model, examples, progress):
        while True:
            progress("Learning", 1, 5)
            time.sleep(0.01)

    monkeypatch.setattr(teaching, "_adapt", endless)
    mark_some(project)
    with TestClient(create_app(project), base_url="http://localhost") as before:
        before.post("/api/teaching")
    with TestClient(create_app(project), base_url="http://localhost") as after:
        assert "server stopped" in after.get("/api/status").json()["teaching"]["error"]


def test_on_the_network_the_command_prints_a_token_and_stops_cleanly(serve, project):
    server = serve(project.folder, "--host", "0.0.0.0")
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/\?token=[\w-]{20,}", server.link)
    with httpx.Client(trust_env=False, follow_redirects=True, timeout=120) as browser:
        assert browser.get(f"http://127.0.0.1:{server.port}/api/status").status_code == 401
        assert "<title>weedscout" in browser.get(server.link).text
    server.process.send_signal(signal.SIGINT)
    assert server.process.wait(60) == 0


def test_on_loopback_too_every_request_needs_the_token(serve, project, monkeypatch):
    def status(**headers):
        url = f"{server.address}api/status"
        return httpx.get(url, headers=headers, trust_env=False, timeout=120).status_code

    server = serve(project.folder)
    token = server.link.partition("?token=")[2]
    assert (status(), status(Authorization=f"Bearer {token}")) == (401, 200)
    assert status(Authorization=f"Bearer {token}", Host="192.0.2.1") == 403
    assert kept_token(project.folder) == token
    server.kill()
    monkeypatch.setenv("WEEDSCOUT_TOKEN", "from-a-program")
    server.start()
    assert [status(Authorization=f"Bearer {each}") for each in (token, "from-a-program")] == [
        401,
        200,
    ]


def test_a_token_that_others_could_read_or_guess_is_not_used(run, tmp_path):
    first = kept_token(tmp_path)
    assert (tmp_path / "token").stat().st_mode & 0o777 == 0o600
    (tmp_path / "token").chmod(0o644)
    assert kept_token(tmp_path) != first
    assert "--token takes 8 to" in run("serve", tmp_path / "new", "--token", "abc").err


def test_the_link_that_starts_the_browser_works_once(project):
    app = create_app(project, token="secret", ticket="once")
    first, second = (TestClient(app, base_url="http://localhost") for _ in range(2))
    assert [each.get("/?token=once").status_code for each in (first, second)] == [200, 401]
    assert first.get("/api/status").is_success and second.get("/?token=").status_code == 401


def test_a_port_in_use_gets_one_line_and_no_project(run, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        outcome = run("serve", tmp_path / "new", "--port", taken.getsockname()[1])
    assert outcome.status == 1 and "already in use" in outcome.err
    assert not (tmp_path / "new").exists()


def test_the_web_extra_is_enough_for_all_but_maps(project, mosaic):
    script = f"""
import sys
for name in ("rasterio", "shapely", "pyproj", "pyogrio", "torch", "sklearn", "skimage",
             "matplotlib", "jinja2", "pycocotools", "distributed", "av"):
    sys.modules[name] = None
from fastapi.testclient import TestClient
from weedscout.project import Project
from weedscout.web.app import create_app
from weedscout.web.tokens import kept_token
project = Project({str(project.folder)!r})
client = TestClient(create_app(project), base_url="http://localhost")
client.post("/api/photos/1/confirm").raise_for_status()
client.get("/api/downloads/labels.zip?format=coco").raise_for_status()
client.get("/api/downloads/plants.csv").raise_for_status()
print(client.get("/api/map").json()["detail"])
print(project.photos.add({str(mosaic)!r})[0].error)
"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed.count("needs the 'geo' extra") == 2
