"""Trial tables, against examples that were worked out on paper."""

import json
import re
import shlex
from datetime import datetime
from pathlib import Path

import cv2
import numpy as np
import pyogrio.raw
import pytest
import shapely
from openpyxl import Workbook

from tests.painted import PAINTS, paint
from weedscout import WeedscoutError
from weedscout.batch import detect_files
from weedscout.classes import BROADLEAF, CROP, GRASS
from weedscout.reports import report
from weedscout.scouting import example, read_plots

FIELD_BOOK = "content://storage/tree/primary%3AfieldBook/document/primary%3Atrial%2Fpicture%2F"
WEEDS = {"a1": 8, "a2": 12, "a3": 10, "b": 20, "c": 2, "d": 4, "stray": 1}
LAYOUT = """image,plot,treatment
a1.jpg,1,Control
a2.jpg,1,Control
a3.jpg,1,Control
b.jpg,2,Control
c.jpg,3,=A1
d.jpg,4,=A1
"""


@pytest.fixture(scope="module")
def found(tmp_path_factory, dotted, geotagged, paint_model):
    """Photos of 0.25 m², in which every plant covers 0.16%, and every second weed is a grass."""
    folder = tmp_path_factory.mktemp("trial")
    for name, count in WEEDS.items():
        rgb = dotted(CROP, CROP, *np.resize([GRASS, BROADLEAF], count))
        day = "2026-06-03" if name in ("a3", "d") else "2026-05-20"
        geotagged(folder / f"{name}.jpg", rgb, (), drone=False, day=day * name.isalpha())
    (folder / "broken.jpg").write_text("no photo")
    detect_files(folder, folder / "found", paint_model, photo_width=0.5)
    return folder / "found"


@pytest.fixture
def trial(found, tmp_path):
    def make(text, control="control", encoding="utf-8"):
        path = tmp_path / "layout.csv"
        path.write_bytes(text.encode(encoding))
        return report(found, plots=path, control=control)

    return make


def test_means_are_over_plots_and_the_missing_are_named(run, found, tmp_path, table):
    layout = tmp_path / "layout.csv"
    layout.write_text(LAYOUT + "broken.jpg,4,=A1\nbroken-too,5,=A1\n,6,<i>Late</i>\n")
    result = run("report", found, "--plots", layout, "--control", "control", "-o", tmp_path)
    assert result.status == 0
    plots, treatments = (table(tmp_path / name) for name in ("plots.csv", "treatments.csv"))
    assert [row["weeds_per_m2"] for row in plots] == ["40.0", "80.0", "8.0", "16.0", "", ""]
    assert [row["area_m2"] for row in plots[:2]] == ["0.75", "0.25"]
    assert [(row["treatment"], row["plots"]) for row in treatments] == [
        ("Control", "2"),
        ("'=A1", "2"),
        ("<i>Late</i>", "0"),
    ]
    control, treated, late = treatments
    # Over photos, the control's mean would be 50.
    assert (control["weeds_per_m2"], control["weeds_per_m2_se"]) == ("60.0", "20.0")
    expected = {
        "weeds_per_m2": 12,
        "weeds_per_m2_se": 4,
        "grass_per_m2": 6,
        "crop_per_m2": 8,
        "weeds_cover": 3 * 0.0016,
        "control_percent": 80,
        "control_percent_se": 100 * np.hypot(4, 12 / 60 * 20) / 60,
        "control_cover_percent": 80,
        "grass_control_percent": 80,
    }
    assert {name: float(treated[name]) for name in expected} == pytest.approx(expected, rel=1e-3)
    assert (
        control["control_percent"] == "0.0" and late["control_percent"] == late["weeds_cover"] == ""
    )
    page = (tmp_path / "report.html").read_text()
    for named in (
        "These images are in no plot: stray.jpg",
        "broken.jpg failed",
        "broken-too is not",
        "6 (it has no",
    ):
        assert named in result.out and named in page
    assert "<i>Late" not in page and "&lt;i&gt;Late" in page


