"""From a map to a job: products, names, the buffer, the direction and untyped weeds."""

import json

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

from weedscout import WeedscoutError
from weedscout.classes import BROADLEAF, GRASS, WEED
from weedscout.geo.isoxml import task_grids
from weedscout.geo.trade import trades
from weedscout.spraying import prescribe
from weedscout.spraying.product_file import read_products

HECTARE = shapely.box(0, 0, 100, 100)
COARSE = {"cell": 10, "margin": 0}
PRODUCTS = """Product;Weeds;Dose;Price
Grass <killer>;grasses;1,5 l/ha;20 €
Oil;Grass;500 mL/ha;
Granule;broad-leaved;7,5 g/ha;800 €/kg
"""


@pytest.fixture(scope="module")
def survey(site):
    """Grass in 30 cells of 100 m², and broadleaf in 10."""
    weeds = [(x, y, GRASS) for x in range(5, 100, 10) for y in (5, 15, 25)]
    return site.survey(HECTARE, weeds + [(x, 95, BROADLEAF) for x in range(5, 100, 10)])


@pytest.fixture
def drawn(tmp_path, site):
    """A GeoJSON file of shapes in metres, by their names."""

    def write(**shapes):
        features = [
            {"properties": {"name": name}, "geometry": site.degrees(shape).__geo_interface__}
            for name, shape in shapes.items()
        ]
        (path := tmp_path / f"{next(iter(shapes))}.geojson").write_text(
            json.dumps({"features": features})
        )
        return path

    return write


@pytest.fixture
def products(tmp_path):
    def write(text=PRODUCTS):
        (path := tmp_path / "products.csv").write_text(text, "utf-8")
        return path

    return write


def test_the_plan_gives_amounts_fills_and_costs(survey, drawn, products, tmp_path):
    options = {"product": products(), "tank": 25, "terminal": "john-deere", "grower": "Ann & Co"}
    plan = prescribe(survey, boundary=drawn(north=HECTARE), **options, **COARSE)
    summary = plan.write(tmp_path / "maps")
    figures = [
        (each["amount"], each["unit"], each["cost"], each["blanket_cost"])
        for each in summary["plans"]["shapefile"]["products"]
    ]
    assert figures == [
        (pytest.approx(0.45, rel=1e-3), "L", 9, 30),
        (pytest.approx(150, rel=1e-3), "mL", None, None),
        (pytest.approx(0.75, rel=1e-3), "g", 0.6, 6),
    ]
    assert summary["plans"]["shapefile"]["tank_fills"] == {"all": 4, "grass": 3, "broadleaf": 1}
    bought, filled = plan.mix_tables()
    assert bought.rows[-1] == ["All with a price", "", "", "", "", "9.60 €", "36.00 €"]
    assert filled.rows[:2] == [
        ["Grass", "Spray", "3", "25.0 L", "10.0 L"],
        ["", "Grass <killer>", "", "188 mL", "75.0 mL"],
    ]
    words = set(etree.HTML((tmp_path / "maps/report.html").read_bytes()).itertext())
    assert {"Grass <killer>", "9.60 €", "Ann & Co"} <= words


@pytest.mark.parametrize(
    ("text", "litres_a_ha", "price_a_litre"),
    [
        ("product,weeds,dose,unit,price\na,all,2,L/ha,10", 2, 10),
        ("Product\tTarget\tRate (ml per ha)\tPrice (EUR/l)\na\tAll weeds\t750\t10", 0.75, 10),
        ("product,for,dose,price\na,grass and broadleaf,32 fl. oz/A,$37.854/gal", 2.3385, 10),
    ],
)
def test_products_are_read_as_people_write_them(products, text, litres_a_ha, price_a_litre):
    (product,), _ = read_products(products(text))
    assert (product.map, product.metric_per_ha) == ("all", pytest.approx(litres_a_ha, rel=1e-4))
    assert product.price / product.measure.size == pytest.approx(price_a_litre, rel=1e-4)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("a;all;2;", "line 2: .* needs a unit"),
        ("a;all;1,200 g/ha;", "could be 1200 or 1.2"),
        ("a;all;1-2 l/ha;", "must be one number"),
        ("a;all;-2 l/ha;", "must be one number"),
        ("a;all;30 g/ha;85", "as in '85/kg'"),
        ("a;all;2 l/ha;85/kg", "does not fit"),
        ("a;thistle;2 l/ha;", "all, grass, broadleaf or species, but no weed .* is 'thistle'"),
        ("a;all;;", "needs a product, its weeds and its dose"),
        ("a;all;2 l/ha;\na;all;1 l/ha;", "line 3: a is listed twice"),
        ("a;all;2 l/ha;$3\nb;all;1 l/ha;4€", r"in \$ and €"),
        ("a;all;750 l/ha;", "more than the 200 L/ha"),
        ("", "no product"),
    ],
)
def test_a_dose_is_never_guessed(survey, products, row, cause):
    with pytest.raises(WeedscoutError, match=cause):
        prescribe(survey, product=products(f"product;weeds;dose;price\n{row}"))


