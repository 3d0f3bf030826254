"""Tests, curves and agreement, against R 4.5.3 with emmeans 2.0.4 and drc 3.0.1."""

import csv
import re

import numpy as np
import pytest

from weedscout import WeedscoutError

SPRAYS = {
    "A": [10, 7, 20, 14, 14, 12, 10, 23, 17, 20, 14, 13],
    "B": [11, 17, 21, 11, 16, 14, 17, 17, 19, 21, 7, 13],
    "C": [0, 1, 7, 2, 3, 1, 2, 1, 3, 0, 1, 4],
    "D": [3, 5, 12, 6, 4, 3, 5, 5, 5, 5, 2, 4],
    "E": [3, 5, 3, 5, 3, 6, 1, 1, 3, 2, 6, 4],
    "F": [11, 9, 15, 22, 15, 16, 13, 10, 26, 26, 24, 13],
}
"""R's InsectSprays (Beall, 1942). Each two in a row are taken for a block."""
RYEGRASS = {
    0: [7.58, 8, 8.328571, 7.25, 7.375, 7.9625],
    0.94: [8.355556, 6.914286, 7.75],
    1.88: [6.871429, 6.45, 5.922222],
    3.75: [1.925, 2.885714, 4.233333],
    7.5: [1.1875, 0.857143, 1.057143],
    15: [0.6875, 0.525, 0.825],
    30: [0.25, 0.22, 0.44],
}
"""Root lengths by dose: drc's ryegrass (Inderjit, Streibig and Olofsdotter, 2002)."""
DOSES = (0, 12.5, 25, 50, 100, 200, 400)


