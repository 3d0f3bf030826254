import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyogrio.raw
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

from weedscout.classes import BROADLEAF, GRASS
from weedscout.errors import OutputError
from weedscout.geo.boundary import Boundary
from weedscout.geo.export import write_prescription
from weedscout.geo.isoxml import task_grids, write_taskdata
from weedscout.geo.prescription import SprayOptions, prescribe
from weedscout.geo.work_order import WorkOrder
from weedscout.spraying.product_file import read_products

HERE = Path(__file__).parent
FIELD = shapely.box(0, 0, 12, 8) - shapely.box(6, 3, 7, 4)


@pytest.fixture(scope="module")
def prescription(site):
    survey = site.survey(shapely.box(0, 0, 12, 8), [(1, 7, GRASS), (9, 1, BROADLEAF)])
    return prescribe(survey, SprayOptions(rate=187.5, cell=2, margin=0.5), site.degrees(FIELD))


@pytest.fixture(scope="module")
def folder(prescription, tmp_path_factory):
    folder = tmp_path_factory.mktemp("spray")
    write_prescription(prescription, folder)
    return folder


def taskdata(folder, prescription, version):
    folder.mkdir(exist_ok=True)
    write_taskdata(folder, prescription, task_grids(prescription), version)
    return folder


def test_the_shapefiles_are_what_terminals_take(folder, site):
    assert sorted(path.stem for path in folder.glob("shapefile/*.shp")) == [
        "broad",
        "grass",
        "weeds",
    ]
    meta, _, shapes, (rates,) = pyogrio.raw.read(folder / "shapefile/grass.shp")
    assert (meta["crs"], list(meta["fields"]), rates.dtype) == ("EPSG:4326", ["rate"], float)
    polygons = shapely.from_wkb(shapes)
    assert (shapely.get_type_id(polygons) == shapely.GeometryType.POLYGON).all()
    assert shapely.is_valid(polygons).all() and not shapely.get_num_interior_rings(polygons).any()
    assert set(rates) == {0, 187.5}
    assert shapely.area(site.metres(polygons)).sum() == pytest.approx(FIELD.area, abs=0.01)
    (zone,) = site.metres(polygons[rates > 0])
    assert zone.bounds == pytest.approx((0, 6, 2, 8), abs=0.001)


def test_the_geojson_equals_the_shapefile(folder):
    features = json.loads((folder / "geojson/weeds.geojson").read_text())["features"]
    _, _, shapes, (rates,) = pyogrio.raw.read(folder / "shapefile/weeds.shp")
    polygons = [shapely.geometry.shape(feature["geometry"]) for feature in features]
    assert [feature["properties"]["rate"] for feature in features] == rates.tolist()
    assert all(polygon.exterior.is_ccw for polygon in polygons)
    assert shapely.hausdorff_distance(polygons, shapely.from_wkb(shapes)).max() < 1e-10


def test_the_report_stands_alone(folder):
    page = etree.HTML((folder / "report.html").read_bytes())
    links = page.xpath("//@src | //@href")
    assert len(links) >= 4 and all(link.startswith("data:") for link in links)
    words = " ".join(page.itertext())
    for figure in ("8.0 m²", "0.15 L", "92%", "Weeds per m²", "No real terminal"):
        assert figure in words


@pytest.mark.parametrize("version", [3, 4])
def test_isoxml_is_valid_against_its_schema(tmp_path, data, site, prescription, version):
    schema = etree.XMLSchema(file=str(data / f"isoxml/xsd/ISO11783_TaskFile_V{version}-3.xsd"))
    survey, options = site.survey(FIELD, [(1, 1, GRASS)]), SprayOptions(rate=10_000, direction=10)
    two_parts = site.degrees(FIELD - shapely.box(3, -1, 4, 9))
    for each in (prescription, prescribe(survey, options), prescribe(survey, options, two_parts)):
        schema.assertValid(etree.parse(taskdata(tmp_path, each, version) / "TASKDATA.XML"))


