"""Writes commands.md and python.md from the code. `make docs` runs it, and a test compares."""

import inspect
import pkgutil
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from textwrap import fill
from typing import Any

from typer.main import get_command

from phrasespace.cli import app

NOTICE = "<!-- Written by `make docs` from the code. Change the help text or docstring instead. -->"
COMMANDS = """# Commands

`phrasespace COMMAND --help` shows the same text. A `MODEL` is [any encoder](vectors.md#models).

Results go to standard output, and progress and warnings to standard error. A mistake is one
message, with exit status 1, or 2 for a wrong option. A long list shows 50 rows as a table, and all
of them in the [other formats](formats.md#output)."""
# An option that so many commands have alike is described once.
SHARED_BY = 5

PYTHON = """# Python

Queries return Polars DataFrames, with the columns that the [commands](commands.md) print. An
argument means what the option of that name does; `--no-order` is `order=False`. A name from a
sub-package is imported from there: `from phrasespace.annotation import bws`. Using a saved
model never imports PyTorch."""
# Each section's functions and classes, under `phrasespace`. A class is followed by the methods
# that a user calls; the others are for subclasses.
SECTIONS = {
    "Making and opening": ["build", "demo", "load", "train", "distill", "read_trees", "serve"],
    "Spaces": [
        "Space phrases idioms cues explain count concordance sketch thesaurus senses count_vector"
    ],
    "Encoders": [
        "Encoder encode encode_batches encode_to similarity similarity_pairwise compare "
        "most_similar observed from_words literality info embed",
        "PhraseVectorizer",
    ],
    "Sentiment": [
        "fit_sentiment",
        "cross_validate_sentiment",
        "sentiment.model.SentimentModel score explain",
        "SentimentRegressor",
    ],
    "Matrix models": ["MatrixModel matrix vector scalar log_scalar accepts save"],
    "Evaluation": ["evaluate", "read_dataset", "reproduce.recipes", "reproduce.run"],
    "Annotation": [
        *(f"annotation.selection.{name}" for name in ("pairs", "compounds")),
        *(f"annotation.bws.{name}" for name in ("tuples", "score", "reliability", "report")),
        "annotation.ratings.aggregate",
        *(f"annotation.opening.{name}_study" for name in ("best_worst", "rating", "open")),
        "web.annotating.serve",
        "annotation.results.Results export",
    ],
    "Errors": [
        "PhrasespaceError",
        *(f"errors.{name}Error" for name in ("Input", "UnknownTerm", "MissingExtra")),
        "PhrasespaceWarning",
    ],
}
# `load` makes these, so their constructors are not shown.
LOADED = ("Space", "Encoder", "SentimentModel")


def commands(group: Any = None, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, command in (group or get_command(app)).commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{prefix}{name} ")
        else:
            yield prefix + name, command


def _name(parameter: Any) -> str:
    if parameter.param_type_name == "argument":
        name = parameter.metavar or parameter.name.upper()
        return name if parameter.required or name.startswith("[") else f"[{name}]"
    flags = ", ".join(sorted(parameter.opts + parameter.secondary_opts, key=lambda f: f[1] == "-"))
    return f"{flags} {parameter.metavar or ''}".strip()


def _row(parameter: Any) -> str:
    default = "" if parameter.default is None or parameter.default is False else parameter.default
    cells = [
        f"`{_name(parameter)}`",
        "required" if parameter.required else f"`{default}`" * (default != ""),
        re.sub(r"([<*$])", r"\\\1", parameter.help or ""),
    ]
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def _table(rows: list[str]) -> str:
    return "\n".join(["| Name | Default | Meaning |", "|---|---|---|", *rows])


def command_reference() -> Iterator[str]:
    every = dict(commands())
    options = (p for each in every.values() for p in each.params if p.param_type_name == "option")
    shared = [row for row, count in Counter(map(_row, options)).items() if count >= SHARED_BY]
    yield COMMANDS
    yield ",\n".join(f"[{name}](#{name.replace(' ', '-')})" for name in every) + "."
    yield "## Shared options"
    yield _table(shared)
    for name, command in every.items():
        arguments = [_name(p) for p in command.params if p.param_type_name == "argument"]
        yield f"## {name}"
        yield fill(f"`{' '.join(['phrasespace', name, *arguments])}`: {command.help}", 100)
        if rows := [row for p in command.params if (row := _row(p)) not in shared]:
            yield _table(rows)
        if also := [f"`{p.opts[0]}`" for p in command.params if _row(p) in shared]:
            yield f"Shared options: {', '.join(also)}."


def _entry(name: str, thing: Any, *, called: bool = True) -> Iterator[str]:
    yield f"### {name.removeprefix('phrasespace.')}"
    if called:
        given = inspect.signature(thing).parameters.values()
        bare = [p.replace(annotation=p.empty) for p in given if p.name != "self"]
        call = fill(f"{name}{inspect.Signature(bare)}", 96, subsequent_indent="    ")
        yield "\n".join(f"    {line}" for line in call.splitlines())
    if text := inspect.getdoc(thing):
        yield text


def python_reference() -> Iterator[str]:
    yield PYTHON
    for title, entries in SECTIONS.items():
        yield f"## {title}"
        for name, *methods in map(str.split, entries):
            module, _, last = f"phrasespace.{name}".rpartition(".")
            thing = getattr(pkgutil.resolve_name(module), last)
            error = isinstance(thing, type) and issubclass(thing, Exception)
            yield from _entry(f"{module}.{last}", thing, called=not error and last not in LOADED)
            for method in methods:
                yield from _entry(f"{last}.{method}", getattr(thing, method))


def pages() -> dict[Path, str]:
    parts = {"commands.md": command_reference(), "python.md": python_reference()}
    return {
        Path(__file__).with_name(name): "\n\n".join([NOTICE, *each]) + "\n"
        for name, each in parts.items()
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
