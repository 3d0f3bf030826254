from dataclasses import replace

import numpy as np
import pytest
import shapely
from hypothesis import example, given
from hypothesis import strategies as st

from weedscout import WeedscoutError
from weedscout.classes import BROADLEAF, GRASS, WEED
from weedscout.geo.prescription import SprayOptions, prescribe
from weedscout.geo.survey import Missed
from weedscout.notices import Notice

TARGETS = {"all": [GRASS, BROADLEAF, WEED], "grass": [GRASS, WEED], "broadleaf": [BROADLEAF, WEED]}
SQUARE = shapely.box(0, 0, 20, 20)
ROUNDING_M = 0.0005

spray_options = st.builds(
    SprayOptions,
    rate=st.just(200),
    cell=st.sampled_from([0.5, 1, 3, 24]),
    cell_length=st.sampled_from([None, 0.7, 5]),
    direction=st.sampled_from([0, 90, 45]) | st.floats(-360, 360),
    margin=st.sampled_from([0, 0.3, 2]),
    max_polygons=st.sampled_from([0, 4, 12, 1000]),
)


def sprayed(site, spray_map):
    zones = site.metres(spray_map.zones.polygons[spray_map.zones.sprayed])
    return shapely.union_all(shapely.buffer(zones, ROUNDING_M, join_style="mitre"))


@example(seed=138, options=SprayOptions(rate=200, cell=0.5), bounded=False)
@given(seed=st.integers(0, 10_000), options=spray_options, bounded=st.booleans())
def test_every_prescription_is_safe(random_field, seed, options, bounded):
    site, boundary, ground, weeds = random_field(seed)
    result = prescribe(
        site.survey(ground, weeds), options, site.degrees(boundary) if bounded else None
    )
    field = boundary if bounded else site.metres(result.field)
    unseen = (boundary if bounded else shapely.Polygon(ground.exterior)) - ground
    assert result.unsurveyed_ha * 10_000 == pytest.approx(unseen.area, abs=1)

    for name, spray_map in result.maps.items():
        points = shapely.points(weeds[np.isin(weeds[:, 2], TARGETS[name]), :2])
        needed = shapely.union_all(
            [
                *shapely.buffer(points, 0.03 + options.margin),
                unseen.buffer(-0.02).buffer(options.margin + 0.02),
            ]
        )
        missed = (needed & boundary if bounded else needed) - sprayed(site, spray_map)
        assert missed.area < 1e-5  # the last millimetre of a sharp corner

        polygons = spray_map.zones.polygons
        assert (shapely.get_type_id(polygons) == shapely.GeometryType.POLYGON).all()
        assert (
            shapely.is_valid(polygons).all() and not shapely.get_num_interior_rings(polygons).any()
        )
        assert len(polygons) <= (options.max_polygons or np.inf)
        # They stay in the field, cover all of it, and do not overlap.
        zones = site.metres(polygons)
        assert shapely.covers(field.buffer(ROUNDING_M), zones).all()
        assert shapely.union_all(zones).area == pytest.approx(field.area, abs=0.05)
        assert shapely.area(zones).sum() == pytest.approx(field.area, abs=0.05)
        assert spray_map.sprayed_ha * 10_000 == pytest.approx(
            shapely.area(zones[spray_map.zones.sprayed]).sum(), abs=0.05
        )


@given(seed=st.integers(0, 10_000), options=spray_options)
def test_no_cell_is_sprayed_without_a_reason(random_field, seed, options):
    site, _, _, weeds = random_field(seed)
    options = replace(options, max_polygons=0)
    result = prescribe(site.survey(shapely.box(-20, -20, 20, 20), weeds), options)
    reach = 0.04 + options.margin + np.hypot(*options.cell_size)
    for name, spray_map in result.maps.items():
        points = shapely.multipoints(weeds[np.isin(weeds[:, 2], TARGETS[name]), :2])
        assert (sprayed(site, spray_map) - points.buffer(reach * 1.01)).is_empty


