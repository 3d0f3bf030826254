"""The manual's examples and its notebook run, and it names the options and columns that exist."""

import ast
import json
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
import typer
from PIL import Image

import weedscout
from tests.painted import paint, scattered
from weedscout.classes import BROADLEAF, CROP, GRASS
from weedscout.cli import app

ROOT = Path(__file__).parents[2]
PAGES = {
    path.name: path.read_text("utf-8") for path in (ROOT / "README.md", *ROOT.glob("docs/*.md"))
}


def blocks(language, page):
    return re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL)


@pytest.fixture
def in_empty_folder(stand_in_as_default, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_python_examples_run(in_empty_folder, rgb, mask, mosaic, film, capsys):
    shutil.copy(mosaic, "field.tif")
    pictures = {"field.jpg": rgb, "photos/a.jpg": rgb}
    for folder in ("marked", "other-photos"):
        pictures |= {f"{folder}/images/a.png": rgb, f"{folder}/masks/a.png": mask}
    for name, pixels in pictures.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(name, quality=95)
    Path("damaged.jpg").write_bytes(Path("field.jpg").read_bytes()[:5000])
    film(Path("row.mp4"), [rgb] * 4)

    # The robot's examples need a camera, and run in tests/video.
    pages = [page for name, page in PAGES.items() if name != "robot.md"]
    names = {}
    with pytest.warns(weedscout.FailedInputWarning, match="damaged.jpg"):
        for example in blocks("python", "".join(pages)):
            exec(example, names)
    assert "damaged.jpg truncated or damaged" in capsys.readouterr().out
    assert len(names["weeds"]) == 3
    written = ("maps/summary.json", "report/report.html", "out/summary.csv", "plants.gpkg")
    assert all(Path(each).is_file() for each in (*written, "mine.onnx"))


@pytest.mark.filterwarnings("ignore:.*non-interactive")
def test_the_notebook_goes_from_a_mosaic_to_a_spray_map(in_empty_folder, monkeypatch):
    codes = np.pad(scattered(CROP, CROP, GRASS, BROADLEAF, side=40), ((0, 0), (0, 900)))
    codes[100:112, 1200:1212] = GRASS  # too small for the notebook to spray
    monkeypatch.setattr("weedscout.batch.demo.draw_patchy_field", lambda: (paint(codes), codes))
    monkeypatch.setenv("MPLBACKEND", "agg")

    names, shown = {}, []
    for cell in json.loads((ROOT / "docs/mosaic-to-spray-map.ipynb").read_bytes())["cells"]:
        for statement in ast.parse("".join(cell["source"]) * (cell["cell_type"] == "code")).body:
            if isinstance(statement, ast.Expr):
                shown.append(eval(ast.unparse(statement), names))
            else:
                exec(ast.unparse(statement), names)

    assert names["plants"].crs == "EPSG:4326" and len(names["plants"]) == 5
    spray_map = names["plan"].maps["all"]
    assert spray_map.weeds == 2 and 0.2 < spray_map.saving < 0.8
    assert spray_map.field_ha * 1e4 == pytest.approx(codes.size * 0.0015**2, rel=0.01)
    assert "<img" in shown[0]._repr_html_() and "<img" in shown[-1]._repr_html_()
    assert Path("maps/TASKDATA/TASKDATA.XML").is_file()


def test_the_command_lines_parse_and_the_options_exist():
    commands, manual = typer.main.get_command(app).commands, "".join(PAGES.values())
    lines = "".join(blocks("sh", manual)).replace("\\\n", "").splitlines()
    ours = [line.partition(" | ")[0] for line in lines if line.startswith("weedscout ")]
    assert len(ours) > 20
    for line in ours:
        _, name, *arguments = shlex.split(line, comments=True)
        assert not commands[name].make_context(name, arguments).args, line

    options = (option for command in commands.values() for option in command.params)
    known = {flag for each in options for flag in each.opts + each.secondary_opts}
    assert set(re.findall(r"`(?:\w+ )?(--[a-z-]+)", manual)) - known == {"--help"}


def test_every_column_of_the_results_is_explained(stand_in, mosaic):
    found = weedscout.detect(mosaic, stand_in)
    columns = {name for table in ("plants", "summary", "rows") for name in found.to_pandas(table)}
    and_so_on = {"grass_cover", "broadleaf_cover", "weed_cover"}
    assert columns - set(re.findall(r"`(\w+)`", PAGES["results.md"])) == and_so_on


def test_the_api_reference_has_every_public_name():
    names = re.findall(r"::: weedscout\.(\w+)\n", PAGES["api.md"])
    assert {*names, "__version__"} == {*weedscout.__all__, "Report", "SprayPlan"}
    assert all(getattr(weedscout, name).__name__ == name for name in names)