@pytest.mark.parametrize(
    ("saved", "encoding"),
    [
        (LAYOUT.replace(",", ";").replace("\n", "\r\n"), "utf-8-sig"),
        ("Image, plot and treatment of the Müller trial\n,,\n" + LAYOUT + ",,\n", "cp1252"),
        (LAYOUT.upper().replace("CONTROL", "Control", 1).replace(",", " \t "), "utf-16"),
        (LAYOUT.replace(".jpg", ""), "utf-8"),
        (LAYOUT.replace(".jpg", ".HEIC").replace("\nb", "\nC:\\Trial 1\\b"), "utf-8"),
        (LAYOUT + "b,2.0,control\nstray,,Control\n", "utf-8"),
        (LAYOUT.replace("image,plot,treatment", "Quadrat,Plot No.,Trt"), "utf-8"),
        (LAYOUT.replace(".jpg", "").replace("image,plot", "Photo name,plot_id"), "utf-8"),
        (LAYOUT.replace("a1.jpg,1,Control\na2.jpg", '"a1.jpg; a2.jpg"'), "utf-8"),
        (re.sub(r"(\w+\.jpg)", FIELD_BOOK + r"\1", LAYOUT).replace("image", "canopy"), "utf-8"),
        (LAYOUT.replace("image", "value") + "37,1,Control\nNA,2,Control\n", "utf-8"),
    ],
)
def test_a_plot_file_works_as_people_save_it(trial, saved, encoding):
    assert trial(saved, encoding=encoding).treatments == trial(LAYOUT).treatments


def test_a_workbook_with_a_title_numbers_dates_and_merged_cells(trial, found, tmp_path):
    book = Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet("Layout")
    for row in (["Trial 7"], [], ["Image", "Plot ", "TREATMENT", "Date"]):
        sheet.append(row)
    for image, plot, treatment in (line.split(",") for line in LAYOUT.split()[1:]):
        sheet.append([image, float(plot), treatment, datetime(2026, 5, 20)])
    sheet.merge_cells("C4:C7")
    book.save(tmp_path / "layout.xlsx")
    made = report(found, plots=tmp_path / "layout.xlsx", control="Control")
    assert made.plots == [row | {"date": "2026-05-20"} for row in trial(LAYOUT).plots]


@pytest.mark.parametrize(
    "dates",
    [
        ("2026-05-20", "2026-06-03"),
        ("46162", "46176"),
        ("20.5.26", "3.6.26"),
        ("5/20/2026", "6/3/2026"),
        ("20/05/2026", "3 June 2026"),
    ],
)
def test_each_date_is_compared_with_its_own_control(trial, dates):
    rows = "a1,1,Control,{1}\nb,1,Control,{0}\nc,2,New,{0}\nd,2,New,{1}\n".format(*dates)
    made = trial("image,plot,treatment,date\n" + rows)
    control = [(row["date"], row["control_percent"]) for row in made.treatments[1::2]]
    assert control == [("2026-05-20", 90), ("2026-06-03", 50)]


def test_a_plot_that_was_photographed_again_is_not_pooled(trial):
    made = trial("image,plot,treatment\nb,1,Control\nc,2,New\nd,2,New\n")
    assert [row["weeds_per_m2"] for row in made.plots] == [80, 8, None, 16]
    assert [row["date"] for row in made.plots[::2]] == ["2026-05-20", "2026-06-03"]


