"""Rewrite the files that are derived from the code. A test fails while one is out of date."""

import dataclasses
import inspect
import json
import threading
from pathlib import Path
from types import SimpleNamespace

import click

import sayonce
from sayonce.api.app import create_app
from sayonce.api.mcp.server import catalogue
from sayonce.cli import ALIASES, COMMANDS, cli
from sayonce.config import Config
from sayonce.model import Kind, Memory, Origin, Status

ROOT = Path(__file__).resolve().parent.parent
SURFACE = ROOT / "tests/release/surface.txt"


def commands(command=cli, name="sayonce", parent=None):
    context = click.Context(command, parent, name.rpartition(" ")[2], terminal_width=100)
    yield name, context
    if isinstance(command, click.Group):
        for child in command.list_commands(context):
            yield from commands(command.get_command(context, child), f"{name} {child}", context)


def command_reference():
    lines = [
        "# Commands",
        "",
        "The project is the one of the current folder, unless `--project` or `--all-projects` is given.",
        "Any command that needs the daemon starts it. A failure prints its cause and cure on standard error,",
        "and exits non-zero. A TIME is a date, with or without a time of day, or `yesterday`, `3d`, `2w`.",
        "`scripts/generate.py` writes this page from `--help`.",
        "",
        "| Task | Commands |",
        "|---|---|",
    ]
    for task, names in COMMANDS.items():
        lines.append(f"| {task} | {', '.join(f'[{name}](#sayonce-{name})' for name in names)} |")
    for name, context in list(commands())[1:]:
        text = context.get_help().replace("  --help", "  -h, --help").splitlines()
        shown = "\n".join(line.rstrip() for line in text if "Show this message and exit." not in line)
        shown = shown.replace("\nOptions:\n\n", "\n")
        lines += ["", f"{'#' * len(name.split())} {name}", "", "```", shown, "```"]
    return "\n".join(lines) + "\n"


def surface():
    """Every name that a program may have been written against. A `!` marks what a caller must give."""
    names = {f"command sayonce {alias}" for alias in ALIASES}
    for name, context in commands():
        names.add(f"command {name}")
        for option in (
            parameter for parameter in context.command.params if isinstance(parameter, click.Option)
        ):
            names |= {
                f"flag {name} {flag}{'!' * option.required}" for flag in option.opts + option.secondary_opts
            }
    api = create_app(SimpleNamespace(core=None, stopping=threading.Event()), "token").openapi()
    for path, methods in api["paths"].items():
        for method, described in methods.items():
            route = f"route {method.upper()} {path}"
            names |= {
                route,
                *(f"{route} {p['name']}{'!' * p['required']}" for p in described.get("parameters", ())),
            }
            body = (
                described.get("requestBody", {})
                .get("content", {})
                .get("application/json", {})
                .get("schema", {})
            )
            names |= _properties(
                f"{route} body", api["components"]["schemas"].get(body.get("$ref", "").split("/")[-1], {})
            )
    for toolset, offer in catalogue().items():
        for tool in offer["tools"]:
            name = f"tool {toolset} {tool['name']}"
            names |= {name, *_properties(name, tool["inputSchema"])}
    names |= {f"setting {key}" for key in Config().flat()}
    names |= {f"field {field.name}" for field in dataclasses.fields(Memory)}
    names |= {f"{values.__name__.lower()} {value}" for values in (Kind, Origin, Status) for value in values}
    names |= {f"python {name}" for name in sayonce.__all__}
    for name, method in inspect.getmembers(sayonce.Client, inspect.isfunction):
        if name == "__init__" or not name.startswith("_"):
            parameters = list(inspect.signature(method).parameters.values())
            names |= {
                f"python Client.{name} {n} {p.name}{'!' * (p.default is p.empty)}"
                for n, p in enumerate(parameters)
            }
    return names


def _properties(owner, schema):
    return {
        f"{owner} {name}{'!' * (name in schema.get('required', ()))}" for name in schema.get("properties", ())
    }


def generated():
    released = set(SURFACE.read_text().splitlines()) if SURFACE.exists() else set()
    return {
        ROOT / "docs/commands.md": command_reference(),
        ROOT / "src/sayonce/edge/tools.json": json.dumps(catalogue(), indent=1) + "\n",
        SURFACE: "\n".join(sorted(released | surface())) + "\n",  # It only ever grows.
    }


if __name__ == "__main__":
    for path, text in generated().items():
        path.parent.mkdir(exist_ok=True)
        path.write_text(text, "utf-8")