def sprays(*, has_blocks=True, missing=()):
    rows = [
        {"treatment": name, "weeds": count}
        | ({"block": n // 2, "plot": f"{name}{n}"} if has_blocks else {})
        for name, counts in SPRAYS.items()
        for n, count in enumerate(counts)
    ]
    for index in missing:
        rows[index]["weeds"] = None
    return rows


def of(rows, measure="weeds_per_m2"):
    return [row for row in rows if row["measure"] == measure]


@pytest.mark.parametrize(
    ("design", "f", "df", "first", "third", "letters"),
    [
        (
            {},
            51.8709,
            61,
            (14.5, 12.28312, 17.11699),
            (2.083333, 1.344786, 3.227486),
            "a a c b bc a",
        ),
        (
            {"missing": (0, 1, 19, 39, 71)},
            *(47.8874, 56, (14.9986, 12.49072, 18.01002), (2.083333, 1.330526, 3.262077)),
            "a a c b bc a",
        ),
        (
            {"has_blocks": False},
            *(41.216, 66, (14.5, 12.04075, 17.46154), (2.083333, 1.275907, 3.401719)),
            "a a b b b a",
        ),
    ],
)
def test_counts_are_analysed_as_in_r(trial, design, f, df, first, third, letters):
    """glm(count ~ block + spray, quasipoisson), and emmeans of its regridded reference grid."""
    rows = of(trial(sprays(**design)).anova)
    assert (rows[0]["f"], rows[0]["residual_df"]) == (pytest.approx(f, rel=1e-4), df)
    for row, expected in ((rows[0], first), (rows[2], third)):
        assert (row["mean"], row["low"], row["high"]) == pytest.approx(expected, rel=1e-5)
    assert [row["letters"] for row in rows] == letters.split()
    assert ("blocks" in rows[0]["design"]) == design.get("has_blocks", True)


def test_cover_is_analysed_as_in_r(trial):
    """The same with quasibinomial, for count / 30."""
    made = trial([row | {"cover": row["weeds"] / 30} for row in sprays()])
    rows = of(made.anova, "weeds_cover")
    assert (rows[0]["f"], rows[0]["dispersion"]) == pytest.approx((45.3812, 0.066374), rel=1e-4)
    ends = [rows[2][name] for name in ("mean", "low", "high")]
    assert ends == pytest.approx((0.0694444, 0.0400076, 0.1178806), abs=1e-6)
    assert [row["letters"] for row in rows] == list("aabbba")
    # So much cover is a mat, in which weeds cannot be counted.
    assert {(row["p"], row["letters"]) for row in of(made.anova)} == {(None, None)}


def test_a_treatment_that_leaves_no_weeds_differs_from_the_untreated(trial, blocks):
    counts = {"Untreated": [31, 60, 22, 45], "Half": [20, 14, 15, 9], "Near": [0, 1, 0, 0]}
    made = trial(blocks(counts | {"Full": [0, 0, 0, 0]}), control="Untreated")
    for measure in ("weeds_per_m2", "weeds_cover"):
        assert [row["letters"] for row in of(made.anova, measure)] == list("abcc")
    full = of(made.anova)[3]
    assert (full["mean"], full["low"], full["residual_df"]) == (0, 0, 6) and 1 < full["high"] < 5
    assert made.summary == [
        "Full gave the most control: 100% by count, against 40 weeds per m² in Untreated.",
        "It does not clearly differ from Near.",
    ]


def test_a_missing_plot_does_not_flatter_its_treatment(trial, blocks):
    made = trial(blocks({"Untreated": [10, 20, 40, 130], "Mix": [5, 10, 20, None]}))
    assert [row["mean"] for row in of(made.anova)] == pytest.approx([50, 25])


def test_too_few_replicates_give_a_plain_message(trial, blocks):
    made = trial(blocks({"Untreated": [30], "Half": [12], "Full": [3]}))
    assert {(row["p"], row["note"]) for row in made.anova} == {
        (None, "there are too few replicates")
    }
    assert [each.kind for each in made.notices] == ["no_test"]


def dosed(name="Glyphosate", doses=DOSES, ed50=50, floor=0, levels=(200, 300, 500), cell="{:g}"):
    """Counts on a curve with a slope of 2, so that ED90 is three times ED50."""
    return [
        {
            "treatment": name.format(dose=dose, number=number),
            "block": block,
            "dose": cell.format(dose),
            "weeds": round(level * (floor + (1 - floor) / (1 + (dose / ed50) ** 2))),
        }
        for number, dose in enumerate(doses)
        for block, level in enumerate(levels)
    ]


def test_ryegrass_gives_the_curve_of_r(trial):
    """Estimates by drm(fct = LL.4(), type = "Poisson"), and intervals by nls, reweighted."""
    rows = [
        {"treatment": "Acid", "dose": dose, "weeds": 1, "cover": length / 100}
        for dose, lengths in RYEGRASS.items()
        for length in lengths
    ]
    [curve] = of(trial(rows).dose_response, "weeds_cover")
    expected = {"upper": 0.078635, "lower": 0.004068, "slope": 2.6345}
    expected |= {"ed50": 3.04524, "ed50_low": 2.62329, "ed50_high": 3.53594}
    expected |= {"ed90": 7.01179, "ed90_low": 5.63411, "ed90_high": 8.72644}
    assert {name: curve[name] for name in expected} == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize(
    "rows",
    [
        dosed(),
        dosed(floor=0.06),
        dosed("2,4-D {dose:g} g/ha", cell="{:g} g/ha"),
        dosed("T{number}"),
        dosed("{dose:g}"),
        [row | {"treatment": "ABCDEFG"[n // 3]} for n, row in enumerate(dosed())],
        dosed(doses=DOSES[1:]) + [row | {"dose": ""} for row in dosed("Check", [0])],
    ],
)
def test_a_known_curve_is_found_whatever_its_blocks_floor_and_names(trial, rows):
    made = trial(rows, control=next(row["treatment"] for row in rows if row["dose"][:1] in "0"))
    [curve] = of(made.dose_response)
    assert (curve["ed50"], curve["ed90"]) == pytest.approx((50, 150), rel=0.01)
    assert len(made.treatments) == 7 and not made.notices
    [row] = [row for row in made.treatments if str(row["dose"]).startswith("50")]
    assert row["control_percent"] == (47 if curve["lower"] > 10 else 50)


def test_each_product_has_its_own_curve(trial):
    rows = dosed("Untreated", [0]) + dosed("A {dose:g}", DOSES[1:]) + dosed("B", DOSES[1:], 100)
    curves = of(trial(rows + dosed("A {dose:g} g/ha + oil", DOSES[1:], 25)).dose_response)
    assert {row["product"]: round(row["ed50"]) for row in curves} == {
        "A": 50,
        "B": 100,
        "A + oil": 25,
    }


@pytest.mark.parametrize(
    ("rows", "ed50", "note"),
    [
        (dosed(doses=DOSES[:5]), 50, "no ED90: it lies above the highest dose, 100"),
        (dosed(ed50=6), None, "no ED50: it lies below the lowest dose, 12.5"),
        (dosed(floor=0.4), 50, "no ED90: control levels off at 60%"),
        (dosed(ed50=1e9), None, "no curve: the plants do not clearly fall with the dose"),
        (dosed(doses=DOSES[1:]), None, "no curve: it takes a dose 0"),
        (dosed(doses=(0, 1, 2, 5000, 9000)), None, "too few doses give partial control"),
    ],
)
def test_no_dose_is_given_that_the_plots_do_not_show(trial, rows, ed50, note):
    [curve] = of(trial(rows).dose_response)
    assert curve["ed50"] == (ed50 and pytest.approx(ed50, rel=0.02)) and note in curve["note"]


@pytest.mark.parametrize(
    ("doses", "kind"),
    [
        (
            {"None": "0", "Atrazine": "1000", "Dicamba": "280", "Mesotrione": "100"},
            "no_dose_series",
        ),
        ({"A0": "0", "A1": "250", "A2": "500", "A3": "1,000"}, "dose_ambiguous"),
        ({"A1": "1", "A2": "2", "A3": "4", "A4": "4"}, "dose_twice"),
        ({"A0": "0", "A1": "250 g", "A2": "500 g", "A3": "1 kg"}, "dose_units"),
    ],
)
def test_doses_that_are_in_doubt_give_no_curve(trial, blocks, doses, kind):
    rows = blocks(dict(zip(doses, ([50, 40], [30, 33], [9, 14], [2, 1]), strict=True)))
    made = trial([row | {"dose": doses[row["treatment"]]} for row in rows])
    assert not made.dose_response and [each.kind for each in made.notices] == [kind]


@pytest.mark.parametrize(
    "saved",
    [
        "Photo;Weeds\n0;12\n1.JPG;21\n2;33\n3;2\n4;1\n5;\n9;4\n;69\n",
        "plot,block,count\n"
        + "Untreated,1,12\nuntreated,2,21\nUntreated,3,33\nMix,1,2\nMix,2,1\nX,1,4\n",
    ],
)
def test_counts_by_eye_show_the_bias_of_each_treatment(trial, blocks, tmp_path, saved):
    (counts := tmp_path / "eye.csv").write_text(saved)
    made = trial(blocks({"Untreated": [10, 20, 30], "Mix": [4, 5, 3]}), counts=counts)
    every, untreated, mix = made.agreement
    assert (every["quadrats"], every["by_eye"], every["counted"], every["bias"]) == (5, 69, 69, 0)
    # R: t.test(c(-2, -1, -3)), and 2 * cov / (var + var + bias^2) with divisors of 5.
    ends = [untreated[f"bias{end}"] for end in ("", "_low", "_high")]
    assert ends == pytest.approx([-2, -4.484138, 0.484138])
    assert every["concordance"] == pytest.approx(1 - 34 / (726.8 + 488.8))
    assert (mix["treatment"], mix["bias_percent"]) == ("Mix", 200)
    assert [each.kind for each in made.notices] == ["counts_unmatched"]


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        ("image,weeds\n0,many\n", "line 2: 'many' is no count"),
        ("image,weeds\n0,3\n0.jpg,4\n", "line 3: 0.jpg was already counted in line 2"),
        ("image,score\n0,3\n", "needs a column weeds.*its columns are image, score"),
        ("plot,weeds\nMix,3\n", "plot Mix needs its block"),
        ("image,weeds\nother,3\n", "none of its counts is of a photo"),
    ],
)
def test_counts_that_are_in_doubt_are_refused(trial, blocks, tmp_path, saved, message):
    (tmp_path / "eye.csv").write_text(saved)
    with pytest.raises(WeedscoutError, match=message):
        trial(blocks({"Mix": [4, 5]}), counts=tmp_path / "eye.csv")


def test_a_trial_writes_its_tables_its_figures_and_its_methods(trial, tmp_path):
    (tmp_path / "eye.csv").write_text("image,weeds\n0,190\n1,310\n20,9\n")
    made = trial(dosed("$x$"), control="$x$", counts=tmp_path / "eye.csv")
    made.write(tmp_path / "out")
    for name, rows in made.tables.items():
        lines = (tmp_path / f"out/{name}.csv").read_text("utf-8-sig").splitlines()
        assert [list(each) for each in csv.DictReader(lines)] == [list(row) for row in rows]
    written = ["plots", "treatments", "species", "anova", "dose_response", "agreement"]
    assert list(made.tables) == written
    assert made.html.count("data:image/svg+xml") == len(made.charts) == 8
    for name in made.charts:
        assert b"<svg" in (tmp_path / f"out/figures/{name}.svg").read_bytes()
        pdf = (tmp_path / f"out/figures/{name}.pdf").read_bytes()
        assert pdf.startswith(b"%PDF") and b"/Type3" not in pdf
    assert re.search(
        r"21 plots on 1 date with weedscout \S+ \(model painted; crop none\)", made.html
    )
    assert "The weeds in $x$ 0" in made.html and made.figures["Weeds per m²"] == "333"
    assert np.isnan(made.to_pandas("treatments").control_percent_se[0])
