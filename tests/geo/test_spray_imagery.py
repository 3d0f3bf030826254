"""The imagery under the maps of a spray report."""

import base64
import io
import re
import shutil
import zipfile

import numpy as np
import pytest
from PIL import Image

import weedscout
from tests.painted import paint
from tests.web.fields import save_mosaic
from weedscout.classes import CROP, GRASS
from weedscout.project import Project
from weedscout.project.spray_settings import SpraySettings
from weedscout.project.spraying import write_prescription_zip

pytestmark = pytest.mark.usefixtures("stand_in_as_default")


@pytest.fixture
def mosaic(tmp_path):
    """With red ground in the north-west, and a weed in the south-east."""
    mask = np.zeros((400, 400), np.uint8)
    mask[:200, :200], mask[350:370, 350:370] = 9, GRASS
    mask[260:380, 40:160] = CROP
    return save_mosaic(tmp_path / "field.tif", paint(mask, {9: (220, 30, 30)}), mm=2)


def red_in_each_map(report):
    """Where in each map's pixels the red lies, as shares from the left and from the top."""
    for svg in re.findall(r"svg\+xml;base64,([^\"]+)", report):
        places = []
        for png in re.findall(r"png;base64,([^\"]+)", base64.b64decode(svg).decode()):
            # An SVG of Matplotlib holds its pixels upside down.
            rgba = np.array(Image.open(io.BytesIO(base64.b64decode(png))), int)[::-1]
            is_red = (rgba[..., 0] > 200) & (rgba[..., 1:3].max(axis=-1) < 110) & (rgba[..., 3] > 0)
            places += list(np.argwhere(is_red)[:, ::-1] / rgba.shape[1::-1])
        yield np.mean(places, axis=0) if places else None


@pytest.mark.parametrize("door", ["command", "python", "python from a folder", "page"])
def test_the_maps_lie_over_the_imagery(door, mosaic, run, stand_in_file, tmp_path):
    maps, tight = tmp_path / "maps", {"margin": 0, "cell": 0.1}
    if door == "command":
        weedscout.detect(mosaic).write(tmp_path / "found")
        run("prescribe", tmp_path / "found", "-o", maps, "--rate=200", "--margin=0", "--cell=0.1")
    elif door == "python":
        weedscout.prescribe(weedscout.detect(mosaic), **tight).write(maps)
    elif door == "python from a folder":
        weedscout.detect(mosaic).write(tmp_path / "found")
        weedscout.prescribe(tmp_path / "found", **tight).write(maps)
    else:
        project = Project(tmp_path / "project", model=stand_in_file, threads=1)
        project.photos.add(mosaic)
        write_prescription_zip(project, tmp_path / "maps.zip", SpraySettings(**tight))
        zipfile.ZipFile(tmp_path / "maps.zip").extractall(maps)
    weeds, _, _, broadleaf = red_in_each_map((maps / "report.html").read_text("utf-8"))
    assert [*weeds, *broadleaf] == pytest.approx([0.25] * 4, abs=0.04)


def test_a_survey_that_came_alone_gets_plain_maps(mosaic, run, tmp_path):
    weedscout.detect(mosaic).write(tmp_path / "found")
    survey = shutil.copy(tmp_path / "found/survey.gpkg", tmp_path)
    run("prescribe", survey, "-o", tmp_path / "maps", "--rate", 200)
    report = (tmp_path / "maps/report.html").read_text("utf-8")
    assert list(red_in_each_map(report)) == [None] * 4
