"""Co-aligned terms: those that a Moses phrase table gives the same translation."""

import html
from collections import defaultdict
from collections.abc import Collection, Iterator
from fractions import Fraction

from phrasespace.encoder import Texts, as_texts
from phrasespace.errors import InputError, at_line, check_choice
from phrasespace.files import LONGEST_SHORT_LINE, PathLike, numbered_lines, open_text

SIDES = ("source", "target")


def _entries(
    path: PathLike, side: int, wanted: Collection[str], encoding: str
) -> Iterator[tuple[str, str, float]]:
    """The entries with a wanted phrase on one side: that phrase, the other one and their count."""
    seen = False
    with open_text(path, encoding) as stream:
        for line, text in numbered_lines(stream, path, LONGEST_SHORT_LINE):
            fields = text.split("|||")
            if len(fields) < 5:
                if not text.strip():
                    continue
                raise at_line(
                    path,
                    line,
                    "a phrase table has source ||| target ||| scores ||| alignment ||| counts, "
                    f"and this line has {len(fields)} of the five.",
                )
            seen = True
            if (phrase := _plain(fields[side])) in wanted:
                yield phrase, _plain(fields[1 - side]), _joint_count(fields, path, line)
    if not seen:
        raise InputError(f"{path} is empty.")


def _plain(field: str) -> str:
    return html.unescape(field).strip().lower()


def _joint_count(fields: list[str], path: PathLike, line: int) -> float:
    """Counts are of the target, the source and both. Older tables leave the last to p(t|s)."""
    try:
        scores, counts = ([float(each) for each in fields[at].split()] for at in (2, 4))
        joint = counts[2] if len(counts) > 2 else round(scores[2] * counts[1])
        return float(Fraction(joint))  # A fraction cannot be NaN or infinite.
    except (ValueError, IndexError, OverflowError):
        raise at_line(
            path, line, "this needs four or five scores and two or three counts, all numbers."
        ) from None


def coaligned(
    path: PathLike,
    terms: Texts,
    *,
    side: str = "target",
    min_count: int = 30,
    encoding: str = "utf-8",
) -> Iterator[tuple[str, list[str]]]:
    """For each term and each translation seen `min_count` times: its other renderings.

    They come most frequent first, in lower case. `side` is where the table has the terms'
    language. The file is streamed twice, so it may be of any size.
    """
    check_choice("side", side, SIDES)
    ours = SIDES.index(side)
    links: dict[tuple[str, str], float] = defaultdict(float)
    for term, translation, count in _entries(path, ours, set(as_texts(terms)), encoding):
        links[term, translation] += count
    frequent = [link for link, count in links.items() if count >= min_count]
    renderings: dict[str, dict[str, float]] = {link[1]: defaultdict(float) for link in frequent}
    if frequent:
        for translation, other, count in _entries(path, 1 - ours, renderings, encoding):
            renderings[translation][other] += count
    for term, translation in frequent:
        counts = renderings[translation]
        yield term, sorted(counts.keys() - {term}, key=lambda other: (-counts[other], other))
