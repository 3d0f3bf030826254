import numpy as np
import pytest
import rasterio
import rasterio.shutil
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from rasterio import Affine
from rasterio.warp import transform

from tests.painted import paint_over
from weedscout.aerial.geotiff import is_orthomosaic
from weedscout.aerial.mosaic import Mosaic
from weedscout.classes import BROADLEAF, COLOURS, CROP, GRASS, NO_DATA
from weedscout.classify.scene import Scene
from weedscout.core.photo import Photo
from weedscout.core.tiling import Window, cut_tiles
from weedscout.errors import PhotoError
from weedscout.geo.survey import Survey
from weedscout.images.read import read_photo
from weedscout.labels import read_dataset
from weedscout.segment.stitch import HALO_PX

JPEG_BLOCKS = {"compress": "jpeg", "photometric": "ycbcr", "tiled": True}


def table(plants):
    return sorted(tuple(row.values())[1:] for row in plants.rows())


def classes(path):
    with rasterio.open(path.with_suffix(".classes.tif")) as raster:
        return raster.read(1)


@pytest.fixture
def squares():
    """Three plants of 20 px, in a mask of 400 x 300."""
    mask = np.zeros((300, 400), np.uint8)
    mask[40:60, 90:110], mask[140:160, 290:310], mask[240:260, 50:70] = CROP, GRASS, BROADLEAF
    return mask


@given(st.integers(1, 900), st.integers(1, 900), st.sampled_from([64, 96, 512]))
def test_tiles_cover_each_pixel_once_and_stay_on_the_networks_stride(width, height, side):
    covered = np.zeros((height, width), int)
    for tile in cut_tiles((width, height), side, HALO_PX):
        core, seen = tile.core, tile.seen
        covered[core.top : core.top + core.height, core.left : core.left + core.width] += 1
        assert seen.left % 32 == seen.top % 32 == 0
        assert 0 <= seen.left <= core.left and 0 <= seen.top <= core.top
        assert core.left + core.width <= seen.left + seen.width <= width
        assert core.top + core.height <= seen.top + seen.height <= height
    assert (covered == 1).all()


@settings(max_examples=12)
@given(seed=st.integers(0, 1000), side=st.sampled_from([64, 96, 160, 256]))
def test_any_tiling_gives_the_plants_of_the_whole_picture(
    tmp_path_factory, blobs, painted, geotiff, detect_tiles, seed, side
):
    mask = blobs(seed, (385, 321))
    path = geotiff(tmp_path_factory.mktemp("tiling") / "a.tif", painted(mask))
    tiled = detect_tiles(path, tile_px=side).placed
    assert table(tiled.plants) == table(
        Scene.from_mask(Photo.from_array(painted(mask)), mask).plants
    )
    assert (classes(path) == mask).all()
    whole = detect_tiles(path).placed
    assert list(tiled.rows()) == list(whole.rows())
    assert np.array_equal(tiled.patches.longitude, whole.patches.longitude)
    assert tiled.ground.equals(whole.ground)


def test_pixels_that_touch_only_across_the_corner_of_four_tiles_are_one_plant(
    tmp_path, painted, geotiff, detect_tiles
):
    mask = np.zeros((192, 192), np.uint8)
    mask[63, 63] = mask[64, 64] = GRASS
    mask[127, 128] = mask[128, 127] = CROP
    result = detect_tiles(geotiff(tmp_path / "a.tif", painted(mask), aligned=True), tile_px=64)
    assert result.census.counts == {"crop": 1, "grass": 1, "broadleaf": 0, "weed": 0}


def test_a_plant_that_two_tiles_class_differently_is_counted_once(
    tmp_path, paint_model, painted, geotiff, detect_tiles
):
    class Wavering(type(paint_model)):
        calls = iter([0.9, 0.4])

        def observe(self, photo, *, scale=None):
            seen, crop = super().observe(photo), next(self.calls)
            seen.probabilities[:] = [crop, 1 - crop, 0, 0]
            return seen

    mask = np.zeros((64, 512), np.uint8)
    mask[20:40, 251:271] = CROP
    path = geotiff(tmp_path / "a.tif", painted(mask), aligned=True)
    plants = detect_tiles(path, Wavering(), tile_px=256).placed.plants
    assert plants.area_px.tolist() == [400]
    assert plants.probabilities[0, 0] == pytest.approx(0.25 * 0.9 + 0.75 * 0.4)


