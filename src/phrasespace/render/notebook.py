"""Results as HTML in a notebook, from the explorer's own templates and styles."""

from typing import Any

from phrasespace.errors import MissingExtraError
from phrasespace.render.pages import STATIC, render


def explanation_html(explanation: Any) -> str | None:
    """None without the web extra, which makes a notebook show the plain text."""
    styles = "".join((STATIC / name).read_text("utf-8") for name in ("style.css", "explorer.css"))
    try:
        return render("notebook.html", account=explanation, styles=styles)
    except MissingExtraError:
        return None
