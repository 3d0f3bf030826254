"""Sharing a group of flags between commands."""

import inspect
from collections.abc import Callable
from dataclasses import is_dataclass
from functools import wraps
from typing import Any


def flag_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command a flag for each field of its dataclass parameters.

    Where the command has a parameter of a field's name, that is the flag, and both get its value.
    """
    own = dict(inspect.signature(command).parameters)
    groups = {name: own.pop(name).annotation for name in list(own) if _is_group(own[name])}
    members = {name: inspect.signature(group).parameters for name, group in groups.items()}
    flags = dict(own)
    for parameters in members.values():
        for name, parameter in parameters.items():
            flags.setdefault(name, parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY))

    @wraps(command)
    def gather(**values: Any) -> None:
        gathered = {
            name: group(**{member: values[member] for member in members[name]})
            for name, group in groups.items()
        }
        command(**{name: values[name] for name in own}, **gathered)

    gather.__signature__ = inspect.Signature(list(flags.values()))  # type: ignore[attr-defined]
    gather.__annotations__ = {name: flag.annotation for name, flag in flags.items()}
    return gather


def _is_group(parameter: inspect.Parameter) -> bool:
    return is_dataclass(parameter.annotation)
