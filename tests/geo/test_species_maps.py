"""Spray maps for single species."""

import json
import sqlite3

import numpy as np
import pytest
import shapely
from lxml import etree

import weedscout
from tests.painted import paint
from tests.web.fields import save_mosaic
from weedscout import WeedscoutError
from weedscout.classes import BROADLEAF, GRASS, WEED
from weedscout.geo.species import file_names
from weedscout.spraying import prescribe

HECTARE = shapely.box(0, 0, 100, 100)
THISTLE, GOOSEFOOT, MILLET = "Creeping thistle", "Gänsefuß, <weiß>", "ECHCG"
WEEDS = [
    *((5, y, BROADLEAF, THISTLE) for y in (5, 15, 25)),
    (35, 5, BROADLEAF, GOOSEFOOT),
    *((65, y, GRASS, MILLET) for y in (5, 15)),
    (6, 6, BROADLEAF, ""),
    (95, 95, BROADLEAF, ""),
    (55, 55, WEED, ""),
    (75, 75, GRASS, ""),
]


@pytest.fixture(scope="module")
def plan_for(site):
    _, _, codes, names = zip(*WEEDS, strict=True)
    places = [each[:3] for each in WEEDS]
    survey = site.survey(HECTARE, places, likely_species=names, species_code=codes)
    usual = {"boundary": site.degrees(HECTARE), "cell": 10, "margin": 0}
    return lambda **options: prescribe(survey, **usual, **options)


@pytest.mark.parametrize(
    ("typed", "name", "cells"),
    [
        *(
            (each, THISTLE, 3)
            for each in ("cirar", "Cirsium arvense (L.) Scop.", "CANADA THISTLES")
        ),
        ("Echinochloa crus-galli", MILLET, 2),
        ("gansefuss, <weiss>", GOOSEFOOT, 1),
        ("barnyardgrass and CIRAR", f"{THISTLE} + {MILLET}", 5),
        (f"{GOOSEFOOT}+ECHCG", f"{MILLET} + {GOOSEFOOT}", 3),
    ],
)
def test_a_species_goes_by_any_of_its_names(plan_for, typed, name, cells):
    maps = plan_for(species=typed).maps
    assert list(maps) == ["all", "grass", "broadleaf", name]
    assert (maps[name].cells.sum(), maps[name].weeds, maps["all"].weeds) == (cells, cells, 10)


def test_an_unknown_name_lists_the_species_of_the_survey(plan_for):
    with pytest.raises(
        WeedscoutError, match=f"is 'dock'. Their species are {THISTLE}, {MILLET}, G"
    ):
        plan_for(species="CIRAR, dock")


def test_the_weeds_without_a_species_that_the_map_leaves_are_counted(plan_for):
    [risk] = (each for each in plan_for(species="CIRAR").notices() if each.kind == "species_map")
    assert (risk.values["unnamed"], risk.values["missed"]) == (3, 2)


def test_the_map_for_all_weeds_holds_that_of_a_species(plan_for):
    maps = plan_for(species="CIRAR", grass_threshold=50, broadleaf_threshold=50).maps
    assert [each.cells.sum() for each in maps.values()] == [3, 0, 0, 3]


def test_products_name_species_and_every_format_has_their_maps(plan_for, tmp_path):
    table = tmp_path / "products.csv"
    table.write_text("product;weeds;dose\nA;Cirsium arvense;1 l/ha\nOil;CIRAR;2 l/ha\n")
    plan = plan_for(product=table, species=[GOOSEFOOT, THISTLE], terminal="ag-leader")
    summary = plan.write(maps := tmp_path / "maps")
    products = summary["plans"]["shapefile"]["products"]
    assert [(each["map"], round(each["amount"], 3)) for each in products] == [
        (THISTLE, 0.03),
        (THISTLE, 0.06),
    ]
    assert [each["file"] for each in summary["maps"].values()][3:] == ["gansefus", "cirar"]
    zones = json.loads((maps / "geojson" / "cirar.geojson").read_text())["features"]
    assert {each["properties"]["rate"] for each in zones} == {0, 200}
    assert len(list((maps / "stick").rglob("*.shp"))) == 5
    tasks = etree.parse(maps / "TASKDATA" / "TASKDATA.XML").findall("TSK")
    assert [each.get("B") for each in tasks[3:]] == [f"Spray {GOOSEFOOT}", f"Spray {THISTLE}"]
    page = (maps / "report.html").read_text("utf-8")
    assert "&lt;weiß&gt;" in page
    assert "the map leaves 2 of those unsprayed" in page

    table.write_text("product;weeds;dose\nA;Cirsium arvense;1 l/ha\nA;CIRAR;2 l/ha\n")
    with pytest.raises(WeedscoutError, match="listed twice"):
        plan_for(product=table)


def test_no_two_maps_share_a_file():
    names = ["all", "grass", "Weeds", "ヒユ", "../Con", "Amaranth one", "Amaranth two"]
    expected = ["weeds", "grass", "map_3", "map_4", "map_5", "amaranth", "map_7"]
    assert list(file_names(names).values()) == expected


def test_a_large_patch_that_a_user_named_is_sprayed_whole(run, stand_in, tmp_path):
    mask = np.zeros((400, 1200), np.uint8)
    mask[100:130, 50:850], mask[300:330, 1100:1130] = BROADLEAF, BROADLEAF
    found = weedscout.detect(save_mosaic(tmp_path / "f.tif", paint(mask), mm=2), model=stand_in)
    options = {"cell": 0.1, "margin": 0}
    plants = found.to_pandas()
    patch = prescribe(found, plants[plants.area_px > 1000], **options).maps["all"].sprayed_ha

    plants["species"] = np.where(plants.area_px > 1000, "Thistle", None)
    named = prescribe(found, plants, species="thistles", **options).maps
    assert named["Thistle"].sprayed_ha == pytest.approx(patch)
    assert named["Thistle"].sprayed_ha < named["all"].sprayed_ha

    found.write(tmp_path / "found")
    with sqlite3.connect(tmp_path / "found" / "survey.gpkg") as survey:
        for (name,) in survey.execute(
            "SELECT name FROM sqlite_master WHERE type = 'trigger'"
        ).fetchall():
            survey.execute(f'DROP TRIGGER "{name}"')
        survey.execute("UPDATE plants SET species = 'Thistle' WHERE area_px > 1000")
    survey.close()
    flags = ("--rate", 200, "--cell", 0.1, "--margin", 0, "--species", "thistle")
    assert run("prescribe", tmp_path / "found", *flags, "-o", tmp_path / "maps").status == 0
    summary = json.loads((tmp_path / "maps" / "summary.json").read_text())
    assert summary["maps"]["Thistle"]["sprayed_ha"] == pytest.approx(patch, abs=1e-6)
