"""A trial by species, and plants that are injured but alive."""

import pytest

from weedscout import WeedscoutError
from weedscout.classes import BROADLEAF, CROP, GRASS, WEED
from weedscout.core.plants import Plants
from weedscout.reports import report
from weedscout.scouting import Findings, ScoutedImage

GOOSEFOOT, MILLET = "<i>Chenopodium</i>_green", "ECHCG"


def grown(count, code=BROADLEAF, species="", cm2=10, green=1.0):
    sizes = {"area_px": cm2, "area_cm2": cm2, "length_cm": cm2**0.5, "green_share": green}
    return Plants.of([code] * count, likely_species=species, species_code=code, **sizes)


def together(*parts):
    return Plants.concatenate(parts)


def by(rows, *keys):
    return {tuple(row[key] for key in keys): row for row in rows}


@pytest.fixture
def mixed(blocks):
    """The mix leaves a tenth of the goosefoot, and all the millet at half its size."""
    untreated = [
        together(grown(n, species=GOOSEFOOT), grown(m, GRASS, MILLET), grown(2))
        for n, m in ((20, 10), (40, 13), (60, 7))
    ]
    mix = [
        together(grown(n, species=GOOSEFOOT), grown(m, GRASS, MILLET, 5), grown(2), grown(8, WEED))
        for n, m in ((3, 9), (3, 12), (6, 9))
    ]
    return blocks({"Untreated": untreated, "Mix": mix}, adjuvant="oil")


def test_each_species_has_its_density_cover_and_control(trial, mixed):
    made = trial(mixed, control="Untreated")
    rows = by([row for row in made.species if row["treatment"] == "Mix"], "species", "class")
    figures = ("weeds", "per_m2", "cover", "control_percent", "control_cover_percent")
    assert {key: [row[each] for each in figures] for key, row in rows.items()} == {
        (GOOSEFOOT, "broadleaf"): [12, 4, 0.004, 90, 90],
        (MILLET, "grass"): [30, 10, 0.005, 0, 50],
        (None, "broadleaf"): [6, 2, 0.002, 0, 0],
        (None, "weed"): [24, 8, 0.008, None, None],
    }
    for row in rows.values():
        assert (row["all_weeds"], row["without_type"], row["without_species"]) == (72, 24, 30)
        assert row["adjuvant"] == "oil"
    plots = by(made.plot_species, "treatment", "block", "species")
    assert plots["Mix", "1", GOOSEFOOT]["control_percent"] == 85

    tests = by(made.anova, "measure", "species", "treatment")
    letters = [tests["species_per_m2", name, "Mix"]["letters"] for name in (GOOSEFOOT, MILLET)]
    assert letters == ["b", "a"]
    assert "&lt;i&gt;Chenopodium" in made.html and "by_species" in made.charts


def test_survivors_that_lose_their_name_are_pointed_out(trial, mixed):
    [notice] = (e for e in trial(mixed, control="Untreated").notices if e.kind == "no_species")
    assert (notice.values["count"], notice.values["weeds"]) == (36, 228)
    assert "42% of the weeds in the treated plots and 4% of those in the control" in str(notice)


def test_a_missing_plot_has_no_species_rather_than_none_of_each(trial, mixed):
    mixed[-1]["weeds"] = None
    rows = by(trial(mixed).plot_species, "treatment", "block", "species")
    assert rows["Mix", "3", MILLET]["weeds"] is None and rows["Mix", "3", MILLET]["per_m2"] is None


def test_a_bleached_weed_is_not_a_dead_one(trial, blocks):
    counts = {"Untreated": (20, 31, 40), "Bleacher": (21, 30, 40)}
    greens = {"Untreated": 1, "Bleacher": 0.125}
    plots = {name: [grown(n, green=greens[name]) for n in counts[name]] for name in counts}
    made = trial(blocks(plots), control="Untreated")
    row = made.treatments[1]
    assert (row["control_percent"], row["control_cover_percent"]) == (0, 0)
    assert row["control_green_percent"] == row["broadleaf_control_green_percent"] == 87.5
    assert row["weeds_green_cover"] == pytest.approx(row["weeds_cover"] / 8, abs=1e-6)
    tests = by(made.anova, "measure", "treatment")
    assert [tests[f"weeds_{each}", "Bleacher"]["letters"] for each in ("cover", "green_cover")] == [
        "a",
        "b",
    ]
    assert "discoloured in Bleacher (12% green)" in made.summary[-1]
    assert {"weeds_green_cover", "control_green_percent"} <= set(made.charts)


