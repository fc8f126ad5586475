"""One request to the explorer: its limits, its space, its links, and its turn to run."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import Depends, Query, Request

from phrasespace.errors import PhrasespaceWarning
from phrasespace.space import Space
from phrasespace.web.catalog import Catalog, choose
from phrasespace.web.completion import Terms

LONGEST_TERM = 200
LONGEST_TEXT = 1000
MOST_ROWS = 5000

Term = Annotated[str, Query(max_length=LONGEST_TERM, description="A word or phrase.")]
Text = Annotated[str, Query(max_length=LONGEST_TEXT)]
Name = Annotated[str, Query(max_length=LONGEST_TERM, description="Default: the first one.")]
Top = Annotated[int, Query(ge=1, le=MOST_ROWS, description="How many rows.")]
Offset = Annotated[int, Query(ge=0, le=100_000_000, description="How many rows to pass over.")]

_turn = threading.Lock()


@contextmanager
def in_turn() -> Iterator[list[str]]:
    """Run one query at a time, and gather its warnings for the person who asked.

    Warnings are global to the process, and another library's model need not be safe in threads.
    """
    notes: list[str] = []
    with _turn, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", PhrasespaceWarning)
        yield notes
    notes += dict.fromkeys(str(w.message) for w in caught if w.category is PhrasespaceWarning)


class Asking:
    def __init__(self, request: Request, space: Name = "") -> None:
        self.request = request
        self.catalog: Catalog = request.app.state.catalog
        spaces = self.catalog.spaces
        self.space_name = choose("space", spaces, space)[0] if spaces or space else None

    @property
    def space(self) -> Space:
        return choose("space", self.catalog.spaces, self.space_name)[1]

    @property
    def terms(self) -> Terms:
        return self.catalog.terms(self.space_name)

    def link(self, view: str, /, **values: Any) -> str:
        """A view's address, in the same space. Empty values are left out."""
        values = {"space": self.space_name if len(self.catalog.spaces) > 1 else None} | values
        query = urlencode({name: value for name, value in values.items() if value})
        return f"{view}?{query}" if query else view

    def again(self, view: str | None = None, /, **changes: Any) -> str:
        """This view's address with some changes, from its first page unless they name one."""
        values = dict(self.request.query_params) | {"page": None} | changes
        return self.link(view or self.request.url.path.lstrip("/"), **values)


Ask = Annotated[Asking, Depends()]
