"""HTML from the templates. Every value is escaped, so a user's text stays text."""

from functools import cache
from pathlib import Path
from typing import Any

from phrasespace.errors import counted, require

STATIC = Path(__file__).with_name("static")


def cell(value: Any, digits: int = 2) -> str:
    if value is None:
        return "–"
    if isinstance(value, float):
        return f"{value:z.{digits}f}".replace("-", "−")
    return f"{value:,}" if isinstance(value, int) else str(value)


def _markdown(text: str) -> Any:
    """HTML in the text is shown as it is written, and no image is loaded."""
    parser = require("markdown_it", "web").MarkdownIt("js-default").disable("image")
    return require("markupsafe", "web").Markup(parser.render(text))


@cache
def _environment() -> Any:
    jinja = require("jinja2", "web")
    environment = jinja.Environment(
        loader=jinja.PackageLoader("phrasespace.render"),
        autoescape=True,
        undefined=jinja.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= {"cell": cell, "counted": counted, "markdown": cache(_markdown)}
    return environment


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)