def test_one_weed_gets_its_cell_and_the_figures_follow(site):
    survey = site.survey(SQUARE, [(5, 5, GRASS), (15, 5, BROADLEAF), (15, 15, WEED)])
    result = prescribe(survey, SprayOptions(rate=250, cell=2, margin=0.5), site.degrees(SQUARE))
    assert shapely.bounds(shapely.get_parts(sprayed(site, result.maps["grass"]))) == pytest.approx(
        np.array([(4, 4, 6, 6), (14, 14, 16, 16)]), abs=0.002
    )
    summary = result.summary()
    assert summary["weeds_per_m2"] == {"grass": 0.0025, "broadleaf": 0.0025, "weed": 0.0025}
    assert summary["unsurveyed_ha"] == 0
    figures = {"sprayed_ha": 0.0012, "litres": 0.3, "saving": 0.97, "weeds": 3}
    assert {name: summary["maps"]["all"][name] for name in figures} == figures


def test_cells_follow_the_boom(site):
    options = SprayOptions(rate=100, cell=6, cell_length=1, direction=30, margin=0)
    zone = sprayed(site, prescribe(site.survey(SQUARE, [(10.2, 10.2, GRASS)]), options).maps["all"])
    x, y = shapely.get_coordinates(zone).T
    along, across = x / 2 + y * np.sqrt(0.75), x * np.sqrt(0.75) - y / 2
    assert (np.ptp(across), np.ptp(along)) == pytest.approx((6, 1), abs=0.005)


def test_the_threshold_leaves_thin_cells_and_says_so(site):
    weeds = [(1, 1, GRASS), *[(5, 5, GRASS)] * 4, *[(9, 9, GRASS), (9, 9, BROADLEAF)] * 2]
    options = SprayOptions(rate=100, cell=2, margin=0, threshold=1)
    result = prescribe(site.survey(SQUARE, weeds), options, site.degrees(SQUARE))
    hit = {
        name: shapely.contains_xy(sprayed(site, each), [1, 5, 9], [1, 5, 9]).tolist()
        for name, each in result.maps.items()
    }
    assert hit == {
        "all": [False, True, True],
        "grass": [False, True, False],
        "broadleaf": [False] * 3,
    }
    assert "Because of the threshold, the grass map leaves 3 weeds unsprayed." in result.notes()


def test_the_threshold_allows_for_cut_cells_and_spares_no_patch_or_gap(site):
    field = shapely.box(0, 0, 20.5, 20)
    survey = site.survey(
        field - shapely.box(9, 9, 9.5, 9.5),
        [(20.2, 1, GRASS)] * 2 + [(5, 5, GRASS)],
        patch=[0, 0, 1],
    )
    options = SprayOptions(rate=100, cell=2, margin=0, threshold=0.9)
    zone = sprayed(site, prescribe(survey, options, site.degrees(field)).maps["all"])
    assert shapely.contains_xy(zone, [20.2, 5, 9.2], [1, 5, 9.2]).all()


def test_a_repeat_sighting_is_sprayed_but_not_counted(site):
    survey = site.survey(SQUARE, [(5, 5, GRASS), (7, 5, GRASS)], counted=[True, False])
    spray_map = prescribe(survey, SprayOptions(rate=100, margin=0)).maps["all"]
    assert spray_map.weeds == 1 and sprayed(site, spray_map).contains(shapely.Point(7, 5))