def test_an_independent_reader_finds_the_rate_in_the_cell(
    tmp_path, read_with_npm, prescription, site
):
    folders = [taskdata(tmp_path / f"v{version}", prescription, version) for version in (3, 4)]
    for version, read in zip((3, 4), read_with_npm(*folders), strict=True):
        assert (read["version"], read["warnings"]) == (version, [])
        zones = {"grass": shapely.box(0, 6, 2, 8), "broadleaf": shapely.box(8, 0, 10, 2)}
        zones["all"] = zones["grass"] | zones["broadleaf"]
        assert len(read["tasks"]) == 3
        for task in read["tasks"]:
            *bounds, rates = np.transpose(task["cells"])
            assert (task["ddi"], task["unit"]) == (1, "l/ha") and rates == pytest.approx(187.5)
            cells = site.metres(shapely.box(*bounds))
            zone = zones[task["name"].split()[1]]
            assert shapely.covers(zone.buffer(0.001), cells).all()
            assert shapely.area(cells).sum() == pytest.approx(zone.area, rel=1e-3)


def test_isoxml_carries_the_products_the_grower_and_the_farm(
    tmp_path, data, read_with_npm, prescription
):
    (table := tmp_path / "a.csv").write_text(
        "product,weeds,dose\nA & B,grass,1.875 L/ha\nGranule,grass,7.5 g/ha\nC,broadleaf,1 L/ha"
    )
    order = WorkOrder(*read_products(table), grower="Łukasz <Nowak>", farm="F" * 40)
    folders = [taskdata(tmp_path / f"v{n}", replace(prescription, order=order), n) for n in (3, 4)]
    for version, folder, read in zip((3, 4), folders, read_with_npm(*folders), strict=True):
        schema = etree.XMLSchema(file=str(data / f"isoxml/xsd/ISO11783_TaskFile_V{version}-3.xsd"))
        schema.assertValid(etree.parse(folder / "TASKDATA.XML"))
        everything, grass, broadleaf = read["tasks"]
        assert not read["warnings"] and (grass["grower"], grass["farm"]) == (order.grower, "F" * 32)
        assert everything["product"] is None and broadleaf["product"]["name"] == "C"
        assert grass["product"]["name"] == "A & B + Granule"
        recipe = {"A & B": 0.01, "Granule": 4e-5, "Water": 0.99} if version == 4 else {}
        assert dict(grass["product"]["recipe"]) == pytest.approx(recipe)


def test_isoxml_is_laid_out_like_the_real_exports(folder, data):
    def layout(folder):
        root = etree.parse(folder / "TASKDATA.XML")
        task, grid = root.find("TSK"), root.find("TSK/GRD")
        (file,) = folder.glob(grid.get("G") + ".*")
        cells = int(grid.get("E")) * int(grid.get("F"))
        zones = [task.get(key) for key in "HIJ"] + [grid.get("J")]
        return {
            "grid": (sorted(grid.attrib), grid.get("I"), int(grid.get("H")) / cells),
            "bytes": file.stat().st_size / cells,
            "task": (task.get("G"), set("DEHIJ") <= set(task.attrib)),
            "zones": [task.find(f"TZN[@A='{code}']/PDV").get("B") for code in zones],
        }, (task.find("TZN/PDV").get("A"), dict(root.find("VPN").attrib))

    (ours, unit), (v3, v3_unit), (v4, _) = map(
        layout, (folder / "TASKDATA", data / "isoxml/grid-v3", data / "isoxml/grid-v4")
    )
    assert ours == v3 == v4
    assert unit == v3_unit  # the version 4 export is for seed


