import csv
from types import SimpleNamespace

import cv2
import numpy as np
import pyproj
import pytest
import rasterio
import shapely
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base
from rasterio import Affine

from tests.geo.npm_reader import read_with_npm  # noqa: F401 (a fixture)
from tests.painted import LEAST_GREEN, paint, squares
from weedscout.aerial.mosaic import Mosaic
from weedscout.aerial.mosaic_scene import MosaicScene
from weedscout.aerial.resolution import USUAL_LIMIT
from weedscout.batch.mosaic_job import draw_mosaic, observe_mosaic
from weedscout.batch.result import PictureResult
from weedscout.batch.runner import Runner
from weedscout.classes import GRASS, WEED
from weedscout.classify.decision import classify
from weedscout.classify.scene import Scene
from weedscout.core.grid import resize_codes, scaled_size
from weedscout.core.observation import Observation
from weedscout.core.photo import Photo
from weedscout.core.plants import Plants
from weedscout.geo.survey import Survey
from weedscout.models import Model, ModelInfo
from weedscout.storage.cache import Cache

HOME = (15.14, 48.14)


class Site:
    """Metres east and north of a point, by PROJ, as a check on the package's own geometry."""

    def __init__(self, longitude, latitude):
        self.home = (longitude, latitude)
        self._proj = pyproj.Proj(proj="aeqd", lon_0=longitude, lat_0=latitude, ellps="WGS84")

    def lonlat(self, x, y):
        return self._apply(x, y, inverse=True)

    def xy(self, longitude, latitude):
        return self._apply(longitude, latitude, inverse=False)

    def degrees(self, geometry):
        return shapely.transform(geometry, self.lonlat, interleaved=False)

    def metres(self, geometry):
        return shapely.transform(geometry, self.xy, interleaved=False)

    def survey(self, ground, weeds=(), radius=0.03, **columns):
        """A survey of `ground` with weeds at (x, y, code), and any other `columns`."""
        x, y, codes = np.reshape(weeds, (-1, 3)).T
        longitude, latitude = self.lonlat(x, y)
        weeds = Plants.of(codes, longitude=longitude, latitude=latitude, radius_m=radius)
        return Survey(weeds.with_columns(**columns), self.degrees(ground))

    def _apply(self, a, b, inverse):
        a, b = self._proj(np.ravel(a).tolist(), np.ravel(b).tolist(), inverse=inverse)
        return np.array(a), np.array(b)


class PaintModel(Model):
    """Reads the paint as the stand-in does, but pixel by pixel: classes may touch, or be specks."""

    def __init__(self):
        network = SimpleNamespace(data=b"paint", name="paint", threads=1, cores=1)
        info = ModelInfo(method="pixel", classes=("crop",), working_size=512, ground_mm_per_px=2)
        super().__init__(network, info.model_copy(update={"known_errors": ("It is <exact>.",)}))

    def observe(self, photo, *, scale=None):
        rgb = photo.rgb
        plant, red, blue = rgb[..., 1] > LEAST_GREEN, rgb[..., 0] > 170, rgb[..., 2] > 150
        codes = (plant * (1 + red + 2 * blue)).astype(np.uint8)
        codes = resize_codes(codes, scaled_size(photo.size, scale or 1))
        scene = Scene.from_mask(Photo(rgb, codes.shape[::-1]), codes)
        return Observation.of_labels(photo, scene.labels, scene.plants.probabilities)

    def classify(self, photo):
        raise NotImplementedError


@pytest.fixture(scope="session")
def site():
    return Site(*HOME)


@pytest.fixture(scope="session")
def site_at():
    return Site


@pytest.fixture(scope="session")
def paint_model():
    return PaintModel()


@pytest.fixture(scope="session")
def painted():
    return paint


@pytest.fixture(scope="session")
def dotted():
    """A painted picture with a square of 10 px for each class code given, in lines 30 px apart."""
    return lambda *codes, size=(250, 250): paint(squares(*codes, size=size))


@pytest.fixture(scope="session")
def table():
    """The rows of a CSV file."""
    return lambda path: list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


@pytest.fixture(scope="session")
def blobs():
    """A mask of random discs and strokes that touch and overlap."""

    def draw(seed, size, count=60):
        rng = np.random.default_rng(seed)
        mask = np.zeros(size[::-1], np.uint8)
        for _ in range(count):
            start = rng.integers(0, size)
            end = start + rng.normal(0, rng.choice([2, 20, 150]), 2).astype(int)
            code, width = rng.integers(1, 5), rng.choice([1, 3, 12])
            cv2.line(mask, start.tolist(), end.tolist(), int(code), int(width))
        return mask

    return draw


