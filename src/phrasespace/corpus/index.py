"""The memory-mapped index: the corpus as form ids, and where each word occurs."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import chain, islice, product
from operator import or_
from typing import Any
from uuid import UUID, uuid4

import numpy as np
import polars as pl

from phrasespace.corpus.lexicon import Flag, Lexicon
from phrasespace.corpus.tokens import PUNCTUATION
from phrasespace.errors import UnknownTermError
from phrasespace.ragged import Ragged
from phrasespace.storage import Columns, Folder
from phrasespace.work import Crew, Item, Result, blocks

LONGEST_TERM = 50
# Occurrences in one document that are this close, in tokens, belong to one burst.
BURST_GAP = 200
_MOST_READINGS = 16
_TERMS_AT_ONCE = 100
_POSITIONS_AT_ONCE = 250_000
_POSTINGS_MAPPED = 30_000_000
# The arrays that a block of work reads a small part of, and seldom the same part as the next.
_READ_IN_PASSING = ("postings", "context_means")


@dataclass(frozen=True)
class Term:
    """A word or phrase that was looked up. `words` is None if the corpus lacks one of them."""

    text: str
    spellings: list[str]
    words: np.ndarray | None
    positions: np.ndarray
    unknown: str | None = None
    # For a phrase with gaps: each token's distance to its governor. See `gapped`.
    governors: np.ndarray | None = None

    @property
    def absence(self) -> str:
        """Why the term has no occurrences."""
        if not self.spellings:
            return f"{self.text!r} has no words"
        if len(self.spellings) > LONGEST_TERM:
            return f"A term has at most {LONGEST_TERM} words, not {len(self.spellings):,}"
        return f"{self.unknown or self.text!r} does not occur in the corpus"


class Index(Lexicon):
    """A lexicon, with where its words occur."""

    def __init__(self, folder: Folder) -> None:
        super().__init__(folder)
        self.tokens = folder.array("tokens")
        self.form_words = folder.array("form_words")
        self.postings = Ragged(folder.array("postings"), folder.array("word_offsets"))
        self.document_starts = folder.array("document_starts")
        self.annotations: list[str] = folder.manifest["corpus"]["annotations"]
        # A row for each form id: text, and the annotations that the corpus has.
        self.forms = Columns(folder, "forms")
        self._documents = Columns(folder, "documents")
        self._name = uuid4()

    def __reduce__(self) -> tuple[Callable[..., "Index"], tuple[Any, ...]]:
        return _arrived, (self._name, self.folder)

    @property
    def counts(self) -> np.ndarray:
        """How often each word occurs. Ids are in falling order of this."""
        return self.postings.sizes

    def forms_at(self, positions: np.ndarray) -> np.ndarray:
        return self.tokens.take(positions, mode="clip")

    def words_at(self, positions: np.ndarray) -> np.ndarray:
        """Word ids, which are negative for punctuation and for a sentence break."""
        return self.form_words.take(self.forms_at(positions))

    def text(self, spans: Ragged) -> pl.Series:
        """The text of each list of positions, on one line."""
        pieces = pl.DataFrame(
            {"row": spans.rows, "text": self.forms.gather("text", self.forms_at(spans.values))}
        )
        joined = pieces.group_by(pl.col("row").set_sorted()).agg(pl.col("text").str.join(""))
        texts = pl.repeat("", len(spans), eager=True).scatter(joined["row"], joined["text"])
        return texts.str.replace_all(r"\s+", " ").str.strip_chars()

    def document_at(self, positions: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.document_starts, positions, side="right") - 1

    def source_at(self, positions: np.ndarray) -> pl.Series:
        """The file and document of each position, as 'file#document'."""
        rows = self.document_at(positions)
        source, name = (self._documents.gather(column, rows) for column in ("source", "name"))
        files = pl.Series([source["name"] for source in self.folder.manifest["sources"]])
        return files.gather(source) + "#" + name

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

    @cached_property
    def verb_counts(self) -> np.ndarray:
        """How often each verb occurs, in all the forms that count under it."""
        totals = np.zeros_like(self.counts)
        np.add.at(totals, self.verbs, self.counts)
        return totals

    @cached_property
    def content_words(self) -> int:
        """How many tokens are content words."""
        return int(self.counts[self.with_flag(Flag.CONTENT)].sum())

    def first_counts(self, phrases: np.ndarray) -> np.ndarray:
        """The count of each row's first word, in all its forms where it counts as a verb."""
        first = phrases[:, 0]
        as_verb = self.is_verb(first, phrases[:, 1])
        return np.where(as_verb, self.verb_counts[first], self.counts[first])

    def stretches(self, word: int) -> list[np.ndarray]:
        """A word's positions as they are stored, in parts that are small enough to work on."""
        positions = self.postings[word]
        return np.split(positions, range(_POSITIONS_AT_ONCE, len(positions), _POSITIONS_AT_ONCE))

    def sift(self, words: np.ndarray, test: Callable[[np.ndarray], np.ndarray]) -> Ragged:
        """Each word's positions that pass a test. Those that fail are never all in memory."""
        parts = [Ragged.of([])]
        for block in blocks(self.counts[words], _POSITIONS_AT_ONCE):
            # Only a block's last word can be commoner than a whole block.
            others = self.postings.take(words[block][:-1])
            last = (each.astype(np.int64) for each in self.stretches(words[block][-1]))
            parts.append(others.keep(test(others.values)))
            parts.append(Ragged.of([np.concatenate([each[test(each)] for each in last])]))
        return Ragged.joined(parts)

    def word_blocks(self, words: np.ndarray, work: np.ndarray, budget: int) -> list[np.ndarray]:
        """Words in blocks of equal work, or fewer where a sample would map much of the postings."""
        mapped = self.counts[words] * budget // _POSTINGS_MAPPED
        return [words[block] for block in blocks(np.maximum(work, mapped), budget)]

    def sweep(
        self,
        crew: Crew,
        description: str,
        function: Callable[[Item], Result],
        items: Sequence[Item],
    ) -> Iterator[Result]:
        """Spread work that reads the index, and let go of pages after each item."""

        def run(item: Item) -> Result:
            result = function(item)
            self.folder.release(*_READ_IN_PASSING)
            return result

        return crew.counting(description, crew.spread(run, items), len(items))

    def find(self, words: np.ndarray) -> np.ndarray:
        """Every position where the words occur in a row, in order. Overlaps all count.

        A single word's positions are not copied, so they may be unsigned.
        """
        if len(words) == 1:
            return self.postings[words[0]]
        options = [words[slot : slot + 1] for slot in range(len(words))]
        if self.is_verb(words[0], words[1]):
            options[0] = np.flatnonzero(self.verbs == self.verbs[words[0]])
        rarest, *others = sorted(
            range(len(words)), key=lambda slot: (words[slot] < 0, self.counts[options[slot]].sum())
        )

        def matches(stretch: np.ndarray) -> np.ndarray:
            for slot in others:
                found = self.words_at(np.add(stretch, slot - rarest, dtype=np.int64))
                stretch = stretch.compress(reduce(or_, (found == word for word in options[slot])))
            return np.subtract(stretch, rarest, dtype=np.int64)

        parts = [part for word in options[rarest] for part in self.stretches(word)]
        crew = Crew.of() if len(parts) > 2 * len(options[rarest]) else Crew()
        return np.sort(np.concatenate(list(crew.map(matches, parts))), kind="stable")

    def read(
        self, texts: Sequence[str]
    ) -> Iterator[tuple[list[str], str | None, list[np.ndarray]]]:
        """For each text: its spellings, the first unknown one, and the word ids it can stand for.

        Punctuation at either end is dropped. Inside, it stands for any punctuation.
        """
        split, spellings = self.split(texts)
        readings, spelt = self.readings(spellings), [*spellings, ""]
        for row in range(len(texts)):
            ids = split[row]
            inside = np.flatnonzero(ids != PUNCTUATION)
            ids = ids[inside[0] : inside[-1] + 1] if len(inside) else inside
            options = [[PUNCTUATION] if i == PUNCTUATION else readings[i] for i in ids]
            unknown = next((spelt[i] for i in ids if i >= 0 and len(readings[i]) == 0), None)
            most = _MOST_READINGS if 0 < len(ids) <= LONGEST_TERM else 0
            choices = [np.array(words) for words in islice(product(*options), most)]
            yield [spelt[i] for i in ids], unknown, choices

    def look_up(self, texts: Sequence[str]) -> list[Term]:
        """Each text's words and occurrences, under the reading that occurs most."""

        def term(read: tuple[str, tuple[list[str], str | None, list[np.ndarray]]]) -> Term:
            text, (spellings, unknown, readings) = read
            found = ((self.canonical(words), self.find(words)) for words in readings)
            words, positions = max(
                found, key=lambda each: len(each[1]), default=(None, np.empty(0, np.int64))
            )
            return Term(text, spellings, words, positions, unknown)

        def terms(part: slice) -> list[Term]:
            return list(map(term, read[part]))

        read = list(zip(texts, self.read(texts), strict=True))
        parts = Crew.of().map(terms, blocks(np.ones(len(read), int), _TERMS_AT_ONCE))
        return list(chain.from_iterable(parts))

    def known_term(self, text: str) -> Term:
        """A term whose words all occur in the corpus, or an error that says which does not."""
        (term,) = self.look_up([text])
        if term.words is None:
            hint = self.suggestion(term.unknown) if term.unknown else ""
            raise UnknownTermError(f"{term.absence}.{hint}")
        return term


_sent: dict[UUID, Index] = {}


def _arrived(name: UUID, folder: Folder) -> Index:
    """An index that was sent to this process. The tasks of one build share one, and its tables."""
    if (index := _sent.get(name)) is None:
        forget_sent()
        index = _sent[name] = Index(folder)
    index.folder.manifest |= folder.manifest
    return index


def forget_sent() -> None:
    _sent.clear()