def test_tiles_show_the_outlines_of_real_plants_whole(
    tmp_path, data, stand_in, geotiff, detect_tiles
):
    sample = read_dataset(data / "maize/at-tracks").samples[0]
    rgb = paint_over(read_photo(sample.photo).rgb, sample.mask())
    path = geotiff(tmp_path / "a.tif", rgb, mm=3)
    result, scene = detect_tiles(path, stand_in, tile_px=512), stand_in.detect(rgb, scale=1)
    assert sorted(result.placed.plants.area_px) == sorted(scene.plants.area_px) != []
    assert np.array_equal(classes(path), scene.mask)


@given(
    mm=st.sampled_from([0.3, 0.5, 0.77, 1.0, 1.3, 2.0]),
    corner=st.tuples(st.floats(0, 0.9), st.floats(0, 0.9)),
)
@settings(max_examples=15)
def test_a_pixel_is_the_same_in_any_window(tmp_path_factory, geotiff, mm, corner):
    noise = np.random.default_rng(0).integers(0, 256, (301, 403, 4), np.uint8)
    mosaic = Mosaic.open(geotiff(tmp_path_factory.mktemp("w") / "a.tif", noise, mm), 2.0)
    steps = [axis.step for axis in mosaic.axes]
    assert steps == pytest.approx([2 / mm] * 2, abs=1 / 128)
    assert mosaic.size == pytest.approx(np.divide((403, 301), steps), abs=1)
    whole = mosaic.read(Window(0, 0, *mosaic.size))
    left, top = np.multiply(corner, mosaic.size).astype(int).tolist()
    part = mosaic.read(Window(left, top, mosaic.size[0] - left, mosaic.size[1] - top))
    assert np.array_equal(part.rgb, whole.rgb[top:, left:])


@pytest.mark.parametrize(
    ("crs", "corner", "options"),
    [
        ("EPSG:32633", (15.14, 48.14), {}),
        ("EPSG:32633", (15.14, 48.14), {"mm": 0.5, "turn": 30}),
        ("EPSG:32722", (-53.7, -29.7), {"mm": 1.3}),
        ("EPSG:3417", (-93.6, 42.5), {}),  # US survey feet
        ("EPSG:4326", (9.9, 56.4), {"mm": 1.0}),
        ("EPSG:3857", (24.9, 60.2), {}),  # its metres are half a metre here
        ("EPSG:31467", (9.2, 48.7), {}),  # northing first, and another datum
        ("EPSG:25832+5783", (9.2, 48.7), {}),
    ],
)
def test_plants_are_placed_in_any_coordinate_system(
    tmp_path, squares, painted, geotiff, detect_tiles, site_at, crs, corner, options
):
    path = geotiff(tmp_path / "a.tif", painted(squares), crs=crs, corner=corner, **options)
    placed, site, metre = detect_tiles(path).placed, site_at(*corner), options.get("mm", 2) / 1000
    turned = Affine.rotation(options.get("turn", 0)) @ Affine.scale(metre, -metre)
    expected = turned @ (np.array([100, 300, 60]), np.array([50, 150, 250]))
    assert placed.plants.names.tolist() == ["crop", "grass", "broadleaf"]
    assert np.allclose(
        site.xy(placed.plants.longitude, placed.plants.latitude), expected, atol=0.003
    )
    assert np.allclose(placed.plants.x, [100, 300, 60], atol=2)
    assert placed.plants.area_cm2 == pytest.approx((20 * metre * 100) ** 2, rel=0.25)
    assert site.metres(placed.ground).area == pytest.approx(400 * 300 * metre**2, rel=0.001)
    with rasterio.open(path.with_suffix(".classes.tif")) as raster:
        points = zip(
            *transform("EPSG:4326", raster.crs, placed.plants.longitude, placed.plants.latitude),
            strict=True,
        )
        assert [value[0] for value in raster.sample(points)] == [CROP, GRASS, BROADLEAF]
        assert raster.nodata == NO_DATA
        assert raster.colormap(1)[GRASS][:3] == COLOURS[GRASS]


def test_pixels_that_are_square_in_degrees_are_read_square_on_the_ground(
    tmp_path, painted, geotiff
):
    degrees = Affine(2e-8, 0, 25, 0, -2e-8, 60)
    path = geotiff(
        tmp_path / "a.tif", painted(np.zeros((100, 400), int)), crs=4326, transform=degrees
    )
    mosaic = Mosaic.open(path, 1.5)
    assert mosaic.size == (200, 100)
    assert mosaic.mm_per_px == pytest.approx(2.23, abs=0.01)


