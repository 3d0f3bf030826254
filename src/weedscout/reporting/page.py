"""The page around a report's blocks."""

from collections.abc import Iterable
from pathlib import Path

from jinja2 import Environment, PackageLoader

from weedscout.core.version import VERSION
from weedscout.storage.files import atomic


def render_report(title: str, blocks: Iterable[str], *, subtitle: str = "") -> str:
    """The HTML of a report. It loads nothing from outside itself and runs no script."""
    templates = Environment(loader=PackageLoader(__package__, ""), autoescape=True)
    return templates.get_template("page.html").render(
        title=title, subtitle=subtitle, blocks=blocks, version=VERSION
    )


def write_report(path: Path, title: str, blocks: Iterable[str], *, subtitle: str = "") -> None:
    """Write a report's file."""
    with atomic(path) as draft:
        page = render_report(title, blocks, subtitle=subtitle)
        draft.write_text(page, encoding="utf-8", errors="replace")
