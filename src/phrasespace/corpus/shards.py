"""Tokenising one shard. A shard needs nothing from any other, so shards can run anywhere."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import cast

import numpy as np
import polars as pl

from phrasespace.corpus import tokens
from phrasespace.corpus.readers.parsed import parse
from phrasespace.corpus.readers.pieces import Piece, Token
from phrasespace.ragged import Ragged, offsets_of
from phrasespace.storage import Folder
from phrasespace.storage.resuming import fingerprint

SHARD_CHARACTERS = 12_000_000
# An annotated token takes as much memory as this many characters of raw text.
_TOKEN_COST = 60
# A form is a token's text, or its text and these four fields, joined by this character.
ANNOTATIONS = ["lemma", "tag", "pos", "relation"]
SEPARATOR = "\x00"


@dataclass
class Shard:
    """Consecutive pieces that are all raw text or all annotated sentences."""

    number: int
    sources: list[int] = field(default_factory=list)
    pieces: list[Piece] = field(default_factory=list)

    def name(self, settings: object) -> str:
        """A name that changes with anything in the shard, or in how it is tokenised."""
        outline = [(name, len(content)) for name, content in self.pieces]
        texts = (each if isinstance(each, str) else json.dumps(each) for _, each in self.pieces)
        return fingerprint([settings, self.sources, outline], texts)


def batch(pieces: Iterable[tuple[int, Piece]], *, parsing: bool) -> Iterator[Shard]:
    shard, size, was_raw = Shard(0), 0, True
    budget = SHARD_CHARACTERS // 30 if parsing else SHARD_CHARACTERS
    for source, piece in pieces:
        raw = isinstance(piece.content, str)
        if shard.pieces and (size >= budget or raw != was_raw):
            yield shard
            shard, size = Shard(shard.number + 1), 0
        shard.sources.append(source)
        shard.pieces.append(piece)
        size += 20 + len(piece.content) * (1 if raw else _TOKEN_COST)
        was_raw = raw
    if shard.pieces:
        yield shard


def write_shard(shard: Shard, folder: Folder, language: str, parser: str | None) -> None:
    """Save a shard's tokens, its own table of forms and its documents."""
    sources, pieces = shard.sources, shard.pieces
    raw = isinstance(pieces[0].content, str)
    if raw and parser and (sentences := list(parse(pieces, parser))):
        sources = [sources[number] for number, _ in sentences]
        pieces, raw = [piece for _, piece in sentences], False
    if raw:
        ids, forms, starts = running_text(pieces, language)
    else:
        ids, forms, starts, heads = _sentences(pieces, language)
        folder.save_array("heads", heads)
    forms = forms.str.normalize("NFC")
    after_break = ids[1:][(forms == tokens.BREAK).to_numpy()[ids[:-1]]]
    counts = {
        "form": forms,
        "count": np.bincount(ids, minlength=len(forms)),
        "initial": np.bincount(after_break, minlength=len(forms)),
    }
    names = tokens.series([piece.name for piece in pieces])
    documents = pl.DataFrame({"start": starts, "source": sources, "name": names})
    folder.save_array("tokens", ids)
    folder.save_table("forms", pl.DataFrame(counts))
    folder.save_table("documents", documents.drop_nulls())
    folder.manifest["length"] = len(ids)


def running_text(pieces: list[Piece], language: str) -> tuple[np.ndarray, pl.Series, np.ndarray]:
    """Token ids with a break between sentences, their forms, and where each piece starts."""
    texts = [tokens.BREAK * (name is not None) + cast(str, text) for name, text in pieces]
    flat, sizes = tokens.tokenise(tokens.series([*texts, tokens.BREAK]), language)
    ids, forms = tokens.number(flat)
    ids, break_id = ids[:-1], ids[-1]
    ends = tokens.sentence_ends(ids, forms) + 1
    ends = ends[(ends == len(ids)) | (ids[np.minimum(ends, len(ids) - 1)] != break_id)]
    starts = offsets_of(sizes)[: len(pieces)]
    starts += np.searchsorted(ends, starts, side="right")
    return np.insert(ids, ends, break_id), forms.str.replace(r"^[^\S\n]|\x00", " "), starts


def _sentences(
    pieces: list[Piece], language: str
) -> tuple[np.ndarray, pl.Series, np.ndarray, np.ndarray]:
    """The same for annotated sentences, with each token's distance to its head.

    Tokenisers disagree about hyphens. Tokens are cut and joined here until they are the ones
    that raw text and queries would give, and their annotations follow them.
    """
    rows: list[Token] = []
    firsts = []
    for piece in pieces:
        firsts.append(len(rows))
        rows += [(tokens.BREAK, "", "", "", "", 0), *cast(list[Token], piece.content)]
    *columns, distances = zip(*rows, strict=True)
    table = pl.DataFrame(
        dict(zip(["text", *ANNOTATIONS], map(tokens.series, map(list, columns)), strict=True))
    )
    text = pl.col("text")
    hyphen = (text == "-") & text.shift(-1).str.contains(r"^[\p{L}\p{N}]").fill_null(False)
    joined = pl.when(hyphen).then(pl.lit("")).when(hyphen.shift(1)).then("-" + text).otherwise(text)
    flat, sizes = tokens.tokenise(table.select(joined).to_series(), language)
    parts = Ragged.ranges(offsets_of(sizes)[:-1], sizes)

    # The last word among a token's parts carries its annotation, and the others depend on it.
    word = tokens.is_word(flat)
    carriers = parts.offsets[1:] - 1
    carriers[parts.rows[word]] = parts.values[word]
    carried = carriers[parts.rows] == parts.values
    heads = carriers[np.arange(len(rows)) + np.array(distances)]
    heads = np.where(carried, heads[parts.rows], carriers[parts.rows]) - parts.values

    table = table[parts.rows].with_columns(
        text=flat, word=word, carried=carried, whole=sizes[parts.rows] == 1
    )
    mark = ~pl.col("carried") & ~pl.col("word")
    table = table.with_columns(
        lemma=pl.when("whole").then("lemma").otherwise(pl.lit("")),
        pos=pl.when(mark & (pl.col("pos") != "")).then(pl.lit("PUNCT")).otherwise("pos"),
        relation=pl.when(pl.col("carried") | (pl.col("relation") == ""))
        .then("relation")
        .otherwise(pl.when(mark).then(pl.lit("punct")).otherwise(pl.lit("compound"))),
    )
    form = pl.concat_str("text", *ANNOTATIONS, separator=SEPARATOR).str.strip_chars_end(SEPARATOR)
    ids, forms = tokens.number(table.select(form).to_series())
    return ids, forms, parts.offsets[firsts], heads.astype(np.int32)