@settings(max_examples=25)
@given(
    seed=st.integers(0, 10_000),
    direction=st.sampled_from([0, 90, 180, 33.3]),
    margin=st.sampled_from([0, 1]),
    bounded=st.booleans(),
)
def test_every_isoxml_grid_is_safe(
    tmp_path_factory, random_field, seed, direction, margin, bounded
):
    site, boundary, ground, weeds = random_field(seed, size=16)
    options = SprayOptions(rate=1, cell=1.5, cell_length=0.8, direction=direction, margin=margin)
    result = prescribe(
        site.survey(ground, weeds), options, site.degrees(boundary) if bounded else None
    )
    folder = taskdata(tmp_path_factory.mktemp("isoxml"), result, 4)
    grid = etree.parse(folder / "TASKDATA.XML").find("TSK/GRD")
    south, west, height, width = (float(grid.get(key)) for key in "ABCD")
    values = np.fromfile(folder / "GRD00001.bin", "<i4").reshape(int(grid.get("F")), -1)

    def cell_of(x, y):
        longitude, latitude = site.lonlat(x, y)
        return ((latitude - south) // height).astype(int), ((longitude - west) // width).astype(int)

    if bounded:
        weeds = weeds[shapely.contains_xy(boundary, *weeds[:, :2].T)]
    assert (values[cell_of(*weeds[:, :2].T)] == 10_000).all()

    x, y = np.random.default_rng(0).uniform(-10, 10, (2, 3000))
    zones = result.maps["all"].zones
    wanted = shapely.union_all(site.metres(zones.polygons[zones.sprayed])).buffer(-0.003)
    needed = shapely.contains_xy(wanted & boundary.buffer(-0.15) if bounded else wanted, x, y)
    assert values[cell_of(x[needed], y[needed])].all()

    if bounded:
        values[cell_of(*weeds[:, :2].T)] = 0
        row, column = np.nonzero(values)
        left, bottom = west + column * width, south + row * height
        allowed = site.degrees(boundary.buffer(0.003))
        shapely.prepare(allowed)
        assert shapely.covers(
            allowed, shapely.box(left, bottom, left + width, bottom + height)
        ).all()


def test_the_polygon_limit_leaves_the_isoxml_alone_and_names_its_cost(site):
    field = shapely.box(0, 0, 60, 60)
    weeds = np.column_stack([np.random.default_rng(0).uniform(0, 60, (300, 2)), [GRASS] * 300])
    free, limited = (
        prescribe(
            site.survey(field, weeds),
            SprayOptions(rate=200, cell=0.5, margin=0.25, max_polygons=limit),
            site.degrees(field),
        )
        for limit in (0, 100)
    )
    assert limited.maps["all"].litres > 3 * free.maps["all"].litres
    assert task_grids(limited).hectares("all") == task_grids(free).hectares("all")
    assert task_grids(free).hectares("all") == pytest.approx(free.maps["all"].sprayed_ha, rel=0.02)
    assert f"cuts the saving from {free.maps['all'].saving:.0%} to" in limited.notes()[0]


def test_isoxml_carries_the_fields_name(tmp_path, data, site):
    boundary = Boundary(site.degrees(FIELD), "Süd <1> & \x07the long strip along the railway")
    result = prescribe(site.survey(FIELD), SprayOptions(rate=1), boundary)
    tasks = etree.parse(taskdata(tmp_path, result, 4) / "TASKDATA.XML")
    etree.XMLSchema(file=str(data / "isoxml/xsd/ISO11783_TaskFile_V4-3.xsd")).assertValid(tasks)
    assert tasks.find("PFD").get("C") == "Süd <1> & the long strip along t"


def test_only_an_earlier_prescription_is_replaced(folder, prescription, tmp_path):
    again = shutil.copytree(folder, tmp_path / "again")
    write_prescription(prescription, again, isoxml_version=3)
    task_file = again / "TASKDATA/TASKDATA.XML"
    assert 'VersionMajor="3"' in task_file.read_text()
    task_file.write_text("what a terminal logged")
    with pytest.raises(OutputError, match=r"TASKDATA\.XML would be overwritten"):
        write_prescription(prescription, again)
    assert task_file.read_text() == "what a terminal logged"
    assert not list(again.glob(".draft*"))