@pytest.mark.parametrize(
    ("convert", "profile"),
    [
        (np.copy, {"tiled": True, "blockxsize": 128, "blockysize": 64, "compress": "lzw"}),
        (np.copy, {"interleave": "band", "bigtiff": "yes", "endianness": "big"}),
        (np.copy, {"driver": "COG"}),
        (lambda rgb: rgb.astype(np.uint16) * 257, {}),
        (lambda rgb: rgb.astype(np.uint16) * 16, {}),
        (lambda rgb: np.dstack([rgb, np.full(rgb.shape[:2], 255, np.uint8)]), {}),
    ],
)
def test_the_way_a_file_is_stored_changes_nothing(
    tmp_path, blobs, painted, geotiff, detect_tiles, convert, profile
):
    mask = blobs(1, (400, 300))
    path = geotiff(tmp_path / "a.tif", convert(painted(mask)), **profile)
    assert is_orthomosaic(path)
    detect_tiles(path, tile_px=128)
    assert (classes(path) == mask).all()


@pytest.mark.parametrize(
    "profile",
    [
        {"driver": "COG", "blocksize": 128},
        JPEG_BLOCKS | {"blockxsize": 128, "blockysize": 64, "jpegtablesmode": 0},
        JPEG_BLOCKS | {"blockxsize": 64, "blockysize": 64, "sparse_ok": True, "nodata": 0},
        JPEG_BLOCKS | {"photometric": "rgb"},
        JPEG_BLOCKS | {"tiled": False},
    ],
)
def test_a_jpeg_compressed_mosaic_is_read_as_gdal_reads_it(tmp_path, data, geotiff, profile):
    rgb = read_photo(data / "maize/at-tracks/images/at-tracks-00.jpg").rgb[:300, :400]
    rgb[:128, :128] = 0
    path = geotiff(tmp_path / "a.tif", rgb, **profile | {"compress": "jpeg"})
    window = Window(70, 30, 330, 270)
    photo = Mosaic.open(path, 2.0).read(window)
    with rasterio.open(path) as file:
        expected = np.moveaxis(file.read(), 0, -1)[window.slices()]
    assert not photo.valid[:90, :50].any() and photo.valid[110:].all()
    assert np.abs(photo.rgb - expected.astype(int))[photo.valid].mean() < 1


def test_long_strips_are_read_from_a_tiled_copy(tmp_path, blobs, painted, geotiff, detect_tiles):
    mask = blobs(2, (5100, 64))
    alpha = np.tile(np.arange(5100) < 4000, (64, 1))
    path = geotiff(tmp_path / "a.tif", painted(mask), compress="deflate", mask=alpha)
    assert not Mosaic.open(path, 2).tiled(tmp_path / "scratch").path.samefile(path)
    detect_tiles(path)
    assert (classes(path) == np.where(alpha, mask, NO_DATA)).all()


def test_bands_are_found_by_their_descriptions(tmp_path, squares, painted, geotiff, detect_tiles):
    rgb = painted(squares)
    path = geotiff(tmp_path / "a.tif", np.dstack([rgb[..., ::-1], rgb[..., :2]]))
    with rasterio.open(path, "r+") as file:
        file.descriptions = ("Blue", "Green", "Red", "Red edge", "NIR")
    detect_tiles(path)
    assert (classes(path) == squares).all()


@pytest.mark.parametrize("kind", ["alpha", "mask", "nodata", "16-bit nodata", "black", "white"])
def test_no_data_has_no_plants_and_is_not_surveyed(
    tmp_path, squares, painted, geotiff, detect_tiles, site, kind
):
    rgb, valid = painted(squares), np.tile(np.arange(400) < 256, (300, 1))
    hidden = ~valid[..., None]
    pixels, profile = {
        "alpha": (np.dstack([rgb, valid * np.uint8(255)]), {}),
        "mask": (rgb, {"mask": valid}),
        "nodata": (np.where(hidden, 200, rgb), {"nodata": 200}),
        "16-bit nodata": (np.where(hidden, 65535, rgb.astype(np.uint16) * 16), {"nodata": 65535}),
        "black": (np.where(hidden, 0, rgb), {}),
        "white": (np.where(hidden, 255, rgb), {}),
    }[kind]
    path = geotiff(tmp_path / "a.tif", pixels, aligned=True, **profile)
    result = detect_tiles(path, tile_px=128)
    assert (classes(path) == np.where(valid, squares, NO_DATA)).all()
    assert result.census.cover["crop"] == pytest.approx(400 / valid.sum())
    west, south, east, north = site.metres(result.placed.ground).bounds
    assert (east - west, north - south) == pytest.approx((0.512, 0.6), abs=1e-3)


