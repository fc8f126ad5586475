"""Telling set expressions from the other things that are unlike their words.

A name, a piece of a longer phrase and a line from a template all score as idioms. Each gets a
flag here, and the default list is the phrases without one.
"""

import numpy as np
import polars as pl

from phrasespace.corpus import english
from phrasespace.corpus.candidates import LONGEST, WORD_COLUMNS, Phrases
from phrasespace.corpus.index import Index
from phrasespace.corpus.lexicon import Flag
from phrasespace.corpus.tokens import SENTENCE_BREAK
from phrasespace.corpus.windows import Windows
from phrasespace.idioms.cues import HYPHEN, solid_share
from phrasespace.idioms.scoring import content_pmi
from phrasespace.ragged import Ragged, runs

FLAGS = {
    "name": "it is usually capitalised, like a name",
    "narrow": "it occurs in too few separate passages",
    "boilerplate": "it keeps occurring in the same sentence",
    "fragment": "it is usually part of a longer phrase",
    "loose": "it is a free combination with a quantifier, number or other general word",
    "one word": "it nearly always has hyphens, or is usually written solid",
    "bound": "its words hardly occur without it, as in a phrase from another language",
}
# Phrases with these flags are whole expressions all the same.
WHOLE = ("one word", "bound")
LOWEST_NPMI = 0.25
FEWEST_PASSAGES = 3
_SAMPLE = 100
_CAPITALISED_SHARE = 0.4
_SAME_NEIGHBOUR_SHARE = 0.5
_SAME_NEXT_WORD_SHARE = 0.8
_HYPHENATED_SHARE, _SOLID_SHARE = 0.8, 0.5
# A word is free if it has this share of the corpus, and this many times the phrase's count.
_FREE_FREQUENCY, _FREE_RATIO = 5e-6, 2
_OPENING_SHARE = 0.9
_DISTINCT_CONTEXT_SHARE = 0.6
# A longer phrase adds nothing to the one inside it unless it scores this much lower.
_EXTENSION_MARGIN = 0.1
_CAPITALISE_NOUNS = ("de", "lb")


def attract(index: Index, phrases: Phrases) -> np.ndarray:
    """Which phrases have words that occur together far more often than by chance."""
    surprise = -np.log(phrases.occurrences.sizes / index.postings.offsets[-1])
    return content_pmi(index, phrases) > LOWEST_NPMI * surprise


