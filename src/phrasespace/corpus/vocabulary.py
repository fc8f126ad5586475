"""Merging the shards' forms, and grouping forms into spellings and words.

A **form** is a token as written, with any annotations. A **spelling** is a form without case or
typography. A **word** is a lemma, and is what gets counted.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from phrasespace.corpus import english, normalising, tokens
from phrasespace.corpus.shards import ANNOTATIONS, SEPARATOR
from phrasespace.corpus.tokens import PUNCTUATION, SENTENCE_BREAK
from phrasespace.storage import Folder, spilling
from phrasespace.storage.spilling import Spill


@dataclass(frozen=True)
class Vocabulary:
    """Three tables. A form's or a word's id is its row, and common ones come first."""

    forms: Spill
    spellings: Spill
    words: Spill


def commonest(table: pl.DataFrame, key: str, value: str) -> pl.DataFrame:
    """For each key, its value with the highest count. A tie goes to lower case."""
    counts = table.drop_nulls(value).group_by(key, value).agg(pl.col("count").sum())
    best = counts.filter(pl.col("count") == pl.col("count").max().over(key))
    return best.group_by(key).agg(pl.col(value).max())


def merge_forms(
    tables: Iterable[pl.DataFrame],
    scratch: Folder,
    *,
    language: str,
    lemmas: str,
    stop_words: list[str] | None,
) -> Vocabulary:
    """One vocabulary from the shards' tables of forms, with a part of it in memory at a time."""

    def keep(parts: Iterable[pl.DataFrame]) -> Spill:
        return Spill.of(parts, scratch)

    counted = keep(map(_with_spelling, _subtotals(tables)))
    forms = keep(_described(part, language, lemmas) for part in counted.grouped("spelling"))
    worded = forms.filter(pl.col("word").is_not_null())
    own = None
    if stop_words is not None:
        listed = tokens.fold(tokens.tokenise(pl.Series(stop_words, dtype=pl.String), language)[0])
        chosen = worded.filter(pl.col("spelling").is_in(listed.drop_nulls().implode()))
        own = chosen.collect()["word"].to_list()

    totals = worded.select("word", "count", "initial", "capital", "written", "pos")
    words = keep(map(_word_totals, totals.grouped("word")))
    words = keep(_numbered(words, language, own))

    passes = forms.passes
    matched = zip(
        forms.grouped("word", passes),
        words.select("word", "id").grouped("word", passes),
        strict=True,
    )
    forms = keep(_with_ids(*pair) for pair in matched)
    spelt = forms.select("spelling", "word", "count").filter(pl.col("spelling").is_not_null())
    spellings = keep(map(_readings, spelt.sorted("spelling")))
    order = (pl.col("form") != tokens.BREAK).cast(pl.Int8), -pl.col("count"), "form"
    forms = forms.select("form", "text", *ANNOTATIONS, "count", "initial", "capital", "word")
    return Vocabulary(keep(forms.sorted(*order)), spellings, words)