def test_a_shadow_that_equals_the_no_data_value_leaves_no_hole(
    tmp_path, squares, painted, geotiff, detect_tiles
):
    rgb = painted(squares)
    rgb[100:103, 200:203] = 0
    rgb[200:240, 200:240] = 0
    ground = detect_tiles(geotiff(tmp_path / "a.tif", rgb, nodata=0)).placed.ground
    assert len(shapely.get_parts(ground)[0].interiors) == 1


def test_a_ring_of_weeds_is_covered_without_what_it_encloses(
    tmp_path, painted, geotiff, detect_tiles, site
):
    mask = np.full((1200, 1200), GRASS, np.uint8)
    mask[20:-20, 20:-20] = 0
    weeds = Survey.of([detect_tiles(geotiff(tmp_path / "a.tif", painted(mask))).placed]).weeds
    patches = weeds[weeds.patch]
    points = shapely.points(*site.xy(patches.longitude, patches.latitude))
    cover = shapely.union_all(shapely.buffer(points, patches.radius_m + 0.002))
    assert weeds.counted.sum() == 1
    assert cover.contains(shapely.box(0, -2.4, 2.4, 0) - shapely.box(0.04, -2.36, 2.36, -0.04))
    assert not cover.intersects(shapely.box(0.5, -1.9, 1.9, -0.5))


@pytest.mark.parametrize(
    ("pixels", "profile", "cause"),
    [
        (np.ones((40, 40, 1), np.uint8), {}, "greyscale"),
        (np.ones((40, 40, 3), np.float32), {}, "float32"),
        (np.ones((40, 40, 5), np.uint16), {}, "none of its 5 bands"),
        (np.zeros((40, 40, 4), np.uint8), {}, "holds no data"),
        (np.tile(np.arange(50, 90, dtype=np.uint8)[:, None, None], (1, 40, 3)), {}, "greyscale"),
        (np.ones((40, 40, 3), np.uint8), {"mm": 50}, "5 cm a pixel"),
        (
            np.ones((40, 40, 3), np.uint8),
            {"transform": Affine(2e-8, 0, 9, 0, -2e-8, 48)},
            "not fit",
        ),
        (
            np.ones((40, 40, 3), np.uint8),
            {"crs": 4326, "transform": Affine(1, 0, 5e5, 0, -1, 5e6)},
            "not fit",
        ),
    ],
)
def test_unusable_mosaics_are_refused(tmp_path, geotiff, detect_tiles, pixels, profile, cause):
    with pytest.raises(PhotoError, match=rf"a\.tif: .*{cause}"):
        detect_tiles(geotiff(tmp_path / "a.tif", pixels, **profile))
    assert [path.name for path in tmp_path.iterdir()] == ["a.tif"]


@pytest.mark.parametrize("profile", [{}, JPEG_BLOCKS])
def test_a_truncated_mosaic_is_refused(tmp_path, squares, painted, geotiff, detect_tiles, profile):
    path = geotiff(tmp_path / "a.tif", painted(squares), **profile)
    mosaic = Mosaic.open(path, 2.0)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 4 // 5])
    with pytest.raises(PhotoError, match="truncated"):
        detect_tiles(path)
    with pytest.raises(PhotoError, match="truncated"):
        mosaic.read(Window(0, 0, *mosaic.size))


def test_a_world_file_without_a_coordinate_system_is_refused(
    tmp_path, squares, painted, detect_tiles
):
    path = tmp_path / "a.tif"
    Image.fromarray(painted(squares)).save(path)
    assert not is_orthomosaic(path)
    path.with_suffix(".tfw").write_text("0.002\n0\n0\n-0.002\n500000\n5300000\n")
    assert is_orthomosaic(path)
    with pytest.raises(PhotoError, match="no coordinate system"):
        detect_tiles(path)


def test_a_file_that_only_refers_to_others_is_not_opened(tmp_path, squares, painted, geotiff):
    rasterio.shutil.copy(
        geotiff(tmp_path / "a.tif", painted(squares)), tmp_path / "b.tif", driver="VRT"
    )
    with pytest.raises(PhotoError, match="damaged"):
        Mosaic.open(tmp_path / "b.tif", 2)
