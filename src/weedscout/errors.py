"""Errors whose message is written for the user: the command prints it without a traceback."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path


class WeedscoutError(Exception):
    """Something that the user can put right."""


class PhotoError(WeedscoutError):
    """A photo or video cannot be used."""


class LabelError(WeedscoutError):
    """A labelled set cannot be used."""


class ModelError(WeedscoutError):
    """A model cannot be loaded, trained or run as asked."""


class OutputError(WeedscoutError):
    """A result cannot be written where it was asked for."""


class MissingExtraError(WeedscoutError):
    """An optional part of weedscout is not installed."""


def cause_of(error: Exception | str, path: Path) -> str:
    """An error's message without the name of the file that it is about."""
    message = str(error)
    for name in (path.resolve(), path.absolute(), path, path.name):
        message = message.removeprefix(f"{name}: ")
    return message


@contextmanager
def unnamed(path: Path) -> Iterator[None]:
    """Let a photo's errors through with only their cause."""
    try:
        yield
    except PhotoError as error:
        raise PhotoError(cause_of(error, path)) from error


def require_extra(extra: str, *modules: str) -> None:
    """Stop with the install command unless all the modules of an extra can be imported."""
    if any(find_spec(module) is None for module in modules):
        raise MissingExtraError(
            f"This needs the '{extra}' extra. In weedscout's folder, run: pip install '.[{extra}]'"
        )


def require_report() -> None:
    """Stop with the install command unless the libraries for scouting reports are there."""
    require_extra("report", "matplotlib", "jinja2", "scipy", "shapely", "openpyxl")


def require_between(option: str, value: float | None, least: float, most: float, unit: str) -> None:
    """Refuse an option's value outside its range."""
    if value is not None and not least <= value <= most:
        raise WeedscoutError(
            f"{option} must lie between {least:g} and {most:g} {unit}, not {value:g}"
        )
