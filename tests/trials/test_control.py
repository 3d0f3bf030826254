"""Percent control, visits, and the other columns of a plot file."""

import pytest

from weedscout import WeedscoutError

UNTREATED = [10, 20, 40, 130]
BEFORE = {"Untreated": [10, 20, 30], "Mix": [40, 10, 20]}
AFTER = {"Untreated": [20, 20, 90], "Mix": [20, 2, 15]}
"""Without spraying, Mix would have had 80, 10 and 60 weeds: 37 of 150 are left."""


def controls(made, treatment="Mix"):
    return [row["control_percent"] for row in made.treatments if row["treatment"] == treatment]


@pytest.mark.parametrize(
    "counts",
    [
        {"Untreated": UNTREATED, "Mix": [5, 10, 20, 65]},
        {"Untreated": UNTREATED, "Mix": [5, 10, 20, None]},
        {"Untreated": UNTREATED, "Mix": [5, 10, 20]},
        {"Untreated": [10, 20, 40, None], "Mix": [5, 10, 20, 65]},
        {"Untreated": [0, 20, 40, 130], "Mix": [0, 10, 20, 65]},
    ],
)
def test_half_the_weeds_in_every_block_is_half_control(trial, blocks, counts):
    made = trial(blocks(counts), control="Untreated")
    mix = made.treatments[1]
    for column in ("control_percent", "control_cover_percent", "grass_control_percent"):
        assert (mix[column], mix[f"{column}_se"]) == (50, 0)
        assert {row[column] for row in made.plots} - {None} == {0, 50}


def test_a_block_with_few_weeds_weighs_little(trial, blocks):
    made = trial(blocks({"Untreated": [1, 99], "Mix": [3, 7]}), control="Untreated")
    # The residuals from a tenth of the control are 2.9 and -2.9.
    assert controls(made) == [90] and made.treatments[1]["control_percent_se"] == 5.8


def test_untreated_plots_outside_the_blocks_serve_them_all(trial, blocks):
    strip = [{"treatment": "Untreated", "block": "", "plot": n, "weeds": n} for n in (30, 50)]
    assert controls(trial(blocks({"Mix": [5, 15]}) + strip, control="Untreated")) == [75]


@pytest.mark.parametrize(
    ("before", "after", "options"),
    [
        ({"date": "2026-05-20"}, {"date": "2026-06-03"}, {"sprayed": "20.5.2026"}),
        ({"date": "2026-05-20"}, {"date": "2026-05-21"}, {"sprayed": "2026-05-20"}),
        ({"taken": "2026-05-18"}, {"taken": "2026-06-03"}, {"sprayed": "2026-05-20"}),
        ({"taken": "2026-05-20", "DAT": -1}, {"taken": "2026-06-03", "DAT": 13}, {}),
        ({"DAA": "(1)"}, {"DAA": "14 days"}, {}),
        ({"Days after treatment": 0}, {"Days after treatment": 14}, {}),
        ({"date": "1 May 2026", "Spray date": "2 May 2026"}, {"date": "9 May 2026"}, {}),
    ],
)
def test_a_count_before_spraying_corrects_those_after_it(trial, blocks, before, after, options):
    made = trial(blocks(BEFORE, **before) + blocks(AFTER, **after), control="Untreated", **options)
    assert controls(made) == [None, pytest.approx(100 * (1 - 37 / 150))]
    assert [row["control_percent"] for row in made.plots] == [None] * 6 + [0, 0, 0, 75, 80, 75]
    assert [row["before_spraying"] for row in made.treatments] == [True, True, False, False]
    assert made.treatments[3]["baseline_date"] == made.treatments[0]["date"]


def test_henderson_and_tiltons_formula_without_blocks(trial):
    rows = [
        {"plot": name, "treatment": name, "dat": day, "weeds": weeds}
        for day, counts in ((0, (50, 80)), (28, (100, 16)), (7, (50, 40)))
        for name, weeds in zip(("Untreated", "Mix"), counts, strict=True)
    ]
    assert controls(trial(rows, control="Untreated")) == [None, 50, 90]


def test_weeds_that_had_not_come_up_before_spraying_correct_nothing(trial, blocks):
    early = blocks({"Untreated": [0, 1, 0], "Mix": [2, 0, 0]}, dat=0)
    made = trial(early + blocks(AFTER, dat=21), control="Untreated")
    assert controls(made) == [None, pytest.approx(100 * (1 - 37 / 130))]
    assert "too few before spraying" in made.treatments[3]["note"]


def test_a_first_date_without_differences_raises_the_question(trial, blocks):
    first = blocks({"Untreated": [30, 41, 35], "Mix": [33, 37, 38]}, date="2026-05-20")
    last = blocks({"Untreated": [50, 61, 55], "Mix": [3, 7, 4]}, date="2026-06-03")
    made = trial(first + last, control="Untreated")
    assert [each.kind for each in made.notices] == ["maybe_before_spraying"]
    told = trial(first + last, control="Untreated", sprayed="2026-05-21")
    assert not told.notices and [row["days_after_treatment"] for row in told.plots[::6]] == [-1, 13]
    with pytest.raises(WeedscoutError, match="'soon' is no date"):
        trial(first, sprayed="soon")


def test_two_days_in_a_row_are_one_visit_but_daily_scoring_is_not(trial, blocks):
    rows = blocks({"Untreated": UNTREATED, "Mix": [5, 10, 20, 65]}, date="2026-05-31")
    for row in rows[3:]:
        row["date"] = "2026-06-01"
    made = trial(rows, control="Untreated")
    assert {row["date"] for row in made.plots} == {"2026-05-31"} and controls(made) == [50]
    daily = [row for day in (1, 2, 3) for row in blocks(AFTER, date=f"2026-06-0{day}")]
    assert len(controls(trial(daily, control="Untreated"))) == 3


def test_other_columns_are_carried_into_the_tables(trial, blocks, tmp_path):
    rows = blocks(
        {"Untreated": [9, 12, 10], "Mix": [4, 2, None]}, sprayed="yes", DAT=14, note="wet"
    )
    for number, row in enumerate(rows):
        row |= {"Rate (l/ha)": "0,5" if number > 2 else "0", "=Range": f"0{number}"}
    made = trial(rows, control="Untreated")
    carried = {"DAT": 14, "file_note": "wet", "Rate (l/ha)": 0.5}
    assert list(made.plots[5].items())[-4:] == [*carried.items(), ("=Range", "05")]
    for table in (made.treatments, made.anova):
        assert list(table[1].items())[-3:] == list(carried.items())
    assert made.to_pandas("treatments").control_percent.tolist() == [
        0,
        pytest.approx(100 * 15 / 21),
    ]


def test_no_treatment_is_called_best_if_none_gave_control(trial, blocks):
    made = trial(blocks({"Untreated": [9, 10, 11], "Mix": [12, 10, 14]}), control="Untreated")
    assert made.summary == ["No treatment gave any control, against 10 weeds per m² in Untreated."]
