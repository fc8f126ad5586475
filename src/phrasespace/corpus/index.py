"""The memory-mapped index: the corpus as form ids, and where each word occurs."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from itertools import islice, product

import numpy as np
import polars as pl

from phrasespace.corpus import tokens
from phrasespace.corpus.lexicon import Lexicon
from phrasespace.errors import InputError, UnknownTermError
from phrasespace.ragged import Ragged
from phrasespace.storage import Folder

LONGEST_TERM = 50
# Occurrences in one document that are this close, in tokens, belong to one burst.
BURST_GAP = 200
_MOST_READINGS = 16


class Flag(IntEnum):
    STOP = 1
    CONTENT = 2  # Not a stop word, and not a number.
    PARTICLE = 4
    VERB_FOLLOWER = 8
    LIGHT_VERB = 16


@dataclass(frozen=True)
class Term:
    """A word or phrase that was looked up. `words` is None if the corpus lacks one of them."""

    text: str
    spellings: list[str]
    words: np.ndarray | None
    positions: np.ndarray
    unknown: str | None = None

    @property
    def absence(self) -> str:
        """Why the term has no occurrences."""
        if not self.spellings:
            return f"{self.text!r} has no words"
        return f"{self.unknown or self.text!r} does not occur in the corpus"


class Index:
    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        self.lexicon = Lexicon(folder)
        self.tokens = folder.array("tokens")
        self.form_words = folder.array("form_words")
        self.postings = Ragged(folder.array("postings"), folder.array("word_offsets"))
        self.flags = folder.array("word_flags")
        self.verbs = folder.array("word_verbs")
        self.document_starts = folder.array("document_starts")
        self.annotations: list[str] = folder.manifest["corpus"]["annotations"]

    @property
    def counts(self) -> np.ndarray:
        """How often each word occurs. Ids are in falling order of this."""
        return self.postings.sizes

    @cached_property
    def forms(self) -> pl.DataFrame:
        """A row for each form id: text, and the annotations that the corpus has."""
        return self.folder.table("forms", ["text", *self.annotations]).rechunk()

    @cached_property
    def _documents(self) -> pl.DataFrame:
        return self.folder.table("documents")

    def has(self, words: np.ndarray, flag: int) -> np.ndarray:
        return (self.flags[words] & np.uint8(flag)) != 0

    def forms_at(self, positions: np.ndarray) -> np.ndarray:
        return self.tokens.take(positions, mode="clip")

    def words_at(self, positions: np.ndarray) -> np.ndarray:
        """Word ids, which are negative for punctuation and for a sentence break."""
        return self.form_words.take(self.forms_at(positions))

    def text(self, spans: Ragged) -> pl.Series:
        """The text of each list of positions, on one line."""
        pieces = pl.DataFrame(
            {"row": spans.rows, "text": self.forms["text"].gather(self.forms_at(spans.values))}
        )
        joined = pieces.group_by(pl.col("row").set_sorted()).agg(pl.col("text").str.join(""))
        texts = pl.repeat("", len(spans), eager=True).scatter(joined["row"], joined["text"])
        return texts.str.replace_all(r"\s+", " ").str.strip_chars()

    def document_at(self, positions: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.document_starts, positions, side="right") - 1

    def source_at(self, positions: np.ndarray) -> pl.Series:
        """The file and document of each position, as 'file#document'."""
        documents = self._documents[self.document_at(positions)]
        files = pl.Series([source["name"] for source in self.folder.manifest["sources"]])
        return files.gather(documents["source"]) + "#" + documents["name"]

    def burst_starts(self, occurrences: Ragged) -> np.ndarray:
        """Which occurrences open a burst. One passage that repeats a phrase is one witness."""
        positions = occurrences.values
        starts = np.ones(len(positions), bool)
        close = np.flatnonzero(np.diff(positions) <= BURST_GAP)
        starts[close + 1] = self.document_at(positions[close]) != self.document_at(
            positions[close + 1]
        )
        starts[occurrences.offsets[:-1][occurrences.sizes > 0]] = True
        return starts

    def is_verb(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Whether a phrase's first word counts under its verb, as *gave* does in *gave up*."""
        return self.has(second, Flag.VERB_FOLLOWER) | self.has(first, Flag.LIGHT_VERB)

    def canonical(self, words: np.ndarray) -> np.ndarray:
        """The word ids that a phrase is counted under."""
        if len(words) > 1 and self.is_verb(words[0], words[1]):
            return np.concatenate([self.verbs[words[:1]], words[1:]])
        return words

    def find(self, words: np.ndarray) -> np.ndarray:
        """Every position where the words occur in a row, in order. Overlaps all count."""
        options = [words[slot : slot + 1] for slot in range(len(words))]
        if len(words) > 1 and self.is_verb(words[0], words[1]):
            options[0] = np.flatnonzero(self.verbs == self.verbs[words[0]])
        slots = sorted(range(len(words)), key=lambda slot: self.counts[options[slot]].sum())
        positions = self.postings.take(options[slots[0]]).values - slots[0]
        for slot in slots[1:]:
            positions = positions[(self.words_at(positions + slot) == options[slot][:, None]).any(0)]
        return np.sort(positions, kind="stable")

    def look_up(self, texts: list[str]) -> list[Term]:
        split, spellings = self.lexicon.split(tokens.series(texts))
        readings, spelt = self.lexicon.readings(spellings), spellings.to_list()
        terms = []
        for row, text in enumerate(texts):
            ids = split[row]
            names, options = [spelt[i] for i in ids], [readings[i] for i in ids]
            unknown = next((spelt[i] for i in ids if len(readings[i]) == 0), None)
            if unknown or not names:
                terms.append(Term(text, names, None, np.empty(0, np.int64), unknown))
                continue
            choices = [np.array(words) for words in islice(product(*options), _MOST_READINGS)]
            found = [(self.canonical(words), self.find(words)) for words in choices]
            terms.append(Term(text, names, *max(found, key=lambda each: len(each[1]))))
        return terms

    def known_term(self, text: str) -> Term:
        """A term whose words all occur in the corpus, or an error that says which does not."""
        (term,) = self.look_up([text])
        if len(term.spellings) > LONGEST_TERM:
            raise InputError(f"A term has at most {LONGEST_TERM} words, not {len(term.spellings)}.")
        if term.words is None:
            close = self.lexicon.suggestions(term.unknown) if term.unknown else []
            hint = f" Did you mean {' or '.join(map(repr, close))}?" if close else ""
            raise UnknownTermError(f"{term.absence}.{hint}")
        return term
