"""Commands that serve a page."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option

from phrasespace.cli.bws import Items, bws, ratings
from phrasespace.cli.common import Data, Encoding, app
from phrasespace.files import read_lines, read_list

Host = Annotated[str, Option(help="The address to listen on. The default is this machine only.")]
Port = Annotated[int, Option(help="The port; 0 for any free one.")]
PublicUrl = Annotated[
    str | None, Option(metavar="URL", help="Where an HTTPS proxy makes the page public.")
]
Store = Annotated[
    Path | None, Option(metavar="FILE", help="The SQLite file. Default: beside the input.")
]
Gold = Annotated[Path | None, Option(metavar="FILE", help="Questions with known answers.")]
Invite = Annotated[
    Path | None, Option(metavar="FILE", help="Print a link for each name, one a line.")
]
Title = Annotated[str | None, Option(help="The heading of every page.")]
Instructions = Annotated[
    Path | None, Option(metavar="FILE", help="Your own wording and examples, in Markdown.")
]
Consent = Annotated[
    Path | None, Option(metavar="FILE", help="Text that must be agreed to, in Markdown.")
]
Each = Annotated[
    int | None, Option(help="Answers to each question. Default: 8 for a tuple, 30 for a phrase.")
]
Quota = Annotated[int | None, Option(help="The most questions for one person. Default: no limit.")]
Every = Annotated[int | None, Option(help="Questions between gold ones. Default: 10.")]
Accuracy = Annotated[float | None, Option(help="Stop people under this on gold. Default: 0.7.")]
Qualify = Annotated[int | None, Option(help="Start each person with this many gold questions.")]
Code = Annotated[str | None, Option(help="Shown at the end. Default: one for each person.")]
Hold = Annotated[float | None, Option(help="How long a question waits for someone. Default: 15.")]
Wording = Annotated[str | None, Option(metavar="TEXT", help='It finishes "Which is ...?"')]


@app.command()
def serve(
    paths: Annotated[list[str], Argument(metavar="PATH...", help="Spaces, models or files.")],
    on: Annotated[
        list[str] | None,
        Option(metavar="SET,...", help="Rated pairs to browse. Default: those in the data folder."),
    ] = None,
    data: Data = None,
    host: Host = "127.0.0.1",
    port: Port = 8000,
    browser: Annotated[bool | None, Option(help="Open the page. Default: from a terminal.")] = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Explore spaces and models in a browser, or through a JSON API."""
    from phrasespace.web import exploring

    sets = [name for names in on or () for name in names.split(",")]
    exploring.serve(
        paths, on=sets, data=data, encoding=encoding, host=host, port=port, browser=browser
    )


def _serve_study(kind: str, source: Path, options: dict[str, Any]) -> None:
    """`options` are the command's own, whose names are those of the Python functions."""
    from phrasespace.annotation import opening
    from phrasespace.web.annotating import serve

    for name in ("instructions", "consent"):
        if options[name] is not None:
            options[name] = "\n".join(read_lines(options[name], options["encoding"]))
    where = {name: options.pop(name) for name in ("host", "port", "public_url")}
    names = read_list(path, options["encoding"]) if (path := options.pop("invite")) else []
    store = options.pop("store") or source.with_name(f"{source.stem}.sqlite")
    start = opening.best_worst_study if kind == "tuples" else opening.rating_study
    with start(options.pop(kind), store, **options) as study:
        serve(study, invite=names, **where)


@bws.command("serve")
def serve_tuples(
    context: Context,
    tuples: Annotated[Path, Argument(help="A table with Item1, Item2 and so on.")],
    items: Items = None,
    best: Wording = None,
    worst: Wording = None,
    store: Store = None,
    answers: Each = None,
    gold: Gold = None,
    gold_every: Every = None,
    min_accuracy: Accuracy = None,
    qualify: Qualify = None,
    title: Title = None,
    instructions: Instructions = None,
    consent: Consent = None,
    completion_code: Code = None,
    per_annotator: Quota = None,
    hold_minutes: Hold = None,
    invite: Invite = None,
    host: Host = "127.0.0.1",
    port: Port = 8000,
    public_url: PublicUrl = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Serve the annotation page. Run it again to resume; options not given stay as they were."""
    _serve_study("tuples", tuples, dict(context.params))


@ratings.command("serve")
def serve_phrases(
    context: Context,
    phrases: Annotated[Path, Argument(help="One phrase a line, or a table of phrases.")],
    space: Annotated[Path | None, Option(help="Show example lines from this space.")] = None,
    examples: Annotated[int, Option(help="Example lines for each phrase.")] = 5,
    store: Store = None,
    answers: Each = None,
    gold: Gold = None,
    gold_every: Every = None,
    min_accuracy: Accuracy = None,
    qualify: Qualify = None,
    title: Title = None,
    instructions: Instructions = None,
    consent: Consent = None,
    completion_code: Code = None,
    per_annotator: Quota = None,
    hold_minutes: Hold = None,
    invite: Invite = None,
    host: Host = "127.0.0.1",
    port: Port = 8000,
    public_url: PublicUrl = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Serve the rating page. Run it again to resume; options not given stay as they were."""
    _serve_study("phrases", phrases, dict(context.params))
