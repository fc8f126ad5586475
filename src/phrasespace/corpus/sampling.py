"""An even sample of a corpus's sentences, phrases and words, taken in one pass.

Every span draws a random key, and the distinct texts with the lowest keys are kept. So a common
text is more likely to be in the sample but is there once, and a smaller sample is the start of a
larger one.
"""

from collections.abc import Mapping
from functools import partial

import numpy as np
import polars as pl

from phrasespace.corpus import shards, tokens
from phrasespace.corpus.readers.pieces import Piece
from phrasespace.corpus.sources import Sources
from phrasespace.ragged import Ragged
from phrasespace.work import Crew

# A longer sentence gives a stretch of this many tokens.
LONGEST_SENTENCE = 24
_SHORTEST_SENTENCE = 4
# A longer run is text without sentence ends, and gives every stretch of itself.
_RUN_ON = 200
_LONGEST_PHRASE = 6
# The commonest forms stand in for the stop words of any language.
_COMMON_FORMS = 100

Spans = tuple[np.ndarray, np.ndarray]


def sample_texts(
    sources: Sources, sizes: Mapping[str, int], *, language: str, seed: int, crew: Crew
) -> dict[str, list[str]]:
    """Up to so many lower-case texts of each kind: "sentences", "phrases", "pairs" and "words"."""
    empty = pl.DataFrame(schema={"text": pl.String, "key": pl.Float64})
    kept, limits = dict.fromkeys(sizes, empty), dict.fromkeys(sizes, 1.0)
    draw = partial(_draw, limits=limits, language=language, seed=seed)
    with crew.bar("Sampling", sources.total_bytes) as show:
        for drawn in crew.map(draw, shards.batch(sources, parsing=False)):
            for kind, size in sizes.items():
                table = pl.concat([kept[kind], drawn[kind]]).group_by("text").agg(pl.min("key"))
                kept[kind] = table.sort("key").head(size)
                if len(table) >= size > 0:
                    limits[kind] = kept[kind]["key"][-1]
            show(sources.bytes_read())
    return {kind: table["text"].to_list() for kind, table in kept.items()}


def _draw(
    shard: shards.Shard, limits: Mapping[str, float], language: str, seed: int
) -> dict[str, pl.DataFrame]:
    """A shard's spans whose keys are under the limits, which only save work."""
    pieces = [
        Piece(name, text if isinstance(text, str) else "".join(t[0] for t in text) + tokens.BREAK)
        for name, text in shard.pieces
    ]
    ids, forms, _ = shards.running_text(pieces, language)
    random, drawn = np.random.default_rng([seed, shard.number]), {}
    for kind, (starts, lengths) in _spans(ids, forms, random).items():
        keys = random.random(len(starts))
        rows = np.flatnonzero(keys <= limits[kind])
        spans = Ragged.ranges(starts[rows], lengths[rows])
        parts = pl.DataFrame({"row": spans.rows, "text": forms.gather(ids[spans.values])})
        texts = parts.group_by(pl.col("row").set_sorted(), maintain_order=True).agg(
            pl.col("text").str.join("")
        )["text"]
        texts = tokens.bare(texts).str.to_lowercase()
        drawn[kind] = pl.DataFrame({"text": texts, "key": keys[rows]})
    return drawn


def _spans(ids: np.ndarray, forms: pl.Series, random: np.random.Generator) -> dict[str, Spans]:
    edges = np.flatnonzero((forms == tokens.BREAK).to_numpy()[ids])
    starts = np.append(0, edges + 1)
    lengths = np.append(edges, len(ids)) - starts
    parts = np.where(lengths > _RUN_ON, -(-lengths // LONGEST_SENTENCE), 1)
    cut = Ragged.ranges(np.zeros_like(starts), parts)
    skipped = cut.values * LONGEST_SENTENCE
    starts, lengths = starts[cut.rows] + skipped, lengths[cut.rows] - skipped
    lengths = np.where(parts[cut.rows] > 1, np.minimum(lengths, LONGEST_SENTENCE), lengths)
    starts += random.integers(np.maximum(lengths - LONGEST_SENTENCE, 0) + 1)
    long = lengths >= _SHORTEST_SENTENCE
    counts = np.bincount(ids, minlength=len(forms))
    common = np.sort(counts)[-_COMMON_FORMS:][0] if len(forms) > 20 * _COMMON_FORMS else np.inf
    telling = (forms.str.contains(r"\p{L}").to_numpy() & (counts < common))[ids]
    words = np.flatnonzero(telling)
    pairs = np.flatnonzero(telling[:-1] & telling[1:])
    marks = np.append(0, np.cumsum(~tokens.is_word(forms)[ids]))
    sizes = random.integers(3, _LONGEST_PHRASE + 1, len(ids))
    phrases = np.flatnonzero(np.arange(len(ids)) + sizes <= len(ids))
    ends = phrases + sizes[phrases]
    phrases = phrases[(marks[ends] == marks[phrases]) & telling[ends - 1]]
    return {
        "sentences": (starts[long], np.minimum(lengths[long], LONGEST_SENTENCE)),
        "phrases": (phrases, sizes[phrases]),
        "pairs": (pairs, np.full(len(pairs), 2)),
        "words": (words, np.ones(len(words), int)),
    }