def _total(parts: list[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat(parts).group_by("form").agg(pl.col("count", "initial").sum())


def _subtotals(tables: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Counts for runs of shards, each run as long as its distinct forms allow."""
    held = [pl.DataFrame({"form": [tokens.BREAK], "count": [0], "initial": [0]})]
    for table in tables:
        if sum(map(len, held)) > 2 * spilling.ROWS_AT_ONCE:
            held = [_total(held)]
            if len(held[0]) > spilling.ROWS_AT_ONCE:
                yield held.pop()
        held.append(table)
    yield _total(held)


def _with_spelling(forms: pl.DataFrame) -> pl.DataFrame:
    text = forms["form"].str.split_exact(SEPARATOR, 0).struct[0]
    return forms.with_columns(spelling=tokens.fold(text))


def _described(part: pl.DataFrame, language: str, lemmas: str) -> pl.DataFrame:
    """All the forms of some spellings, with their totals, their fields and their words."""
    forms = part.group_by("form").agg(pl.col("count", "initial").sum(), pl.first("spelling"))
    forms = forms.sort("count", "form", descending=[True, False])
    names = ["text", *ANNOTATIONS]
    fields = forms["form"].str.split_exact(SEPARATOR, len(ANNOTATIONS)).struct.rename_fields(names)
    forms = forms.hstack(fields.struct.unnest()).with_columns(pl.col(ANNOTATIONS).replace("", None))
    written = tokens.bare(forms["text"])
    forms = forms.with_columns(written=written, capital=written.str.contains(r"^\p{Lu}"))
    return forms.with_columns(word=_words_of(forms, language, lemmas))


def _word_totals(forms: pl.DataFrame) -> pl.DataFrame:
    inside = pl.col("count") - pl.col("initial")
    capitalised = ((inside * pl.col("capital")).sum() / inside.sum()).fill_nan(0)
    return (
        forms.group_by("word")
        .agg(pl.col("count").sum(), capitalised=capitalised.cast(pl.Float32))
        .join(commonest(forms, "word", "written"), on="word")
        .join(commonest(forms, "word", "pos"), on="word", how="left")
    )


def _numbered(words: Spill, language: str, own: list[str] | None) -> Iterator[pl.DataFrame]:
    """The words in order of frequency, with their ids, and with the stop words marked."""
    total, first = words.select(pl.sum("count")).collect()["count"].sum(), 0
    for part in words.sorted(-pl.col("count"), "word"):
        part = part.with_columns(id=first + pl.int_range(pl.len(), dtype=pl.Int32))
        yield part.with_columns(stop=normalising.stop_words(part, language, own, int(total)))
        first += len(part)


def _with_ids(forms: pl.DataFrame, words: pl.DataFrame) -> pl.DataFrame:
    other = pl.when(pl.col("form") == tokens.BREAK).then(SENTENCE_BREAK).otherwise(PUNCTUATION)
    forms = forms.join(words, "word", "left")
    return forms.with_columns(word=pl.col("id").fill_null(other).cast(pl.Int32)).drop("id")


def _readings(forms: pl.DataFrame) -> pl.DataFrame:
    totals = forms.group_by("spelling", "word").agg(pl.col("count").sum())
    return totals.sort("spelling", "count", "word", descending=[False, True, False]).drop("count")


def _words_of(forms: pl.DataFrame, language: str, lemmas: str) -> pl.Series:
    """Each form's word: the corpus's own lemma, else the dictionary's."""
    if lemmas == "none":
        return forms["spelling"]
    given = tokens.fold(forms["lemma"].fill_null(""))
    if language == "en":
        # Taggers turn "swimming" into "swim" in some of its pools and not in others, and they
        # merge "his" with "he". Such forms stay as they are, as they do in raw text.
        spelling = forms["spelling"]
        kept = spelling.is_in(list(english.STOP_WORDS)) | (
            forms["relation"].is_in(["amod", "compound", "NMOD"])
            & spelling.str.contains(r"(?:ing|ed)$")
        )
        # Nor do they take the plural off a word that they have tagged as a name.
        kept = kept.fill_null(False) | ((forms["pos"] == "PROPN") & (given == spelling))
        given = given.set(kept.fill_null(False), None)
    forms = forms.with_columns(given=given)
    needed = forms.filter(pl.col("spelling").is_not_null() & pl.col("given").is_null())
    # Forms are in order of frequency, so the first is the usual way to write a spelling.
    usual = needed.unique("spelling", keep="first", maintain_order=True)
    cased = usual["written"].str.normalize("NFKC").str.replace_all("’", "'")
    found = usual.select(
        "spelling", found=normalising.lemmatise(usual["spelling"], language, cased)
    )
    forms = forms.join(found, on="spelling", how="left", maintain_order="left")
    word = pl.when(pl.col("spelling").is_not_null()).then(pl.coalesce("given", "found"))
    return forms.select(word).to_series()


def verbs_of(words: Spill, language: str, lemmas: str) -> np.ndarray:
    """For each word, the id of the verb that it may be a form of; else its own id."""
    own = np.arange(words.rows, dtype=np.int32)
    if language != "en" or lemmas == "none":
        return own
    word = pl.col("word")
    open_class = words.select("word", "id").filter(~word.is_in(list(english.STOP_WORDS)))
    table = pl.concat(
        part.with_columns(base=normalising.dictionary_lemmas(part["word"], language)).filter(
            word != pl.col("base")
        )
        for part in open_class.filter(word.str.contains(r"^[a-z]{3,}$"))
    )
    known = open_class.filter(word.is_in(table["base"].implode())).collect()
    table = table.join(known.select(base="word", base_id="id"), on="base", how="left")
    # Where the base form never occurs, the commonest form stands for it.
    verb = table.select(pl.coalesce("base_id", pl.col("id").min().over("base"))).to_series()
    own[table["id"].to_numpy()] = verb.to_numpy()
    return own[own]
