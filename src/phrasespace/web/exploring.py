"""The explorer: spaces, models and rated sets in a local page, and as JSON."""

import sys
import threading
import webbrowser
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from fastapi import FastAPI, Response

from phrasespace.errors import PhrasespaceError
from phrasespace.files import PathLike
from phrasespace.render import charts
from phrasespace.web import api, views
from phrasespace.web.asking import in_turn
from phrasespace.web.catalog import QUICK, Catalog
from phrasespace.web.serving import LOOPBACK, Address, listen, new_app, run
from phrasespace.work import reproducible

LARGEST_BODY = 2_000_000


def create_app(catalog: Catalog, address: Address | None = None) -> FastAPI:
    app = new_app(
        address or Address(),
        LARGEST_BODY,
        views.failure,
        title="phrasespace",
        description=f"{api.__doc__} What was left out or assumed is in the {api.WARNINGS} header.",
    )
    app.state.catalog = catalog
    app.include_router(views.router)
    app.include_router(api.router)

    @app.get("/charts.js", include_in_schema=False)
    def chart_library() -> Response:
        headers = {"Cache-Control": "max-age=86400"}
        return Response(charts.library(), headers=headers, media_type="text/javascript")

    return app


def prepare(catalog: Catalog) -> None:
    """Load and compile now what the first requests would otherwise wait for."""
    with ThreadPoolExecutor(1) as pool, in_turn():
        drawing = pool.submit(charts.prepare)
        for name, space in catalog.spaces.items():
            catalog.terms(name)
            for text in space.idioms(top=1)["phrase"]:
                with suppress(PhrasespaceError):
                    space.explain(text)
                    space.concordance(text, sort="literality", top=1)
                    space.senses(text.split()[-1])
        for name, model in catalog.models.items():
            with suppress(PhrasespaceError):
                model.most_similar("new year")
            for how in QUICK:
                with suppress(PhrasespaceError):
                    catalog.composed(name, how).compare([("new year", "good time")])
        for name in list(catalog.sets)[:1] if catalog.spaces else ():
            catalog.predictions(name, next(iter(catalog.spaces)), "default")
        drawing.result()


def serve(
    models: Any,
    *,
    on: Iterable[PathLike] = (),
    data: PathLike | None = None,
    encoding: str = "utf-8",
    host: str = LOOPBACK,
    port: int = 8000,
    browser: bool | None = None,
) -> None:
    """Serve a space or model, or a list of them, until interrupted.

    `on` names sets of rated pairs, as for `evaluate`; by default, those in the data folder. The
    page opens in a `browser` by default only when this is run from a terminal.
    """
    address = Address(host, port)
    catalog = Catalog(models, on=on, data=data, encoding=encoding)
    listener, url = listen(address)
    print("Preparing the explorer ...", file=sys.stderr)
    # A query's products are small, and on a busy machine BLAS's threads stall them.
    with reproducible():
        prepare(catalog)
        print(f"The explorer is at {url}/ (Ctrl-C stops it)", flush=True)
        if sys.stdout.isatty() if browser is None else browser:
            # A browser that runs in the terminal would wait here for a server that has not started.
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
        run(create_app(catalog, address), listener)