def test_the_report_opens_with_the_job_in_the_user_s_units(survey, drawn, products, tmp_path):
    table = products("product;weeds;dose;price\nA;grass;1 qt/ac;$40/gal\nA;all;1 qt/ac;$40/gal")
    options = {"units": "gal/ac", "rate": 20, "threshold": 0.001, "adviser": "Bo <b>", **COARSE}
    plan = prescribe(survey, boundary=drawn(north=HECTARE), product=table, **options)
    plan.write(tmp_path / "maps")
    page = (tmp_path / "maps" / "report.html").read_text("utf-8")
    for words in (
        "Bo &lt;b&gt;",
        "The grass map sprays 0.74 ac, which is 30% of the field. It takes 14.8 gal of spray",
        "The products cost 17.30 $, against 49.42 $ for a blanket spray.",
        "A is sprayed by the grass map and the map for all weeds. Ground that lies on both",
        "0.000093 weeds per ft² (0.001 per m²)",
        "33 ft (10 m) by 33 ft (10 m)",
    ):
        assert words in page


def test_untyped_weeds_can_be_kept_off_a_type_s_map(site):
    weeds = [(5, 5, GRASS), (6, 6, WEED), (55, 55, WEED), (95, 95, BROADLEAF)]
    for thresholds in ({}, {"grass_threshold": 0}):
        options = {"boundary": site.degrees(HECTARE), **COARSE, **thresholds}
        plan = prescribe(site.survey(HECTARE, weeds), typed_only=True, **options)
        assert [each.cells.sum() for each in plan.maps.values()] == [3, 1, 1]
        assert [each.weeds for each in plan.maps.values()] == [4, 1, 1]
        (risk,) = (each for each in plan.notices() if each.kind == "untyped_left")
        assert risk.values == {"count": 2, "weeds": 4, "grass": 1, "broadleaf": 2}


def test_with_thresholds_by_type_each_type_has_its_table(site, tmp_path):
    rng = np.random.default_rng(0)
    weeds = np.column_stack([rng.random((600, 2)) ** 2 * 30, [GRASS, BROADLEAF] * 300])
    field, own = shapely.box(0, 0, 30, 30), {"grass": 0.5, "broadleaf": 2}
    thresholds = {f"{name}_threshold": each for name, each in own.items()}
    plan = prescribe(
        site.survey(field, weeds), None, site.degrees(field), margin=0.25, **thresholds
    )
    for name, threshold in own.items():
        table = [each for each in trades(plan, name) if each.margin == 0.25]
        (chosen,) = (each for each in table if each.is_chosen)
        assert chosen.threshold.amount == threshold and len({each.litres for each in table}) == 5
        assert chosen.litres == pytest.approx(plan.maps[name].litres, rel=1e-3)
    plan.write(tmp_path)
    assert (tmp_path / "report.html").read_text("utf-8").count('class="best"') == 2


def sprayed_shapes(plan, site):
    """The polygons and the ISOXML cells of the map for all weeds, in metres."""
    zones, grids = plan.maps["all"].zones, task_grids(plan)
    row, column = np.nonzero(grids.sprayed["all"])
    cells = shapely.box(*grids.grid.corners(column, row), *grids.grid.corners(column + 1, row + 1))
    cells = shapely.transform(cells, grids.grid.plane.to_degrees, interleaved=False)
    return site.metres(np.append(zones.polygons[zones.sprayed], cells))


@settings(max_examples=10)
@given(
    seed=st.integers(0, 10_000),
    direction=st.sampled_from([0, 33.3]),
    limit=st.sampled_from([0, 12]),
    from_water=st.booleans(),
)
def test_nothing_sprays_into_the_buffer(random_field, seed, direction, limit, from_water):
    site, boundary, ground, weeds = random_field(seed, size=20)
    ditch = shapely.LineString([(-30, 1), (0, -2), (3, 30)])
    options = {"direction": direction, "max_polygons": limit, "cell": 3, "margin": 1}
    options["watercourse"] = site.degrees(ditch) if from_water else None
    plan = prescribe(site.survey(ground, weeds), None, site.degrees(boundary), buffer=1, **options)
    edge, zones = ditch if from_water else boundary.boundary, plan.maps["all"].zones
    shapely.prepare(edge)
    assert not shapely.dwithin(edge, sprayed_shapes(plan, site), 1).any()

    polygons = site.metres(zones.polygons)
    assert shapely.area(polygons).sum() == pytest.approx(boundary.area, abs=0.02)
    assert shapely.is_valid(zones.polygons).all() and len(polygons) <= (limit or np.inf)
    points = shapely.points(weeds[:, :2])
    inside, away = shapely.contains(boundary, points), shapely.distance(edge, points)
    zone = shapely.union_all(polygons[zones.sprayed]).buffer(0.002)
    assert shapely.contains(zone, points[inside & (away > 1.02)]).all()
    assert (inside & (away < 1)).sum() <= plan.weeds_in_buffer <= (inside & (away < 1.02)).sum()
    assert plan.weeds_outside == (~inside).sum()