class Screen:
    def __init__(self, windows: Windows) -> None:
        self.windows, self.index = windows, windows.index

    def _kinds(self, words: np.ndarray) -> dict[str, np.ndarray]:
        """Which of some words are general, long, links or units of time."""
        distinct, places = np.unique(words, return_inverse=True)
        word = pl.col("word")
        general, links, times = word.str.contains(r"\d|^.$"), pl.lit(True), pl.lit(False)
        if self.index.language == "en":
            general |= word.is_in(list(english.GENERAL_WORDS)) | word.str.contains(english.ADVERB)
            links, times = word.is_in(list(english.LINKS)), word.is_in(list(english.TIME_UNITS))
        # "ad", "en" and "et" are common enough, but as parts of such phrases.
        kinds = {"general": general, "long": word.str.len_chars() > 2, "link": links, "time": times}
        table = self.index.words.gather("word", distinct).to_frame().with_columns(**kinds)
        return {name: table[name].to_numpy()[places] for name in kinds}

    def flags(self, phrases: Phrases, patterns: pl.Series | None) -> pl.Series:
        """Each phrase's flag, or null."""
        index, words = self.index, phrases.words
        least = np.maximum(
            _FREE_RATIO * phrases.occurrences.sizes, _FREE_FREQUENCY * index.postings.offsets[-1]
        )
        whole, phrases = phrases, phrases.thin(_SAMPLE)
        (starts, lengths), occurrences = phrases.spans(), phrases.occurrences
        sample, ends = Ragged(starts, occurrences.offsets), starts + lengths
        left, right = (self.windows.around(edge, 1, 2) for edge in (starts, ends - 1))
        near = np.hstack([left[:, :2], right[:, 2:]]).astype(np.int64)
        # Two content words on each side stand for the sentence.
        sentences = near @ np.array([1, 1_000_003, 998_244_353, 77_777_777_777]) % (2**40 - 87)
        content, kinds = index.has(words, Flag.CONTENT), self._kinds(words)
        hyphenated = index.folder.array("form_marks")[index.forms_at(ends - 1)] == HYPHEN
        tests = {
            "name": self._is_name(phrases, patterns),
            "narrow": sample.sums(index.burst_starts(occurrences)) < FEWEST_PASSAGES,
            "boilerplate": (_variety(sample, sentences)[0] < _DISTINCT_CONTEXT_SHARE)
            | self._is_heading(phrases, sample),
            "fragment": (index.has(words[:, -1], Flag.PARTICLE) & self._goes_on(sample, ends))
            | (_variety(sample, near[:, 0])[1] > _SAME_NEIGHBOUR_SHARE)
            | (_variety(sample, near[:, 2])[1] > _SAME_NEIGHBOUR_SHARE)
            | (~content & ~kinds["link"])[:, 1:-1].any(axis=1) & (words[:, 0] != words[:, -1]),
            "loose": (kinds["general"] & ~index.has(words, Flag.STOP)).any(axis=1)
            | kinds["time"][:, -1]
            | (False if patterns is None else _lacks_open_class(patterns)),
            "one word": (sample.means(hyphenated) > _HYPHENATED_SHARE)
            | (solid_share(index, whole) > _SOLID_SHARE),
            "bound": ~(content & kinds["long"] & (index.counts[words] >= least[:, None])).any(
                axis=1
            ),
        }
        first = np.select(list(tests.values()), range(len(tests)), len(tests))
        return pl.Series("flag", [*tests, None]).gather(first)

    def _goes_on(self, sample: Ragged, ends: np.ndarray) -> np.ndarray:
        """Whether nearly the same word always comes next, as "of" does after "growing out"."""
        following = self.index.words_at(ends).astype(np.int64)
        return _variety(sample, following)[1] > _SAME_NEXT_WORD_SHARE

    def _is_heading(self, phrases: Phrases, sample: Ragged) -> np.ndarray:
        """Whether several words nearly always open their sentence, as a template's do."""
        opens = self.index.words_at(sample.values - 1) == SENTENCE_BREAK
        opens &= self.index.folder.array("form_capitals")[self.index.forms_at(sample.values)]
        return (sample.means(opens) > _OPENING_SHARE) & (phrases.length > 2)

    def _is_name(self, phrases: Phrases, patterns: pl.Series | None) -> np.ndarray:
        index, sample = self.index, phrases.occurrences
        positions = np.array([phrases.at(slot) for slot in range(phrases.length)])
        capitals = index.folder.array("form_capitals")
        marked = np.array([capitals[index.forms_at(each)] for each in positions])
        marked &= index.words_at(positions - 1) != SENTENCE_BREAK
        if index.language in _CAPITALISE_NOUNS:
            # Any noun has a capital, so only two in a row mark a name.
            named = (marked[1:] & marked[:-1]).any(axis=0)
        else:
            named = marked.any(axis=0)
        is_name = sample.means(named) > _CAPITALISED_SHARE
        if patterns is not None:
            is_name |= patterns.str.contains("PROPN").fill_null(False).to_numpy()
        return is_name


def _lacks_open_class(patterns: pl.Series) -> np.ndarray:
    return (~patterns.str.contains(r"NOUN|VERB|ADJ|X")).fill_null(False).to_numpy()


def _variety(lists: Ragged, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each list, the share of its values that are distinct, and the commonest one's share."""
    keys, counts = runs(np.sort((lists.rows << 40 | values)[values >= 0]))
    commonest = np.zeros(len(lists), np.int64)
    np.maximum.at(commonest, keys >> 40, counts)
    return np.bincount(keys >> 40, minlength=len(lists)) / lists.sizes, commonest / lists.sizes


def extensions(listed: pl.DataFrame) -> pl.DataFrame:
    """The word ids of the likes of "mark a turning point", where "turning point" is listed too."""
    listed = listed.with_row_index()
    inner = listed.select(*WORD_COLUMNS, inner_score="score")
    padded = []
    for length in range(2, LONGEST):
        longer = listed.filter(pl.col(WORD_COLUMNS[length]) >= 0)
        for start in range(LONGEST - length + 1):
            part = [pl.col(name) for name in WORD_COLUMNS[start : start + length]]
            part += [pl.lit(-1, pl.Int32)] * (LONGEST - length)
            keys = longer.select("index", "score", **dict(zip(WORD_COLUMNS, part, strict=True)))
            matches = keys.join(inner, WORD_COLUMNS)
            padded.append(
                matches.filter(pl.col("score") > pl.col("inner_score") - _EXTENSION_MARGIN)
            )
    return listed.select(WORD_COLUMNS)[pl.concat(padded)["index"].unique()]
