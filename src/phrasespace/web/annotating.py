"""The annotation site: a shared invitation, each annotator's own page, and the owner's."""

import random
import secrets
import sys
from collections.abc import Iterable
from contextlib import suppress
from typing import Annotated, Any

from fastapi import APIRouter, Depends, FastAPI, Form, Request
from fastapi.responses import RedirectResponse, Response
from starlette.datastructures import FormData

from phrasespace.annotation.results import EXPORTS, Results
from phrasespace.annotation.study import LONGEST_COMMENT, LONGEST_NAME, Study, UnknownLinkError
from phrasespace.errors import InputError
from phrasespace.web.serving import LOOPBACK, Address, download, listen, new_app, page, run

_LARGEST_FORM = 64_000
_COOKIE_SECONDS = 180 * 24 * 3600
router = APIRouter()


async def _study(request: Request) -> Study:
    return request.app.state.study


async def _form(request: Request) -> FormData:
    return await request.form(max_files=0)


Current = Annotated[Study, Depends(_study)]
Text = Annotated[str, Form()]


def _check(token: str, expected: str) -> None:
    if not secrets.compare_digest(token.encode(), expected.encode()):
        raise UnknownLinkError("This link is not valid. Check that you copied all of it.")


def _page(request: Request, view: str, status: int = 200, **values: Any) -> Response:
    study = request.app.state.study
    values = {"study": study, "settings": study.settings, "error": None} | values
    response = page(request, f"annotation/{view}.html", status, **values)
    response.headers["Cache-Control"] = "no-store"  # Going back shows the current question.
    return response


def _go(where: str) -> Response:
    return RedirectResponse(where, 303)


def _cookie(study: Study) -> str:
    """Studies on one host share its cookies, so each names its own."""
    return f"study-{study.invitation[:6]}"


def _returning(request: Request, study: Study) -> str | None:
    with suppress(UnknownLinkError):
        return study.annotator(request.cookies.get(_cookie(study), ""))["token"]
    return None


def _check_consent(study: Study, agreed: str) -> None:
    if study.settings.consent and not agreed:
        raise InputError("You can take part only if you agree to the consent text.")


@router.get("/")
def home(request: Request) -> Response:
    message = "This study is by invitation. Please use the link that you were given."
    return page(request, "error.html", message=message)


@router.get("/join/{token}")
def invitation(request: Request, study: Current, token: str, name: str = "") -> Response:
    _check(token, study.invitation)
    if own := _returning(request, study):
        return _go(f"../annotate/{own}")
    return _page(request, "welcome", name=name, longest=LONGEST_NAME)


@router.post("/join/{token}")
def join(
    request: Request, study: Current, token: str, name: Text = "", agreed: Text = ""
) -> Response:
    _check(token, study.invitation)
    try:
        _check_consent(study, agreed)
        own = _returning(request, study) or study.invite(name)
    except InputError as error:
        return _page(request, "welcome", 422, name=name, longest=LONGEST_NAME, error=str(error))
    study.start(own)
    response = _go(f"../annotate/{own}")
    secure = request.url.scheme == "https"
    response.set_cookie(_cookie(study), own, _COOKIE_SECONDS, secure=secure, httponly=True)
    return response


@router.get("/annotate/{token}")
def question(request: Request, study: Current, token: str, after: int | None = None) -> Response:
    """The next question; or, just `after` a gold one, how that went."""
    if after is not None and (given := study.answer_given(token, after)):
        asked = study.questions[after]
        if asked.accepted:
            return _page(request, "feedback", question=asked, given=given, token=token)
    return _turn(request, study, token)


def _turn(request: Request, study: Study, token: str, error: str | None = None) -> Response:
    turn, status = study.turn(token), 422 if error else 200
    if turn.annotator["started"] is None:
        return _page(request, "welcome", status, name=None, error=error)
    if turn.question is None:
        return _page(request, "end", person=turn.annotator)
    # Each person gets their own order, so that a taste for the first place favours no item.
    size = len(turn.question.items)
    order = random.Random(f"{token} {turn.number}").sample(range(size), size)
    values = {"turn": turn, "order": order, "longest": LONGEST_COMMENT, "error": error}
    return _page(request, "question", status, **values)


@router.post("/annotate/{token}")
def answer(
    request: Request, study: Current, token: str, form: Annotated[FormData, Depends(_form)]
) -> Response:
    """The redirect is the acknowledgement, and is sent only once the answer is on the disk."""
    try:
        if "question" not in form:
            _check_consent(study, str(form.get("agreed", "")))
            study.start(token)
            return _go(token)
        number, *choices = (
            int(text) if (text := str(value)).isdecimal() and len(text) < 10 else -1
            for value in [form["question"], *(form[n] for n in map(str, range(99)) if n in form)]
        )
        study.answer(token, number, choices, str(form.get("comment", "")))
    except InputError as error:
        return _turn(request, study, token, str(error))
    return _go(f"{token}?after={number}" if study.questions[number].accepted else token)


def _overview(request: Request, study: Study, error: str | None = None) -> Response:
    base = (request.app.state.address.public_url or str(request.base_url)).rstrip("/")
    values = {"results": Results(study), "base": base, "exports": EXPORTS, "error": error}
    return _page(request, "owner", 422 if error else 200, **values)


@router.get("/owner/{token}")
def overview(request: Request, study: Current, token: str) -> Response:
    _check(token, study.owner)
    return _overview(request, study)


@router.post("/owner/{token}")
def invite(request: Request, study: Current, token: str, name: Text = "") -> Response:
    _check(token, study.owner)
    try:
        study.invite(name)
    except InputError as error:
        return _overview(request, study, str(error))
    return _go(token)


@router.get("/owner/{token}/{name}.csv")
def export(study: Current, token: str, name: str) -> Response:
    _check(token, study.owner)
    return download(Results(study).export(name), name)


def create_app(study: Study, address: Address | None = None) -> FastAPI:
    address = address or Address()
    app = new_app(address, _LARGEST_FORM, openapi_url=None)
    app.state.study, app.state.address = study, address
    app.include_router(router)
    return app


def serve(
    study: Study,
    *,
    invite: Iterable[str] = (),
    host: str = LOOPBACK,
    port: int = 8000,
    public_url: str | None = None,
) -> None:
    """Print the study's links, with one for each name to `invite`, and serve until interrupted."""
    address = Address(host, port, public_url)
    listener, local = listen(address)
    base = (public_url or local).rstrip("/")
    links = [("Owner", f"owner/{study.owner}"), ("Invitation", f"join/{study.invitation}")]
    known = dict(Results(study).annotators.select("annotator", "token").rows())
    for name in dict.fromkeys(" ".join(name.split()) for name in invite):
        links.append((name, f"annotate/{known.get(name) or study.invite(name)}"))
    print("\n".join(f"{name}: {base}/{link}" for name, link in links), flush=True)
    print(
        f"Listening at {local}. Answers are saved in {study.store.path}. Keep the owner's link "
        "to yourself. Ctrl-C stops the server, and the same command resumes the study.",
        file=sys.stderr,
    )
    run(create_app(study, address), listener)