@pytest.fixture(scope="session")
def geotiff():
    """Write (height, width, bands) pixels, north up, with the top-left corner at a point.

    Tiles and their cells are fixed to the ground. With `aligned`, they begin at the file's corner.
    """

    def write(
        path, pixels, mm=2.0, crs="EPSG:32633", corner=HOME, turn=0, aligned=False, **profile
    ):
        site = Site(*corner)
        project = pyproj.Transformer.from_crs(4326, pyproj.CRS(crs).to_2d(), always_xy=True)
        steps = [Affine.rotation(turn) @ step for step in ((0, 0), (mm, 0), (0, -mm))]
        x, y = project.transform(*site.lonlat(*np.transpose(steps)))
        terms = (x[1] - x[0], x[2] - x[0], y[1] - y[0], y[2] - y[0])
        a, b, d, e = np.divide(terms, 1000)
        height, width, count = pixels.shape
        mask = profile.pop("mask", None)
        corner = np.round([x[0], y[0]], -4) if aligned else (x[0], y[0])
        profile = {
            "driver": "GTiff",
            "transform": Affine(a, b, corner[0], d, e, corner[1]),
        } | profile
        with rasterio.open(
            path,
            "w",
            width=width,
            height=height,
            count=count,
            dtype=pixels.dtype,
            crs=crs,
            **profile,
        ) as file:
            file.write(np.moveaxis(pixels, -1, 0))
            if mask is not None:
                file.write_mask(mask)
        return path

    return write


@pytest.fixture(scope="session")
def detect_tiles(paint_model, tmp_path_factory):
    """Detect a GeoTIFF; its raster and overlay are written beside it."""

    def detect(
        path,
        model=paint_model,
        runner=None,
        bands=None,
        limit=USUAL_LIMIT,
        sensitivity=0.5,
        **options,
    ):
        runner = runner or Runner(model, Cache(tmp_path_factory.mktemp("tiles")))
        mosaic = Mosaic.open(path, runner.model.info.ground_mm_per_px, bands, limit)
        seen = observe_mosaic(mosaic, runner, name=path.name, **options)
        decision = classify(seen.evidence, runner.model.classifier)
        scene = MosaicScene.decided(seen, decision).classed(sensitivity)
        draw_mosaic(scene, path.with_suffix(".classes.tif"), path.with_suffix(".jpg"))
        return PictureResult.of_mosaic(path.name, scene)

    return detect


@pytest.fixture(scope="session")
def geotagged():
    """Write a photo with GPS and a 24 mm lens. Keywords are DJI's XMP; None leaves one out."""

    def write(path, rgb, position=HOME, orientation=1, lens=24, drone=True, day=None, **changes):
        exif = Image.Exif()
        exif[Base.Orientation] = orientation
        if lens:
            exif.get_ifd(IFD.Exif)[Base.FocalLengthIn35mmFilm] = lens
        if day:
            exif.get_ifd(IFD.Exif)[Base.DateTimeOriginal] = f"{day.replace('-', ':')} 10:00:00"
        gps = exif.get_ifd(IFD.GPSInfo) if len(position) else {}
        for value, tag, sides in zip(
            position, (GPS.GPSLongitude, GPS.GPSLatitude), ("EW", "NS"), strict=False
        ):
            minutes, seconds = divmod(abs(value) * 3600, 60)
            gps[tag], gps[tag - 1] = (
                (*divmod(minutes, 60), round(seconds, 6)),
                sides[int(value < 0)],
            )
        values = {
            "RelativeAltitude": 1.11,
            "GimbalPitchDegree": -90,
            "GimbalRollDegree": 0,
            "GimbalYawDegree": 0,
            "FlightYawDegree": changes.get("GimbalYawDegree", 0),
        } | changes
        tags = " ".join(f'drone-dji:{k}="{v:+.2f}"' for k, v in values.items() if v is not None)
        xmp = f"<rdf:Description {tags}/>".encode() if drone else b""
        Image.fromarray(rgb).save(path, exif=exif, xmp=xmp, quality=98, subsampling=0)
        return path

    return write


@pytest.fixture(scope="session")
def random_field(site_at):
    """A site, a ragged boundary with a pond, a survey with gaps, and its weeds as (x, y, code)."""

    def make(seed, size=40.0):
        rng = np.random.default_rng(seed)
        site = site_at(rng.uniform(-170, 170), rng.uniform(-60, 65))
        angles = (np.arange(9) + rng.random(9)) * 2 * np.pi / 9
        corners = np.stack([np.cos(angles), np.sin(angles)], 1) * rng.uniform(0.3, 0.6, (9, 1))
        spots = shapely.buffer(shapely.points(rng.uniform(-0.3, 0.3, (3, 2)) * size), size / 25)
        boundary = shapely.Polygon(corners * size) - spots[0]
        ground = shapely.box(*rng.uniform(-0.6, -0.3, 2) * size, size / 2, size / 2)
        ground -= spots[1] | spots[2]
        x, y = rng.uniform(-size / 2, size / 2, (2, rng.choice([0, 3, 25, 120])))
        weeds = np.stack([x, y, rng.integers(GRASS, WEED + 1, len(x))], 1)
        weeds = weeds[shapely.contains_xy(ground, x, y)]
        return site, boundary, ground, weeds

    return make
