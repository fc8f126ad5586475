"""Choosing what to have rated: pairs of terms as for BiRD, and compounds as in the talk."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from phrasespace.annotation import moses
from phrasespace.annotation.nominals import UNTOLD, Nominals
from phrasespace.encoder import Texts, as_texts
from phrasespace.errors import InputError, check_range, counted, warn
from phrasespace.files import PathLike
from phrasespace.loading import load_space
from phrasespace.space import Space

# The talk's classes, by whether the first and the second word are literal.
CLASSES = {
    "both literal": (True, True),
    "first literal": (True, False),
    "second literal": (False, True),
    "neither literal": (False, False),
}
# The most literal words of all are jargon, so above this rank the commoner compound wins.
_CLEARLY_LITERAL = 0.7
Pair = tuple[str, str, str, str | None]


def _transposed(space: Space, nominals: Nominals, min_count: int) -> pl.DataFrame:
    """AB as `phrase` and its rarer transpose BA as `other`."""
    check_range("min_count", min_count, space.index.folder.manifest["settings"]["min_count"])
    bigrams = space.index.folder.table("candidates").filter(
        pl.col("word_3") < 0, pl.col("count") >= min_count, pl.col("word_1") != pl.col("word_2")
    )
    ids, turned = ["word_1", "word_2"], ["word_2", "word_1"]
    bigrams = nominals.among(bigrams.join(bigrams, left_on=ids, right_on=turned, how="semi"))
    ranked = bigrams.sort("count", "phrase", descending=[True, False]).with_row_index("rank")
    both = ranked.join(ranked, left_on=ids, right_on=turned).sort("rank")
    first = both.filter(pl.col("rank") < pl.col("rank_right"))
    return first.select("phrase", "pattern", other="phrase_right")


def _coaligned(
    nominals: Nominals, groups: list[tuple[str, list[str]]], per_translation: int
) -> Iterator[Pair]:
    short = sorted({other for _, others in groups for other in others if other.count(" ") < 2})
    nominal = {
        term for term, p in zip(short, nominals.patterns(short), strict=True) if p is not None
    }
    texts = sorted(nominal | {term for term, _ in groups})
    lemmas = {
        text: readings[0].tolist() if readings else spellings
        for text, (spellings, _, readings) in zip(texts, nominals.index.read(texts), strict=True)
    }
    for term, others in groups:
        own = [lemmas[term], *([word] for word in lemmas[term])]
        kept = [
            x for x in others if x in nominal and x not in term.split() and lemmas[x] not in own
        ]
        for spaces in (0, 1):
            for other in [x for x in kept if x.count(" ") == spaces][:per_translation]:
                yield term, other, "PhraseTable_co-aligned", None


def pairs(
    space: PathLike | Space,
    *,
    wordnet: PathLike | None = None,
    phrase_table: PathLike | None = None,
    terms: Texts | None = None,
    min_count: int = 31,
    synonyms: int = 5,
    side: str = "target",
    min_aligned: int = 30,
    per_translation: int = 5,
    min_pairs: int | None = None,
    encoding: str = "utf-8",
) -> pl.DataFrame:
    """text_1, text_2, source, relation and pattern: pairs across the range of relatedness.

    text_1 is a noun phrase AB whose transpose BA is one too, both seen `min_count` times, or one
    of `terms`. It is paired with BA, with its relatives in `wordnet`, and with the terms that
    share a translation in a Moses `phrase_table`. An AB with fewer than `min_pairs` pairs is left
    out: by default 3, or 1 for given terms or with no source but the corpus.
    """
    check_range("per_translation", per_translation, 0)
    space = load_space(space)
    nominals = Nominals(space.index, wordnet)
    targets = _transposed(space, nominals, min_count)
    if terms is not None:
        given = list(dict.fromkeys(" ".join(term.lower().split()) for term in as_texts(terms)))
        turned = dict(targets.select("phrase", "other").rows())
        turned |= {other: phrase for phrase, other in turned.items()}
        rows = zip(given, nominals.patterns(given), map(turned.get, given), strict=True)
        targets = pl.DataFrame(list(rows), targets.schema, orient="row")
    phrases = targets["phrase"].to_list()
    found: list[Pair] = [(ab, ba, "Corpus_transposed", None) for ab, _, ba in targets.rows() if ba]
    if nominals.wordnet:
        found += [(ab, *x) for ab in phrases for x in nominals.wordnet.related(ab, synonyms)]
    if phrase_table is not None:
        options = {"side": side, "encoding": encoding}
        groups = list(moses.coaligned(phrase_table, phrases, min_count=min_aligned, **options))
        if not groups:
            warn(
                f"{phrase_table} gives no term a translation {counted(min_aligned, 'time')} from "
                f"its {side} side. Lower --min-aligned, or try the other --side."
            )
        found += _coaligned(nominals, groups, per_translation)
    if min_pairs is None:
        min_pairs = 3 if terms is None and (wordnet or phrase_table) else 1
    return _tidy(found, targets, min_pairs)


def _tidy(found: list[Pair], targets: pl.DataFrame, min_pairs: int) -> pl.DataFrame:
    """Each pair once, in whichever order, under the first source that gave it."""
    names = dict.fromkeys(["text_1", "text_2", "source", "relation"], pl.String)
    table = pl.DataFrame(found, names, orient="row").filter(pl.col("text_1") != pl.col("text_2"))
    table = table.filter(pl.concat_list("text_1", "text_2").list.sort().is_first_distinct())
    table = table.filter(pl.len().over("text_1") >= min_pairs)
    if table.is_empty():
        raise InputError(
            f"No term has {counted(min_pairs, 'pair')}, of {len(targets):,} to start from. "
            "Lower --min-count or --min-pairs, or add --wordnet or --phrase-table."
        )
    patterns = targets.select(text_1="phrase", pattern=pl.col("pattern").replace(UNTOLD, None))
    return table.join(patterns, "text_1", maintain_order="right_left")


def _clearest(
    listed: pl.DataFrame, literal: tuple[bool, bool], nominals: Nominals
) -> Iterator[dict[str, Any]]:
    """A class's compounds, clearest first. Literality varies by corpus, so ranks are used."""
    inside, doubts = [], []
    for name, is_literal in zip(("literality_1", "literality_2"), literal, strict=True):
        place = pl.col(name).rank() / (pl.len() + 1)
        inside.append((place > 0.5) == is_literal)
        doubts.append((_CLEARLY_LITERAL - place).clip(0) if is_literal else place)
    members = listed.with_columns(doubt=pl.max_horizontal(doubts)).filter(*inside)
    for part in members.sort("doubt", -pl.col("count"), "phrase").iter_slices(200):
        yield from nominals.among(part).iter_rows(named=True)