def test_a_line_in_the_boundary_file_is_a_ditch_unless_it_is_for_guidance(survey, drawn, site):
    ditch, ab = shapely.LineString([(50, -5), (50, 105)]), shapely.LineString([(0, 15), (99, 15)])
    boundary = drawn(field=HECTARE, AB1=ab, **{"ab12-3ab4": ditch})
    plan = prescribe(survey, None, boundary, buffer=4, direction="guidance", **COARSE)
    assert plan.options.direction == pytest.approx(90, abs=0.01)
    assert plan.maps["all"].field_ha == pytest.approx(92 * 84 / 10_000, rel=0.002)
    assert "or of the lines ab12-3ab4" in plan.notes()[0]
    ring = drawn(moat=shapely.LineString(HECTARE.exterior))
    plan = prescribe(survey, None, boundary, buffer=4, watercourse=ring, **COARSE)
    assert plan.buffer_ha == pytest.approx(1 - 0.92**2, rel=0.01)


@pytest.mark.parametrize("bearing", [0, 17.5, 90, 163])
def test_the_direction_follows_the_longest_edge_of_a_driven_boundary(survey, site, bearing):
    field = shapely.Polygon([(0, 0), (0, 200), (90, 170), (120, 60), (100, 0)])
    corners = shapely.get_coordinates(field.segmentize(2))[:-1]
    corners += np.random.default_rng(0).normal(0, 0.1, corners.shape)
    driven = shapely.Polygon(np.roll(corners, -50, axis=0))
    turned = site.degrees(shapely.affinity.rotate(driven, -bearing, (50, 50)))
    found = prescribe(survey, None, turned, direction="Edge", **COARSE).options.direction
    assert abs((found - bearing + 90) % 180 - 90) < 0.3


@pytest.mark.parametrize(
    "guidance",
    [
        '<LSG A="5">{a}{b}</LSG>',
        '<GGP><GPN C="1"><LSG A="5">{a}{b}</LSG></GPN><GPN><LSG A="5">{a}{c}{b}</LSG></GPN></GGP>',
        '<GGP><GPN C="2" G="36.87"><LSG A="5">{a}</LSG></GPN></GGP>',
    ],
    ids=["version 3", "AB and a curve", "A+"],
)
def test_task_data_gives_the_direction_the_grower_and_the_farm(survey, site, tmp_path, guidance):
    def points(*places):
        degrees = zip(*site.lonlat(*np.transpose(places)), strict=True)
        return "".join(f'<PNT C="{north}" D="{east}"/>' for east, north in degrees)

    lines = guidance.format(a=points((0, 0)), b=points((30, 40)), c=points((30, 0)))
    (tmp_path / "TASKDATA.XML").write_text(
        '<ISO11783_TaskData><CTR A="CTR1" B="Ann"/><FRM A="FRM1" B="Hill" I="CTR1"/>'
        f'<PFD C="a" F="FRM1"><PLN A="1"><LSG A="1">{points(*HECTARE.exterior.coords)}</LSG></PLN>'
        f"{lines}</PFD></ISO11783_TaskData>"
    )
    plan = prescribe(survey, None, tmp_path, direction="guidance", farm="Dale", **COARSE)
    assert plan.options.direction == pytest.approx(36.87, abs=0.02)
    assert (plan.order.grower, plan.order.farm) == ("Ann", "Dale")


def test_what_cannot_be_followed_or_kept_from_is_refused(survey, drawn, site):
    up, across = shapely.LineString([(5, 0), (5, 90)]), shapely.LineString([(0, 5), (90, 5)])
    one_line, far = drawn(a=HECTARE, line=up), site.degrees(shapely.box(5000, 0, 5010, 10))
    assert prescribe(survey, None, one_line, direction="guidance", **COARSE).options.direction == 0
    for boundary, options, kind in [
        (None, {"direction": "edge"}, "needs_boundary"),
        (None, {"buffer": 3}, "needs_boundary"),
        (one_line, {"direction": "north"}, "bad_direction"),
        (one_line, {"direction": "guidance", "buffer": 3}, "no_guidance"),
        (drawn(b=HECTARE, Ditch=up), {"direction": "guidance"}, "no_guidance"),
        (drawn(c=HECTARE, AB_1=up, AB_2=across), {"direction": "guidance"}, "several_guidance"),
        (one_line, {"buffer": 60}, "all_buffer"),
        (one_line, {"watercourse": one_line}, "needs_buffer"),
        (one_line, {"watercourse": far, "buffer": 3}, "no_watercourse"),
    ]:
        with pytest.raises(WeedscoutError) as refused:
            prescribe(survey, None, boundary, **options)
        assert refused.value.notice.kind == kind


