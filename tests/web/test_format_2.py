"""A project that commit 0c0d3eb stored. Users hold such folders, so the fixture stays as it is."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

from weedscout.classes import NAMES
from weedscout.project import Project, teach
from weedscout.web.app import create_app

PICTURES = (1, 2, 3)


@pytest.fixture
def folder(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("format-2") / "project.zip", tmp_path)
    return tmp_path / "project"


@pytest.fixture
def project(folder):
    return Project(folder, threads=1)


@pytest.fixture
def expected(project):
    return json.loads(project.folder.with_name("expected.json").read_text())


def test_it_shows_what_it_did(project, expected):
    project.summaries.up_to_date()
    page = TestClient(create_app(project), base_url="http://localhost")
    now, then = page.get("/api/project").json(), expected["project"]
    for name in ("sensitivity", "crop", "model", "models", "boundary", "plots"):
        assert now[name] == then[name]
    assert now["spraying"].items() >= then["spraying"].items()
    for photo, old in zip(now["photos"], then["photos"], strict=True):
        assert photo["placing"] == old["placing"] | {"long_side": None}
        for name in ("name", "error", "counts", "complete", "placed", "density"):
            assert photo[name] == old[name]
    assert now["photos"][-1]["error"].startswith("not a JPEG")
    assert page.get("/api/map/spray").json()["maps"]["all"]["litres"] == expected["litres"]
    treatments = page.get("/api/report").json()["treatments"]
    assert [row[0] for row in treatments[1:]] == ["Untreated", "Sprayed"]


def test_its_corrections_and_its_lesson_class_each_plant_as_they_did(project, expected):
    for photo in PICTURES:
        result = project.results.get(photo)
        for old in expected["plants"][str(photo)]:
            index = result.plant_at(old["point"]) - 1
            assert NAMES[result.table.code[index]] == old["class"]
            assert result.checked[index] == old["checked"]
    project.models.use(1)
    for photo in (1, 3):
        assert project.results.get(photo).table.counts() == expected["untaught"][str(photo)]


def test_its_history_goes_on_and_it_can_be_taught_again(project):
    assert [project.history.depth(photo) for photo in PICTURES] == [(5, 1), (6, 0), (5, 1)]
    checked = project.results.get(3).checked.sum()
    project.history.redo(3)
    assert project.results.get(3).checked.sum() == checked + 1
    project.models.use(teach(project).id)
    assert [each.usable for each in project.summaries.up_to_date()] == [True, True, True, False]


def test_the_notes_on_its_boundary_still_show(folder):
    note = "Left out of the field, unless named with --field: {pond}."
    with closing(sqlite3.connect(folder / "project.sqlite")) as database, database:
        query = "UPDATE settings SET value = json_set(value, '$.notes', json_array(?))"
        database.execute(f"{query} WHERE name = 'boundary'", (note,))
    page = TestClient(create_app(Project(folder)), base_url="http://localhost")
    assert "Left out of the field: {pond}." in page.get("/api/map/spray").json()["notes"]
