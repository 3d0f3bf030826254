"""What users must be told, as data. Each front end words it for its own reader.

A notice's `text` and `remedy` are format strings over its values. They name an option as
`{option.photo_width}`, or with a value as `{option.crop:rows}` or `{option.height:{metres:g}}`,
by its keyword in Python. So the command can show a flag, and the page a control.
"""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from string import Formatter
from typing import Any


@dataclass(frozen=True, init=False)
class Notice:
    """A note or an error. `str()` gives its sentence, and `values` the figures and names in it.

    Tell notices apart by their `kind`, and never by their words. Values are JSON values or other
    notices. Users' own text is always a value, so it stays text.
    """

    kind: str
    text: str
    remedy: str
    """What to try next. A reader who cannot run anything is not shown it."""
    values: dict[str, Any] = field(hash=False)

    def __init__(self, kind: str, text: str, /, remedy: str = "", **values: Any) -> None:
        vars(self).update(kind=kind, text=text, remedy=remedy, values=values)

    def __str__(self) -> str:
        return PYTHON.of(self)


@dataclass(frozen=True)
class Wording:
    """How one front end speaks."""

    option: Callable[[str, str], str]
    """Takes an option's keyword, and its value or "", to what this reader knows it as."""
    has_remedies: bool = True
    remedies: Mapping[str, str] = field(default_factory=dict)
    """By kind, where this reader needs other advice than the notice's own."""

    def of(self, notice: Notice) -> str:
        """A notice as a sentence."""
        remedy = self.remedies.get(notice.kind, notice.remedy) if self.has_remedies else ""
        template = f"{notice.text}; {remedy}" if remedy else notice.text
        return _Filler(self).vformat(template, (), notice.values)

    def of_all(self, notices: Iterable[Notice]) -> str | None:
        """Several as one note, if there are any."""
        return "; ".join(map(self.of, notices)) or None


def _flag(name: str, value: str) -> str:
    name = "class" if name == "classes" else name
    return f"--{name.replace('_', '-')} {value}".rstrip()


def _keyword(name: str, value: str) -> str:
    return f'{name}="{value}"' if value[:1].islower() else f"{name}={value}"


COMMAND = Wording(_flag)
"""For the terminal, and for the notes in a folder of results."""
PYTHON = Wording(_keyword)
REPORT = Wording(lambda name, value: f"{name.replace('_', ' ')} {value}".rstrip(), False)
"""For whoever is handed a report."""


def to_json(notices: Iterable[Notice]) -> str:
    """As text to store. It holds the words too, so that any later release can show it."""
    return json.dumps(list(notices), default=lambda notice: {"notice": vars(notice)})


def from_json(text: str) -> tuple[Notice, ...]:
    """The reverse of `to_json`."""

    def revived(stored: dict[str, Any]) -> Any:
        if set(stored) != {"notice"}:
            return stored
        parts = stored["notice"]
        return Notice(parts["kind"], parts["text"], parts["remedy"], **parts["values"])

    return tuple(json.loads(text, object_hook=revived))


@dataclass(frozen=True)
class _Option:
    name: str


class _Filler(Formatter):
    def __init__(self, wording: Wording) -> None:
        self._wording = wording

    def get_field(self, field_name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        # Stored templates come from files, so they may not reach into attributes.
        prefix, _, name = field_name.partition(".")
        return _Option(name) if prefix == "option" and name else kwargs[field_name], field_name

    def format_field(self, value: Any, format_spec: str) -> str:
        if isinstance(value, _Option):
            return self._wording.option(value.name, format_spec)
        if isinstance(value, Notice):
            return self._wording.of(value)
        if isinstance(value, list | tuple):
            return (format_spec or "; ").join(self.format_field(each, "") for each in value)
        return format(value, format_spec)
