"""The scouting report and a trial's plots. Their libraries are loaded only when asked for."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from fastapi import APIRouter, Depends
from fastapi.responses import FileResponse, HTMLResponse

from weedscout.core.sentences import counted
from weedscout.errors import require_report
from weedscout.project.names import plain_name
from weedscout.storage.csv_files import Row
from weedscout.web import schemas
from weedscout.web.routes import RAW_FILE, SentFile, TheProject
from weedscout.web.routes.downloads import download
from weedscout.web.wording import HANDED_ON, REPORT_PAGE, as_notes

router = APIRouter(tags=["reports"], dependencies=[Depends(require_report)])


@router.get("/report", response_model=schemas.ReportFigures)
def report(project: TheProject) -> dict[str, Any]:
    """The main figures of the report, and what its reader must know."""
    from weedscout.project.reporting import written_report

    made, table = written_report(project, HANDED_ON), []
    if made.key_table:
        names, figures, rows = made.key_table
        table = [[*names, *figures], *rows]
    shown = {"summary": made.summary, "figures": made.figures, "treatments": table}
    shown["checks"] = [*_tests(made.anova), *_agreement(made.agreement)]
    return shown | as_notes(made.notices, REPORT_PAGE)


def _tests(anova: list[Row]) -> Iterator[str]:
    measures = {"weeds_per_m2": "By count", "weeds_cover": "By cover"}
    for row in {(each["date"], each["measure"]): each for each in anova}.values():
        if row["measure"] in measures and row["p"] is not None:
            measure = " on ".join(filter(None, (measures[row["measure"]], row["date"])))
            verdict = "the treatments differ" if row["p"] < 0.05 else "no difference is shown"
            chance = "p < 0.001" if row["p"] < 0.001 else f"p = {row['p']:.2g}"
            yield f"{measure}, {verdict} ({chance}, {row['design']})."


def _agreement(agreement: list[Row]) -> Iterator[str]:
    for row in (each for each in agreement if not each["treatment"]):
        yield (
            f"{row['class'].capitalize()}: {row['by_eye']:,} by eye and {row['counted']:,} in "
            f"the photos, in {counted(row['quadrats'], 'quadrat')}."
        )


@router.get("/report.html", response_class=HTMLResponse)
def report_page(project: TheProject) -> str:
    """The report, to read or to print."""
    from weedscout.project.reporting import written_report

    return written_report(project, HANDED_ON).html


@router.get("/downloads/report.zip", response_class=FileResponse)
def report_zip(project: TheProject) -> FileResponse:
    """The report and, with a plot list, its tables and figures."""
    from weedscout.project.reporting import written_report

    files = written_report(project, HANDED_ON).files()

    def write(path: Path) -> None:
        with ZipFile(path, "w", ZIP_DEFLATED) as archive:
            for name, contents in files.items():
                archive.writestr(name, contents)

    return download(project, "report.zip", write)


@router.put("/plots", status_code=204, openapi_extra=RAW_FILE)
def set_plots(project: TheProject, name: str, path: SentFile) -> None:
    """Set a trial's plot list, from a CSV or XLSX of photos, or from polygons."""
    from weedscout.project import plot_list

    plot_list.set_plots(project, path, plain_name(name))


@router.patch("/plots", status_code=204)
def set_control(project: TheProject, choice: schemas.Control) -> None:
    """Choose the treatment that percent control is measured against."""
    from weedscout.project import plot_list

    plot_list.set_control(project, choice.control)


@router.delete("/plots", status_code=204)
def remove_plots(project: TheProject) -> None:
    """Do without a plot list."""
    from weedscout.project import plot_list

    plot_list.remove_table(project, "plots")


@router.put("/counts", status_code=204, openapi_extra=RAW_FILE)
def set_counts(project: TheProject, name: str, path: SentFile) -> None:
    """Set the counts by eye, from a CSV or XLSX with the columns image and weeds."""
    from weedscout.project import reporting

    reporting.set_counts(project, path, plain_name(name))


@router.delete("/counts", status_code=204)
def remove_counts(project: TheProject) -> None:
    """Do without counts by eye."""
    from weedscout.project import plot_list

    plot_list.remove_table(project, "counts")