def test_the_crop_is_held_against_that_of_the_control(trial, blocks):
    crops = {
        "Untreated": [(8, 100, 1), (7, 204, 0.98), (8, 96, 1)],
        "Safe": [(7, 104, 0.99), (8, 196, 1), (8, 100, 0.98)],
        "Harsh": [(8, 60, 0.5), (8, 122, 0.52), (7, 58, 0.47)],
    }
    plots = {
        name: [together(grown(n, CROP, "", *rest), grown(5)) for n, *rest in each]
        for name, each in crops.items()
    }
    made = trial(blocks(plots), control="Untreated")
    figures = ("crop_size_cm2", "crop_size_percent", "crop_green_percent")
    assert [made.treatments[2][each] for each in figures] == pytest.approx([80, 60, 50], abs=0.01)
    assert made.summary[-2:] == [
        "Compared with Untreated, the crop is smaller in Harsh (by 40%).",
        "Compared with Untreated, the crop is less green in Harsh (by 50%).",
    ]


def test_a_crop_that_a_treatment_killed_is_not_called_unharmed(trial, blocks):
    stands = {"Untreated": (8, 7, 9), "Safe": (9, 8, 7), "Deadly": (0, 0, 0)}
    plots = {name: [together(grown(n, CROP), grown(5)) for n in stands[name]] for name in stands}
    summary = trial(blocks(plots), control="Untreated").summary
    assert summary[-1] == "Compared with Untreated, the crop is thinner in Deadly (by 100%)."


def test_green_cover_has_its_own_dose_response(trial):
    rows = [
        {"treatment": "A", "dose": dose, "block": block}
        | {
            "weeds": grown(
                30 + block,
                species=MILLET,
                green=(1 - 0.02 * (block == dose % 3)) / (1 + (dose / 40) ** 2),
            )
        }
        for dose in (0, 10, 20, 40, 80, 160)
        for block in range(3)
    ]
    curves = by(trial(rows, control="A").dose_response, "measure", "species")
    for key in (("weeds_green_cover", None), ("species_green_cover", MILLET)):
        assert (curves[key]["ed50"], curves[key]["ed90"]) == pytest.approx((40, 120), rel=0.02)
    assert curves["weeds_cover", None]["ed50"] is None


def test_results_without_colours_have_no_green_cover_even_where_clean(trial, blocks):
    made = trial(blocks({"Untreated": [5, 7, 9], "Mix": [0, 0, 0]}), control="Untreated")
    assert {row["weeds_green_cover"] for row in made.plots} == {None}
    assert not any("green" in row["measure"] for row in made.anova)


def test_the_design_can_leave_the_blocks_out(trial, blocks):
    rows = blocks({"Untreated": [10, 20, 90], "Mix": [5, 10, None]})
    for design, control in {"blocks": 50, "random": 81.25}.items():
        made = trial(rows, control="Untreated", design=design)
        assert made.treatments[1]["control_percent"] == control
    assert made.anova[0]["design"] == "completely randomised"
    with pytest.raises(WeedscoutError, match="needs a column block"):
        trial([{"treatment": name, "weeds": 3} for name in "AB"], design="blocks")


def test_a_field_report_opens_with_the_main_species():
    plants = together(grown(3, GRASS, MILLET, 4), grown(6, species="Fat hen", cm2=25), grown(1))
    image = ScoutedImage("a.jpg", area_m2=1, cover=plants.cover(1e4), plants=plants)
    made = report(Findings([image]), date="Spring <2026>")
    assert made.summary[0] == (
        "The main weed is Fat hen (60% of the weeds, typically 5.0 cm across). Next is ECHCG (30%, "
        "typically 2.0 cm across). The species is not known for 10% of the weeds."
    )
    assert "Spring &lt;2026&gt;" in made.html
    assert all(each in made.html for each in ("Fat hen", "Broadleaf, no species"))
