"""Merging the shards' forms, and grouping forms into spellings and words.

A **form** is a token as written, with any annotations. A **spelling** is a form without case or
typography. A **word** is a lemma, and is what gets counted.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import polars as pl

from phrasespace.corpus import english, normalising, tokens
from phrasespace.corpus.shards import ANNOTATIONS, SEPARATOR
from phrasespace.corpus.tokens import PUNCTUATION, SENTENCE_BREAK


@dataclass(frozen=True)
class Vocabulary:
    """Three tables. A form's or a word's id is its row, and common ones come first."""

    forms: pl.DataFrame
    spellings: pl.DataFrame
    words: pl.DataFrame


def merge_forms(tables: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """Total counts, with the sentence break first. Only a few shards are held at a time."""

    def total(parts: list[pl.DataFrame]) -> pl.DataFrame:
        return pl.concat(parts).group_by("form").agg(pl.col("count", "initial").sum())

    held = [pl.DataFrame({"form": [tokens.BREAK], "count": [0], "initial": [0]})]
    for table in tables:
        held.append(table)
        if sum(map(len, held[1:])) > max(2_000_000, len(held[0])):
            held = [total(held)]
    return total(held).sort(
        pl.col("form") != tokens.BREAK, "count", "form", descending=[False, True, False]
    )


def commonest(table: pl.DataFrame, key: str, value: str) -> pl.DataFrame:
    """For each key, its value with the highest count. A tie goes to lower case."""
    counts = table.drop_nulls(value).group_by(key, value).agg(pl.col("count").sum())
    best = counts.filter(pl.col("count") == pl.col("count").max().over(key))
    return best.group_by(key).agg(pl.col(value).max())


def group_forms(
    merged: pl.DataFrame, *, language: str, lemmas: str, stop_words: list[str] | None
) -> Vocabulary:
    names = ["text", *ANNOTATIONS]
    fields = merged["form"].str.split_exact(SEPARATOR, len(ANNOTATIONS)).struct.rename_fields(names)
    forms = merged.hstack(fields.struct.unnest()).with_columns(
        pl.col(ANNOTATIONS).replace("", None)
    )
    written = tokens.bare(forms["text"])
    forms = forms.with_columns(
        written=written,
        spelling=tokens.fold(forms["text"]),
        capital=written.str.contains(r"^\p{Lu}"),
    )
    forms = forms.with_columns(word=_words_of(forms, language, lemmas))
    worded = forms.drop_nulls("word")

    inside = pl.col("count") - pl.col("initial")
    words = (
        worded.group_by("word")
        .agg(
            pl.col("count").sum(),
            capitalised=((inside * pl.col("capital")).sum() / inside.sum()).fill_nan(0),
        )
        .join(commonest(worded, "word", "written"), on="word")
        .join(commonest(worded, "word", "pos"), on="word", how="left")
        .sort("count", "word", descending=[True, False])
    )
    own = None
    if stop_words is not None:
        listed = tokens.fold(tokens.tokenise(pl.Series(stop_words, dtype=pl.String), language)[0])
        chosen = pl.col("spelling").is_in(listed.drop_nulls().implode())
        own = worded.filter(chosen)["word"].to_list()
    words = words.with_columns(
        pl.col("capitalised").cast(pl.Float32),
        stop=normalising.stop_words(words, language, own),
        verb=_verbs(words["word"], language, lemmas),
    )

    ids = forms["word"].cast(pl.Enum(words["word"])).to_physical().cast(pl.Int32)
    forms = forms.with_columns(word=ids.fill_null(PUNCTUATION).scatter(0, SENTENCE_BREAK))
    spellings = (
        forms.drop_nulls("spelling")
        .group_by("spelling", "word")
        .agg(pl.col("count").sum())
        .sort("spelling", "count", "word", descending=[False, True, False])
    )
    return Vocabulary(forms, spellings.drop("count"), words)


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


def _verbs(words: pl.Series, language: str, lemmas: str) -> pl.Series:
    """For each word, the id of the verb that it may be a form of; else its own id."""
    own = np.arange(len(words), dtype=np.int32)
    if language != "en" or lemmas == "none":
        return pl.Series(own)
    open_class = ~words.is_in(list(english.STOP_WORDS))
    rows = (open_class & words.str.contains(r"^[a-z]{3,}$")).arg_true()
    bases = normalising.dictionary_lemmas(words.gather(rows), language)
    table = pl.DataFrame({"id": rows.cast(pl.Int32), "base": bases})
    known = pl.DataFrame({"base": words, "base_id": own}).filter(open_class)
    table = table.join(known, on="base", how="left")
    # Where the base form never occurs, the commonest form stands for it.
    verb = table.select(pl.coalesce("base_id", pl.col("id").min().over("base"))).to_series()
    own[table["id"].to_numpy()] = verb.to_numpy()
    return pl.Series(own[own])