def test_plots_of_one_name_in_two_blocks_are_two_plots(trial):
    made = trial("image,plot,treatment,rep\nb,1,Control,I\nc,1,Control,II\n")
    assert (made.treatments[0]["plots"], made.treatments[0]["weeds_per_m2"]) == (2, 44)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("shot,plot,treatment\nb,1,Control\n", "a column image.*its columns are shot, plot, tre"),
        (LAYOUT + "stray,4,Other\n", "line 8: plot 4 has the treatment 'Other' here"),
        (LAYOUT + "d,9,Other\n", "line 8: d.jpg has another plot or date in line 7"),
        (LAYOUT + "stray,9,#N/A\n", "line 8: it has no treatment"),
        (LAYOUT.replace("Control", "Check"), "no treatment 'control'; choose from Check, =A1"),
        ("image,plot,treatment,date\nb,1,Control,03/06/2026\n", "day cannot be told from"),
        ("image,plot,treatment,date\nb,1,Control,May\n", "'May' is no date"),
        ("image,plot,treatment\nx,1,Control\n", "the file names 'x', and the detections 'a1.jpg'"),
    ],
)
def test_a_plot_file_that_is_in_doubt_is_refused(trial, text, message):
    with pytest.raises(WeedscoutError, match=message):
        trial(text)


@pytest.mark.parametrize("suffix", [".xls", ".ods"])
def test_another_kind_of_workbook_gets_a_message_on_how_to_save_it(found, tmp_path, suffix):
    (layout := tmp_path / f"layout{suffix}").write_bytes(b"\xd0\xcf\x11\xe0")
    with pytest.raises(WeedscoutError, match=r"save it as an Excel workbook \(.xlsx\)"):
        report(found, plots=layout)


def test_treatments_that_a_workbook_shows_in_percent_keep_those_names(found, tmp_path):
    book = Workbook()
    book.active.append(["image", "plot", "treatment"])
    for plot, (image, share) in enumerate({"b": 0, "a3": 0.5, "c": 1}.items(), 1):
        book.active.append([image, plot, share])
        book.active.cell(plot + 1, 3).number_format = "0%"
    book.save(tmp_path / "layout.xlsx")
    for control in ("0%", 0):
        rows = report(found, plots=tmp_path / "layout.xlsx", control=control).treatments
        shown = {row["treatment"]: row["control_percent"] for row in rows}
        assert shown == {"0%": 0, "50%": 50, "100%": 90}


@pytest.fixture
def polygons(tmp_path):
    """The plots of a file whose polygons have some attributes, and one treatment."""

    def read(**columns):
        features = [
            {
                "geometry": shapely.box(number, 0, number + 1, 1).__geo_interface__,
                "properties": dict(zip(columns, cells, strict=True)) | {"Treatment": "A"},
            }
            for number, cells in enumerate(zip(*columns.values(), strict=True))
        ]
        (tmp_path / "plots.geojson").write_text(json.dumps({"features": features}))
        entries = read_plots(tmp_path / "plots.geojson").entries
        return [f"{each.plot.block} {each.plot.name}".strip() for each in entries]

    return read


def test_polygons_keep_their_own_ids(polygons):
    assert polygons(ID=[1, 2], Name=["DKC", "DKC"], PlotID=[101, 205]) == ["101", "205"]
    assert polygons(unique_id=[1, 2], block=["B1", "B2"], plot_id=["P1", "P1"]) == [
        "B1 P1",
        "B2 P1",
    ]
    assert polygons(block=["B1", "B1"], plot_id=["P1", "P2"], Rep=[1, 2]) == ["1 P1", "2 P2"]
    assert polygons(Name=["north", "south"]) == ["north", "south"]
    with pytest.raises(WeedscoutError, match="its columns are Name, Parzelle, Treatment"):
        polygons(Name=["DKC", "DKC"], Parzelle=[1, 2])


def test_the_plot_file_is_never_overwritten(run, found, tmp_path):
    (tmp_path / "plots.csv").write_text(LAYOUT)
    assert run("report", found, "--plots", tmp_path / "plots.csv", "-o", tmp_path).status == 1
    assert (tmp_path / "plots.csv").read_text() == LAYOUT
    assert "needs --plots" in run("report", found, "--control", "A", "-o", tmp_path).err