def test_products_may_be_given_as_rows(survey):
    rows = [{"Product": "A", "weeds": "grass", "dose": 2, "unit": "L/ha", "price": None}]
    plan = prescribe(survey, product=rows, terminal="john-deere", **COARSE)
    assert plan.mix_tables()[0].rows[0][:4] == ["A", "Grass", "2 L/ha", "600 mL"]
    with pytest.raises(WeedscoutError, match=r"^A: the dose '2' needs a unit"):
        prescribe(survey, product=[rows[0] | {"unit": None}])


@settings(max_examples=12)
@given(
    seed=st.integers(0, 10_000),
    direction=st.sampled_from([0, 33.3]),
    limit=st.sampled_from([0, 25]),
    buffer=st.sampled_from([None, 0, 0.5]),
)
def test_drawn_zones_are_kept_in_every_format(random_field, seed, direction, limit, buffer):
    """A buffer of None stands for no boundary."""
    site, boundary, ground, weeds = random_field(seed, size=20)
    middle, rng = ground.representative_point(), np.random.default_rng(seed)
    always = middle.buffer(4, quad_segs=2)
    strip = shapely.LineString(np.add(middle.coords, [(0, 0), rng.normal(0, 15, 2)]))
    never = strip.buffer(0.7, quad_segs=1)
    options = {"direction": direction, "max_polygons": limit, "cell": 3, "margin": 1}
    options |= {} if buffer is None else {"boundary": site.degrees(boundary), "buffer": buffer}
    drawn = {"always_spray": site.degrees(always), "never_spray": site.degrees(never)}
    plan = prescribe(site.survey(ground, weeds), **drawn, **options)
    assert not shapely.intersects(never, sprayed_shapes(plan, site)).any()

    allowed = site.metres(plan.field)
    for each in plan.maps.values():
        polygons = site.metres(each.zones.polygons)
        assert shapely.is_valid(each.zones.polygons).all() and len(polygons) <= (limit or np.inf)
        sprayed = shapely.union_all(polygons[each.zones.sprayed]).buffer(0.005)
        assert sprayed.contains(always & allowed)
        assert (sprayed & never).area < 0.01 * never.length
        if buffer is not None:
            assert shapely.area(polygons).sum() == pytest.approx(boundary.area, abs=0.02)
    points = shapely.points(weeds[:, :2])
    inside = shapely.contains(boundary, points) | (buffer is None)
    spared = plan.weeds_never_sprayed + plan.weeds_in_buffer
    assert spared >= (inside & shapely.contains(never, points)).sum()
    assert plan.weeds_outside == (~inside).sum()


def test_drawn_zones_reach_the_files_and_the_report(site, drawn, tmp_path):
    survey = site.survey(HECTARE, [(15, 15, GRASS), (85, 85, GRASS)])
    always = drawn(headland=shapely.box(90, 0, 110, 10), neighbour=shapely.box(200, 0, 210, 10))
    never = drawn(pond=shapely.box(10, 10, 20, 20))
    plan = prescribe(survey, always_spray=always, never_spray=never, **COARSE)
    summary = plan.write(tmp_path / "maps")
    figures = [summary[f"{name}_spray_ha"] for name in ("always", "never")]
    assert figures == pytest.approx([0.02, 0.01], rel=0.01)
    assert (summary["weeds_never_sprayed"], summary["weeds"]["grass"]) == (1, 1)
    assert plan.maps["broadleaf"].sprayed_ha == pytest.approx(0.02, rel=0.01)
    page = (tmp_path / "maps/report.html").read_text("utf-8")
    assert "and 1 weed, which" in page and "Another 100.0 m² of them lies outside" in page

    again = {f"{x}_spray": tmp_path / f"maps/drawn/{x}-spray.geojson" for x in ("always", "never")}
    assert prescribe(survey, **again, **COARSE).summary() == plan.summary()


@pytest.mark.parametrize(
    ("shape", "kind"),
    [
        (shapely.LineString([(0, 0), (50, 50)]), "open_zone"),
        (shapely.box(4000, 0, 4010, 10), "no_zone"),
        (HECTARE.buffer(1), "all_never"),
    ],
)
def test_a_zone_that_cannot_be_meant_is_refused(survey, drawn, shape, kind):
    with pytest.raises(WeedscoutError) as refusal:
        prescribe(survey, never_spray=drawn(zone=shape))
    assert refusal.value.notice.kind == kind
