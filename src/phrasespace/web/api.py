"""The explorer's answers as JSON. A table is a list of row objects, as the commands print it."""

import inspect
import json
from collections.abc import Callable
from typing import Any

import polars as pl
from fastapi import APIRouter, Response
from pydantic import BaseModel

from phrasespace.web import queries
from phrasespace.web.asking import Offset, Top, in_turn

WARNINGS = "X-Warnings"
_PAGING = [
    inspect.Parameter("offset", inspect.Parameter.KEYWORD_ONLY, default=0, annotation=Offset),
    inspect.Parameter("top", inspect.Parameter.KEYWORD_ONLY, default=50, annotation=Top),
]


class Problem(BaseModel):
    detail: str


router = APIRouter(
    prefix="/api",
    responses={
        404: {"model": Problem, "description": "The term is not known."},
        413: {"description": "The request is too large."},
        422: {"model": Problem, "description": "The request cannot be used."},
    },
)


def _route(query: Callable[..., Any], method: str = "GET", *, paged: bool = False) -> None:
    """A route with the query's own name, parameters and description."""

    def endpoint(**arguments: Any) -> Response:
        rows = (arguments.pop("offset"), arguments.pop("top")) if paged else None
        with in_turn() as notes:
            answer = query(**arguments)
        headers = {WARNINGS: json.dumps(notes)} if notes else {}
        if rows:
            headers["X-Total-Count"], answer = str(len(answer)), answer.slice(*rows)
        text = answer.write_json() if isinstance(answer, pl.DataFrame) else json.dumps(answer)
        return Response(text, headers=headers, media_type="application/json")

    signature = inspect.signature(query)
    is_table = signature.return_annotation is pl.DataFrame
    parameters = [*signature.parameters.values(), *_PAGING * paged]
    endpoint.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    router.add_api_route(
        f"/{query.__name__}",
        endpoint,
        methods=[method],
        name=query.__name__,
        operation_id=query.__name__,
        description=inspect.getdoc(query),
        response_model=list[dict[str, Any]] if is_table else dict[str, Any],
    )


_route(queries.models)
_route(queries.complete)
_route(queries.idioms, paged=True)
_route(queries.explain)
_route(queries.concordance)
_route(queries.sketch)
_route(queries.thesaurus)
_route(queries.senses)
_route(queries.similar)
_route(queries.compare)
_route(queries.sentiment)
_route(queries.pairs, paged=True)
_route(queries.encode, "POST")