def compounds(
    space: PathLike | Space,
    *,
    per_class: int = 25,
    wordnet: PathLike | None = None,
    min_count: int | None = None,
) -> pl.DataFrame:
    """phrase, class, count and each word's literality, equally many from the talk's four classes.

    The space's own literalities decide the class, and the clearest cases are taken, with no word
    twice. They are candidates: the ratings will show which class each is really in.
    """
    check_range("per_class", per_class, 1)
    space = load_space(space)
    nominals = Nominals(space.index, wordnet)
    listed = space.idioms(length=2, min_count=min_count).drop_nulls(
        ["literality_1", "literality_2"]
    )
    queues = {name: _clearest(listed, literal, nominals) for name, literal in CLASSES.items()}
    rows, used = [], set[str]()
    for taken in range(per_class):
        turn = []
        for name, queue in queues.items():
            if row := next((r for r in queue if used.isdisjoint(r["phrase"].split())), None):
                used.update(row["phrase"].split())
                turn.append(row | {"class": name})
        if len(turn) < len(CLASSES):
            missing = next(name for name in CLASSES if name not in [row["class"] for row in turn])
            cause = f"This space has only {counted(taken, 'compound')} for the class {missing!r}"
            if not taken:
                raise InputError(f"{cause}. It needs a larger corpus, or a lower --min-count.")
            warn(f"{cause}, so each class gets that many.")
            break
        rows += turn
    chosen = pl.DataFrame(rows).sort(
        pl.col("class").cast(pl.Enum(list(CLASSES))), maintain_order=True
    )
    pattern = pl.col("pattern").replace(UNTOLD, None)
    return chosen.select("phrase", "class", "count", "literality_1", "literality_2", pattern)
