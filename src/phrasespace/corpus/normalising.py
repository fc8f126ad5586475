"""From spellings to words: lemmas and stop words."""

import re
from collections.abc import Callable
from functools import cache

import polars as pl

from phrasespace.corpus import english
from phrasespace.corpus.tags import CLOSED
from phrasespace.errors import InputError, warn

LEMMA_CHOICES = ("auto", "none")

# Without a list or tags, stop words are the short words among the commonest.
_MOST_STOP_WORDS = 130
_STOP_WORD_LETTERS = 5
_STOP_WORD_SHARE = 0.45


def check_language(language: str, lemmas: str) -> None:
    from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

    if not re.fullmatch(r"[a-z]{2,3}", language):
        raise InputError(f"Give the language as an ISO 639 code, like en or de, not {language!r}.")
    if lemmas == "auto" and language not in SUPPORTED_LANGUAGES:
        warn(
            f"There is no lemma dictionary for {language!r}, so inflected forms count as "
            "different words unless the corpus has lemmas."
        )


@cache
def _dictionary(language: str) -> Callable[[str], str]:
    from simplemma.strategies import DictionaryLookupStrategy
    from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

    if language not in SUPPORTED_LANGUAGES:
        return lambda spelling: spelling
    lookup = DictionaryLookupStrategy().get_lemma
    return lambda spelling: (lookup(spelling, language) or spelling).lower()


def dictionary_lemmas(spellings: pl.Series, language: str) -> pl.Series:
    lemma = _dictionary(language)
    return pl.Series([lemma(spelling) for spelling in spellings.to_list()], dtype=pl.String)


def lemmatise(spellings: pl.Series, language: str, cased: pl.Series | None = None) -> pl.Series:
    """The word for each folded spelling. `cased` has each as usually written: Essen, essen."""
    if language != "en":
        return dictionary_lemmas(spellings if cased is None else cased, language)
    stop_words = list(english.STOP_WORDS)
    plurals = (spellings.str.contains(english.PLURAL) & ~spellings.is_in(stop_words)).arg_true()
    lemmas = dictionary_lemmas(spellings.gather(plurals), language)
    # "cans" and "wills" must not vanish into the stop words "can" and "will".
    keep = ~lemmas.is_in(stop_words)
    return spellings.clone().scatter(plurals.filter(keep), lemmas.filter(keep))


def stop_words(words: pl.DataFrame, language: str, own: list[str] | None, total: int) -> pl.Series:
    """Which of some words, commonest first, are stop words: by list, else tags, else frequency."""
    if own is not None:
        return words["word"].is_in(own)
    if language == "en":
        return words["word"].is_in(list(english.STOP_WORDS))
    count = pl.col("count")
    frequent = (
        (pl.col("id") < _MOST_STOP_WORDS)
        & (count.cum_sum() - count < _STOP_WORD_SHARE * total)
        & (pl.col("word").str.len_chars() <= _STOP_WORD_LETTERS)
        & (pl.col("capitalised") < 0.5)
    )
    tagged = pl.col("pos").is_not_null() & (pl.col("pos") != "X")
    rule = pl.when(tagged).then(pl.col("pos").is_in(CLOSED)).otherwise(frequent)
    return words.select(rule).to_series()