def test_polygons_over_mosaics_give_a_time_course(
    run, tmp_path, painted, geotiff, paint_model, site, table
):
    """Two plots of 1 m². In June a mat covers the first, and a fifth of the second."""
    may, june = np.zeros((2, 700, 1000), int)
    for number, left in enumerate((100, 200, 300, 400, 700)):
        may[100 + 70 * number :][:10, left : left + 10] = GRASS
    june[:500, :600] = BROADLEAF
    for day, mask in (("2026-05-20", may), ("2026-06-03", june)):
        geotiff(tmp_path / f"{day}.tif", painted(mask))
    detect_files(tmp_path, tmp_path / "found", paint_model, crop="none")
    shapes = [site.degrees(shapely.box(west, -1, west + 1, 0)) for west in (0, 1, 5)]
    columns = {
        "Plot": np.array([1, 2, 3]),
        "Treatment": np.array(["Control", "New", "New"], object),
    }
    features = [
        {"geometry": shape.__geo_interface__, "properties": {"Plot": int(plot), "Treatment": name}}
        for shape, plot, name in zip(shapes, *columns.values(), strict=True)
    ]
    (tmp_path / "plots.geojson").write_text(json.dumps({"features": features}))
    pyogrio.raw.write(
        tmp_path / "plots.gpkg",
        shapely.to_wkb(shapes),
        list(columns.values()),
        list(columns),
        geometry_type="Polygon",
        crs="EPSG:4326",
    )
    assert read_plots(tmp_path / "plots.gpkg").treatments == ["Control", "New"]

    options = (
        "--plots",
        tmp_path / "plots.geojson",
        "--control",
        "Control",
        "-o",
        tmp_path / "out",
    )
    assert (
        "3 on 2026-05-20 (0% of it was surveyed)" in run("report", tmp_path / "found", *options).out
    )
    plots, treatments = (table(tmp_path / "out" / name) for name in ("plots.csv", "treatments.csv"))
    assert [row["weeds"] for row in plots[:3]] == ["4", "1", ""]
    assert float(treatments[1]["control_percent"]) == pytest.approx(75, abs=0.5)
    assert [float(row["weeds_cover"]) for row in plots[3:5]] == pytest.approx([1, 0.2], abs=0.05)
    assert [row["count_is_lower_bound"] for row in plots[::3]] == ["False", "True"]
    page = (tmp_path / "out/report.html").read_text()
    assert treatments[3]["control_percent"] == "", "a mat cannot be counted"
    assert "Time course" in page and page.index("Weed cover") < page.index("Weeds per m²")


@pytest.mark.usefixtures("stand_in_as_default")
def test_the_guide_runs_as_it_stands(run, tmp_path, monkeypatch, table):
    def paint_plant(rgb, mask, sprite, place, code, height):
        cv2.circle(rgb, np.int32(place).tolist(), 40 if code == CROP else 12, PAINTS[code], -1)

    guide = (Path(__file__).parents[2] / "docs/score-a-trial.md").read_text()
    assert "factor(treatment)" in guide, "R would fit a slope to numbered treatments"
    commands = re.search(r"```sh\n(weedscout demo.*?)```", guide, re.S)[1]
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(example, "BLOCKS", 1)
    monkeypatch.setattr(example, "draw_soil", lambda rng, size: paint(np.zeros(size, int)))
    monkeypatch.setattr(example, "put_plant", paint_plant)
    monkeypatch.setattr(example, "_WOOD", (160, 130, 90))  # pale wood would pass for paint
    for command in commands.splitlines():
        assert run(*shlex.split(command)[1:]).status == 0
    plots, drawn = table(tmp_path / "trial/report/plots.csv"), table(tmp_path / "trial/layout.csv")
    assert {row["area_m2"] for row in plots} == {"0.5625"}
    counted = [int(row["weeds"]) for row in plots]
    assert counted == [int(row["drawn_weeds"]) for row in drawn]