def test_zones_grow_no_more_than_the_limit_needs(site):
    rng = np.random.default_rng(0)
    weeds = np.column_stack([rng.uniform(0, 200, (900, 2)), np.full(900, GRASS)])
    survey = site.survey(shapely.box(0, 0, 200, 200), weeds)
    free, limited = (
        prescribe(survey, SprayOptions(rate=100, margin=0.5, max_polygons=limit))
        for limit in (0, 1000)
    )
    exact, grown = free.maps["all"], limited.maps["all"]
    assert len(exact.zones.polygons) > 1000 >= len(grown.zones.polygons) > 950
    assert sprayed(site, grown).buffer(0.001).covers(sprayed(site, exact))
    assert grown.grown_ha == pytest.approx(grown.sprayed_ha - exact.sprayed_ha, abs=1e-4)
    assert grown.saving > 0.8
    assert "zones_grown" in {each.kind for each in limited.notices()}


def test_unsurveyed_ground_and_weeds_outside_are_reported(site):
    survey = site.survey(SQUARE, [(2, 2, GRASS), (15, 15, GRASS)])
    result = prescribe(survey, SprayOptions(rate=100), site.degrees(shapely.box(10, 0, 30, 20)))
    assert "199.9 m² (50.0% of the field) was not surveyed" in result.notes()[0]
    assert result.summary()["weeds_outside_boundary"] == 1
    assert result.summary()["weeds_per_m2"]["grass"] == 0.005


@pytest.mark.parametrize(
    ("ground", "unsurveyed_m2"),
    [
        (shapely.box(20, 0, 40, 20), 400),
        (shapely.box(50, 0, 70, 20), 200),
        (shapely.Point(30, 25), 400),
        (None, 400),
        (shapely.Point(900, 0), 0),
    ],
)
def test_the_ground_of_a_missed_input_is_sprayed_without_a_boundary(site, ground, unsurveyed_m2):
    survey = site.survey(SQUARE | shapely.box(40, 0, 60, 20))
    missed = Missed("b.tif", (Notice("cut", "truncated"),), ground and site.degrees(ground))
    result = prescribe(replace(survey, missed=(missed,)), SprayOptions(rate=100, margin=0))
    assert result.unsurveyed_ha * 10_000 == pytest.approx(unsurveyed_m2, abs=1)
    assert unsurveyed_m2 - 1 <= result.maps["all"].sprayed_ha * 10_000 <= unsurveyed_m2 * 1.5
    notes = " ".join(result.notes())
    assert "b.tif (truncated)" in notes and ("in 2 parts" in notes) == (unsurveyed_m2 < 400)


def test_the_land_between_two_fields_is_not_guessed_to_be_field(site):
    survey = replace(site.survey(SQUARE | shapely.box(900, 0, 920, 20)), missed=(Missed("a", ()),))
    with pytest.raises(WeedscoutError, match=r"1\.8 ha between the others .* boundary"):
        prescribe(survey, SprayOptions(rate=100))


def test_boundaries_that_cannot_be_meant_are_refused(site):
    survey, options, square = site.survey(SQUARE), SprayOptions(rate=100), site.degrees(SQUARE)
    swapped = shapely.transform(square, lambda x, y: (y, x), interleaved=False)
    for boundary, cause in [
        (site.degrees(shapely.box(30, 0, 50, 20)), "misses the flight: it lies around latitude 48"),
        (swapped, "swapped"),
        (site.degrees(shapely.box(0, 0, 9000, 50)), "spans 9.0 km"),
    ]:
        with pytest.raises(WeedscoutError, match=cause):
            prescribe(survey, options, boundary)
    with pytest.raises(WeedscoutError, match="larger cell"):
        prescribe(survey, replace(options, cell=0.1), site.degrees(shapely.box(0, 0, 900, 900)))
    with pytest.raises(WeedscoutError, match="field itself takes 2 polygons"):
        prescribe(survey, replace(options, max_polygons=1), square - square.centroid.buffer(1e-5))


@pytest.mark.parametrize(
    "values", [{"rate": 0}, {"rate": np.nan}, {"cell": 0}, {"margin": -1}, {"threshold": np.inf}]
)
def test_options_out_of_range_are_refused(values):
    with pytest.raises(WeedscoutError, match=f"^{next(iter(values))}=? must"):
        SprayOptions(**{"rate": 100} | values)
