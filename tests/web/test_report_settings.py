"""The heading of a project's report, and what else `weedscout report` takes."""

import pytest

from weedscout.project import plot_list

HEADING = {"grower": "Ann <i>", "adviser": "Bo", "date": "2026-05-21", "comments": "Wet corner"}
PLOTS = "image,plot,treatment,block\nplot-1,1,None,1\nplot-2,2,A,1\nplot-3,3,A,2\n"


def store(client, **settings):
    return client.patch("/api/project", json={"reporting": settings})


def put_counts(client, text):
    return client.put("/api/counts", params={"name": "mine.csv"}, content=text)


def test_the_command_writes_the_report_that_the_page_has(run, client, project, tmp_path):
    project.photos.adjust([1, 2, 3], photo_width=1)
    assert store(client, **HEADING, threshold=30, sown=100_000).is_success
    assert put_counts(client, "image;weeds\nplot-1;20\nplot-2;21\n").is_success
    figures = client.get("/api/report").json()
    assert figures["checks"] == ["Weeds: 41 by eye and 38 in the photos, in 2 quadrats."]
    assert "100,000" in " ".join(figures["summary"])
    page = client.get("/api/report.html").text
    assert all(each in page for each in ("Ann &lt;i&gt;", "2026-05-21", "Wet corner"))

    assert run("report", project.folder, "-o", tmp_path / "a", "--adviser", "Cy").status == 0
    assert (tmp_path / "a/report.html").read_text("utf-8") == page.replace(">Bo<", ">Cy<")


def test_settings_wait_for_the_kind_of_report_that_they_fit(client, project, tmp_path):
    store(client, threshold="1%", sown=100_000, sprayed="2026-05-01", design="random")
    assert client.get("/api/report").json()["treatments"] == []
    (tmp_path / "plots.csv").write_text(PLOTS)
    plot_list.set_plots(project, tmp_path / "plots.csv")
    assert len(client.get("/api/report").json()["treatments"]) == 3

    assert "“Sown” must lie between" in store(client, sown=85).json()["detail"]
    store(client, units="gal/ac")
    assert client.get("/api/project").json()["reporting"]["sown"] == pytest.approx(40_470)


def test_counts_that_fit_no_photo_leave_the_earlier_ones(client, project):
    put_counts(client, "image,weeds\nplot-1,20\n")
    refusal = put_counts(client, "image,weeds\nother,20\n").json()["detail"]
    assert refusal.startswith("mine.csv: none of its counts")
    assert "20 by eye" in client.get("/api/report").json()["checks"][0]
    project.photos.remove(1)
    assert client.get("/api/report").json()["detail"] == refusal
    client.delete("/api/counts")
    assert client.get("/api/report").is_success and not list(project.folder.glob("plots/*"))
