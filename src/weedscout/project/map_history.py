"""Undo and redo for the settings that hold what is drawn on the map."""

import json
import sqlite3
from collections.abc import Callable
from typing import Any, Literal

from weedscout.project.store import Store

MOST_STEPS = 30
Way = Literal["undo", "redo"]


def change(store: Store, name: str, changed: Callable[[Any], Any]) -> None:
    """Replace a setting of the field with a function of it, as a step that can be undone."""
    name, undo, redo = map(store.of_field, (name, "map undo", "map redo"))
    with store.write() as database:
        before = _get(database, name)
        if (after := changed(before)) != before:
            steps = [*(_get(database, undo) or []), [name, before]][-MOST_STEPS:]
            _set(database, {name: after, undo: steps, redo: []})


def step(store: Store, way: Way) -> None:
    """Take one step back or forward, if there is one."""
    source = store.of_field(f"map {way}")
    target = store.of_field("map redo" if way == "undo" else "map undo")
    with store.write() as database:
        if steps := _get(database, source):
            name, value = steps.pop()
            back = [*(_get(database, target) or []), [name, _get(database, name)]]
            _set(database, {name: value, source: steps, target: back})


def steps_left(store: Store, way: Way) -> int:
    """How many can be taken."""
    query = "SELECT json_array_length(value) FROM settings WHERE name = ?"
    return sum(count for [count] in store.rows(query, store.of_field(f"map {way}")))


def _get(database: sqlite3.Connection, name: str) -> Any:
    row = database.execute("SELECT value FROM settings WHERE name = ?", (name,)).fetchone()
    return row and json.loads(row[0])


def _set(database: sqlite3.Connection, values: dict[str, Any]) -> None:
    rows = [(name, json.dumps(value)) for name, value in values.items()]
    database.executemany("REPLACE INTO settings VALUES (?, ?)", rows)
