"""The explorer's pages. Each gathers some queries' answers for its template."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

import polars as pl
from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import RedirectResponse

from phrasespace.annotation.selection import CLASSES
from phrasespace.errors import PhrasespaceError, UnknownTermError
from phrasespace.evaluation.estimates import Bootstrap
from phrasespace.render import charts
from phrasespace.web import queries
from phrasespace.web.asking import MOST_ROWS, Ask, Asking, Term, Text, in_turn
from phrasespace.web.catalog import QUICK, choose
from phrasespace.web.queries import Order
from phrasespace.web.serving import download, page

ROWS = 25
# The sketch of a commoner word takes over a tenth of a second, so it waits to be asked for.
MOST_SKETCHED = 400_000
Page = Annotated[int, Query(ge=1, le=1_000_000)]
LinePage = Annotated[int, Query(ge=1, le=MOST_ROWS // ROWS)]
router = APIRouter(include_in_schema=False)


@dataclass(frozen=True)
class Part:
    """One part of a page: an answer, or why there is none."""

    value: Any = None
    problem: str | None = None


def part(query: Callable[..., Any], *arguments: Any, **options: Any) -> Part:
    try:
        return Part(query(*arguments, **options))
    except PhrasespaceError as error:
        return Part(problem=str(error))


@dataclass(frozen=True)
class Paged:
    rows: pl.DataFrame
    number: int
    more: bool

    @classmethod
    def of(cls, table: pl.DataFrame, number: int) -> "Paged":
        return cls(table.slice((number - 1) * ROWS, ROWS), number, len(table) > number * ROWS)


def _show(ask: Asking, template: str, status: int = 200, **values: Any) -> Response:
    shared = {"ask": ask, "view": template, "q": "", "notes": [], "catalog": ask.catalog}
    shared["most_lines"] = MOST_ROWS
    return page(ask.request, f"explorer/{template}.html", status, **shared | values)


def failure(request: Request, status: int, message: str) -> Response:
    ask, q = (
        Asking(request),
        request.query_params.get("q") or request.query_params.get("containing"),
    )
    offers = ask.terms.close_to(q) if q and status == 404 else []
    return _show(ask, "failure", status, message=message, offers=offers)


def view(gather: Callable[..., dict[str, Any]], *, like: Callable[..., Any] | None = None) -> None:
    """Serve a template of the function's name. `like` adds a query's parameters to its own."""

    def endpoint(**arguments: Any) -> Response:
        with in_turn() as notes:
            values = gather(**arguments)
        return _show(template=name, notes=notes, **arguments | values)

    name, own = gather.__name__, inspect.signature(gather).parameters.values()
    given = [*own, *(inspect.signature(like).parameters.values() if like else ())]
    named = {each.name: each for each in given if each.kind is not each.VAR_KEYWORD}
    parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in named.values()]
    endpoint.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    router.add_api_route(f"/{name}", endpoint)
    if like:

        def export(**arguments: Any) -> Response:
            with in_turn():
                return download(like(**arguments), name)

        export.__signature__ = inspect.signature(like).replace(return_annotation=Response)  # type: ignore[attr-defined]
        router.add_api_route(f"/{name}.csv", export)


@router.get("/")
def home(ask: Ask) -> Response:
    catalog = ask.catalog
    views = {"idioms": catalog.spaces, "compare": catalog.models, "sentiment": catalog.sentiment}
    return RedirectResponse(ask.link(next((k for k, v in views.items() if v), "pairs")))


@router.get("/search")
def search(ask: Ask, q: Term = "") -> Response:
    if not (q := " ".join(q.split())):
        return home(ask)
    if ask.space_name:
        spellings, _, _ = next(ask.space.index.read([q]))
        return RedirectResponse(ask.link("phrase" if len(spellings) > 1 else "word", q=q))
    if ask.catalog.models or ask.catalog.sentiment:
        return RedirectResponse(ask.link("similar" if ask.catalog.models else "sentiment", q=q))
    return RedirectResponse(ask.link("pairs", term=q))


def idioms(ask: Ask, page: Page = 1, **filters: Any) -> dict[str, Any]:
    table = queries.idioms(ask, **filters)
    paged = Paged.of(table, page)
    chart = charts.corners(table, paged.rows["phrase"], CLASSES, ask.link("phrase", q="Q")[:-1])
    return {"paged": paged, "total": len(table), "chart": chart, "corners": CLASSES}


def _count(ask: Asking, q: str) -> int:
    """A term with an unknown word is refused. Known words may just never occur together."""
    return ask.space.count(q) or len(ask.space.index.known_term(q).positions)


def _lines(ask: Asking, q: str, page: int, **options: Any) -> Paged:
    return Paged.of(queries.concordance(ask, q, top=page * ROWS + 1, **options), page)


def phrase(ask: Ask, q: Term, page: LinePage = 1) -> dict[str, Any]:
    count, account = _count(ask, q), part(ask.space.explain, q, examples=0)
    # A phrase without a score still has lines, or at least the neighbours of its words.
    sort = "source" if account.problem else "literality"
    return {
        "account": account,
        "count": count,
        "words": q.split(),
        "paged": _lines(ask, q, page, sort=sort) if count else None,
        "composed": part(queries.similar, ask, q).value if account.problem else None,
        "offers": [] if count else ask.terms.close_to(q),
    }


def word(
    ask: Ask, q: Term, beside: Term = "", relation: Term = "", whole: bool = False
) -> dict[str, Any]:
    count = _count(ask, q)
    sketch = None
    if count <= MOST_SKETCHED or whole or relation:
        least = 1 if count < 1000 else 2  # Beside a common word, a single meeting is noise.
        sketch = queries.sketch(ask, q, relation, 100 if relation else 8, least)
    return {
        "count": count,
        "sketch": None if sketch is None else sketch.partition_by("relation", maintain_order=True),
        "thesaurus": part(queries.thesaurus, ask, q),
        "senses": part(queries.senses, ask, q),
        "shifted": part(queries.senses, ask, q, beside, top=6) if beside.strip() else None,
    }


def lines(
    ask: Ask,
    q: Term,
    collocate: Term = "",
    relation: Term = "",
    sort: Order = "source",
    page: LinePage = 1,
) -> dict[str, Any]:
    paged = _lines(ask, q, page, sort=sort, collocate=collocate, relation=relation)
    return {"paged": paged, "count": None if collocate or relation else ask.space.count(q)}


def similar(ask: Ask, q: Text) -> dict[str, Any]:
    choose("model", ask.catalog.models, None)
    found = {name: part(queries.similar, ask, q, name, 15) for name in ask.catalog.models}
    if all(each.problem for each in found.values()):
        raise UnknownTermError(next(iter(found.values())).problem)
    return {"found": found}


def compare(ask: Ask, a: Text = "", b: Text = "", slow: bool = False) -> dict[str, Any]:
    table = queries.compare(ask, a, b, slow) if a.strip() else pl.DataFrame({"model": []})
    return {"tables": table.partition_by("model", maintain_order=True), "swapped": queries.swapped}


def sentiment(ask: Ask, q: Text = "") -> dict[str, Any]:
    choose("sentiment model", ask.catalog.sentiment, None)
    found = {}
    for name, model in ask.catalog.sentiment.items() if q.strip() else ():
        steps = queries.sentiment(ask, q, name)
        found[name] = steps, charts.steps(steps, model.settings["neutral"])
    return {"found": found}


def pairs(ask: Ask, page: Page = 1, **filters: Any) -> dict[str, Any]:
    table = queries.pairs(ask, **filters)
    values = {"paged": Paged.of(table, page), "total": len(table), "fit": None, "chart": None}
    if "prediction" in table.columns and len(table):
        columns = table["prediction"].to_numpy(), table["gold"].to_numpy()
        fit = {each: Bootstrap(0).estimate(each, *columns) for each in ("pearson", "spearman")}
        values |= {"fit": fit, "chart": charts.errors(table)}
    whole = choose("rated set", ask.catalog.sets, filters["set"])[1]
    return values | {"sources": whole["source"].drop_nulls().unique().sort(), "methods": QUICK}


def api(ask: Ask) -> dict[str, Any]:
    return {"routes": ask.request.app.openapi()["paths"]}


view(idioms, like=queries.idioms)
view(pairs, like=queries.pairs)
for _gather in (phrase, word, lines, similar, compare, sentiment, api):
    view(_gather)
