"""MkDocs hooks for the pages whose text lives elsewhere: README, changelog and each `--help`."""

import html
import inspect
from pathlib import Path

import typer
from mkdocs.structure.files import File

from weedscout.cli import app

ROOT = Path(__file__).parents[1]
OUTSIDE = {"README.md": "index.md", "CHANGELOG.md": "changelog.md", "LICENSE": "LICENSE.txt"}


def on_files(files, config):
    pages = {new: _relinked((ROOT / old).read_text("utf-8")) for old, new in OUTSIDE.items()}
    for name, text in (pages | {"commands.md": "\n".join(_commands())}).items():
        files.append(File.generated(config, name, content=text))
    return files


def _relinked(text):
    for old, new in (OUTSIDE | {"docs/": ""}).items():
        text = text.replace(f"]({old}", f"]({new}")
    return text


def _commands():
    yield "# Commands and options"
    for name, command in typer.main.get_command(app).commands.items():
        yield f"\n## weedscout {name}\n\n{inspect.cleandoc(command.help)}"
        panels = {}
        for option in command.params:
            panels.setdefault(option.rich_help_panel or "Option", []).append(option)
        for title, options in panels.items():
            yield f"\n| {title} | Meaning |\n|---|---|"
            yield from map(_row, options)


def _row(option):
    if option.param_type_name == "argument":
        usage = option.metavar or option.name.upper()
    else:
        usage = f"{', '.join(option.opts + option.secondary_opts)} {option.metavar or ''}".strip()
    meaning = html.escape(option.help, quote=False)
    if option.required:
        meaning += " Required."
    elif not isinstance(option.default, bool | None):
        meaning += f" Default: {option.default}."
    return f"| `{usage}` | {meaning} |"
