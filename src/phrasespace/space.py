"""The `Space`: everything that can be asked of a built corpus."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from phrasespace.composition import senses
from phrasespace.composition.space_encoder import SpaceEncoder
from phrasespace.corpus import collocations, concordance, gapped
from phrasespace.corpus.candidates import Phrases, phrases_of
from phrasespace.corpus.index import Index
from phrasespace.corpus.leaders import leaders
from phrasespace.corpus.lexicon import Flag
from phrasespace.corpus.relations import Relations
from phrasespace.encoder import Texts, as_texts
from phrasespace.errors import InputError, UnknownTermError, check_choice, check_range
from phrasespace.files import PathLike
from phrasespace.idioms import listing
from phrasespace.idioms.explanation import Explanation, explain
from phrasespace.idioms.scoring import Scorer
from phrasespace.ragged import Ragged
from phrasespace.storage import Folder
from phrasespace.vectors import sketches
from phrasespace.vectors.contexts import ContextMeans
from phrasespace.vectors.counting import CountModel
from phrasespace.vectors.exemplars import Exemplars
from phrasespace.vectors.space_words import SpaceWords
from phrasespace.vectors.thesaurus import Thesaurus


class Space(SpaceEncoder):
    """A corpus with its index and vectors. `build` makes one, and `load` opens one.

    Queries return Polars DataFrames. `top` keeps the first rows; without it, all are returned.
    """

    def __init__(self, folder: Folder) -> None:
        self.path: Path = folder.path
        self.index = Index(folder)
        self.model = CountModel(self.index)
        super().__init__(SpaceWords(self.model))
        self.relations, self._thesaurus = Relations.of(self.index), Thesaurus(self.index)
        self._scorer = Scorer(ContextMeans(self.model))

    def __repr__(self) -> str:
        return f"<Space {str(self.path)!r}: {self.index.postings.offsets[-1]:,} words>"

    def phrases(
        self,
        *,
        top: int | None = None,
        measure: str = "log-likelihood",
        min_count: int | None = None,
        containing: str | None = None,
        exclude: Iterable[str] = (),
        length: int | None = None,
        pattern: str | None = None,
    ) -> pl.DataFrame:
        """phrase, count and score: the phrases of two to four words, most associated first.

        `measure` is log-likelihood, logdice, npmi or pmi. `pattern` is a sequence of tags, such
        as "ADJ|NOUN NOUN" or "JJ NN*".
        """
        check_range("top", top, 0)
        index, measure = self.index, collocations.measure_named(measure)
        controls = min_count, containing, list(as_texts(exclude)), length, pattern
        if top is not None and index.folder.has("leaders.parquet"):
            head = leaders(index, measure, min_count, length).lazy()
            if (
                len(chosen := collocations.select(index, head, *controls).head(top).collect())
                == top
            ):
                return collocations.present(chosen, top)
        chosen = collocations.select(index, index.folder.scan("candidates"), *controls).collect()
        return collocations.present(collocations.with_scores(index, chosen, measure), top)

    def idioms(
        self,
        phrases: Texts | None = None,
        *,
        top: int | None = None,
        min_count: int | None = None,
        containing: str | None = None,
        exclude: Iterable[str] = (),
        length: int | None = None,
        pattern: str | None = None,
        flagged: bool = False,
        method: PathLike = "default",
        ratings: PathLike | None = None,
        data: PathLike | None = None,
        seed: int = 0,
    ) -> pl.DataFrame:
        """phrase, count, score, low, high and each word's literality; 0 is idiom, 1 is literal.

        Without `phrases`, the corpus's own list, most idiomatic first. `flagged` keeps its names,
        fragments and boilerplate, with a `flag` column. With `phrases`, a row for each in order,
        and a `reason` where there is no score.

        `method` is one of the talk's models (add, mult, comb, word1, word2, weighted, multiply) or
        any composition, or the folder of a learned one. `ratings`, a set's name or a file, refits
        the weights of the default score or of one of those models, by cross-validation.
        """
        check_range("top", top, 0)
        name = (
            os.fspath(method) if os.path.exists(str(method).split(":")[0]) else str(method).lower()
        )
        other = listing.Method(name, self, self._scorer, ratings, data, seed)
        default = other.name == "default" and ratings is None
        if phrases is not None:
            if (
                flagged
                or exclude
                or any(x is not None for x in (min_count, containing, length, pattern))
            ):
                raise InputError(
                    "Given phrases get one row each, so they cannot be filtered as well. "
                    "Leave out --phrases, or the filters."
                )
            table = self.cues(phrases)
            return listing.present(table if default else other.rescore(table), "reason")[:top]
        if min_count is None and containing is None:
            min_count = listing.default_min_count(self.index)
        listed = self.index.folder.scan("idioms").filter(flagged | pl.col("flag").is_null())
        listed = collocations.select(
            self.index, listed, min_count, containing, list(as_texts(exclude)), length, pattern
        )
        table = listed[:top].collect() if default else other.rescore_list(listed.collect())[:top]
        return listing.present(table, *["flag"] * flagged, *["reason"] * (not default))

    def cues(self, phrases: Texts) -> pl.DataFrame:
        """What `idioms` gives for some phrases, with each cue behind the score and its variance."""
        return self._scorer.score_texts(list(as_texts(phrases)))

    def explain(self, phrase: str, *, topn: int = 8, examples: int = 5) -> Explanation:
        """A phrase's score, each word's part in it, its neighbours and example lines."""
        return explain(self._scorer, self, phrase, topn=topn, examples=examples)

    def count(self, term: str) -> int:
        """How often a word or phrase occurs, in any of its forms."""
        return len(gapped.look_up(self.index, [term])[0].positions)

    def concordance(
        self,
        term: str,
        *,
        top: int | None = None,
        sort: str = "source",
        sample: int | None = None,
        seed: int = 0,
        width: int = 12,
        collocate: str | None = None,
        relation: str | None = None,
    ) -> pl.DataFrame:
        """left, match, right and source, for each occurrence of a word or phrase.

        `sample` draws that many at random. `sort` is source, left, right, match, or literality,
        which runs from a phrase's most literal use to its most idiomatic. `collocate` and
        `relation` keep the lines behind a part of the word's sketch.
        """
        check_range("top", top, 0)
        check_choice("sort", sort, concordance.SORTS)
        found = gapped.known_term(self.index, term)
        positions, first = found.positions, top if sort == "source" else None
        if collocate is not None or relation is not None:
            enough = first if sample is None else None
            positions = sketches.positions_with(self.relations, term, collocate, relation, enough)
        drawn = concordance.draw(len(positions), sample, seed)
        shown = (positions if sample is None else positions[drawn])[:first]
        phrase = Phrases(np.array([found.words]), Ragged.of([shown]), found.governors)
        starts, lengths = phrase.spans()
        if sort != "literality":
            rows = concordance.order(self.index, starts, lengths, sort, top)
            return concordance.lines(self.index, starts[rows], lengths[rows], width)
        if phrase.length < 2:
            raise InputError(f"{term!r} is one word, and only a phrase can be literal or not.")
        values = self._scorer.by_occurrence(
            replace(phrase, occurrences=Ragged.of([positions])), drawn
        )
        rows = np.argsort(-values, kind="stable")[:top]
        lines = concordance.lines(self.index, starts[rows], lengths[rows], width)
        return lines.with_columns(literality=pl.Series(values[rows]).fill_nan(None))

    def sketch(
        self,
        word: str,
        *,
        versus: str | None = None,
        relation: str | None = None,
        min_count: int = 1,
        per_relation: int | None = None,
        top: int | None = None,
    ) -> pl.DataFrame:
        """relation, collocate, count and score (logDice): a word's collocates by relation.

        With `versus`, the difference between two words' sketches.
        """
        check_range("top", top, 0)
        layout = sketches.Layout(relation, min_count, per_relation, top)
        if versus is None:
            return sketches.sketch(self.relations, word, layout)
        return sketches.difference(self.relations, (word, versus), layout)

    def thesaurus(self, word: str, *, top: int | None = 20) -> pl.DataFrame:
        """word, similarity and count: the words whose sketches overlap most with a word's."""
        check_range("top", top, 0)
        number = self._content_word(word)
        words, scores = self._thesaurus.neighbours(number, top)
        labels = self.index.words.gather("word", words)
        return pl.DataFrame(
            {"word": labels, "similarity": scores, "count": self.index.counts[words]}
        )

    def senses(
        self,
        word: str,
        *,
        beside: str | None = None,
        clusters: int = 5,
        examples: int = 3,
        percent: float = 20.0,
        seed: int = 0,
        top: int | None = None,
    ) -> pl.DataFrame:
        """A word's induced senses: sense, share, typical words, and `examples` lines of each.

        With `beside`, the exemplars of its dynamic prototype next to that word, best first.
        """
        check_range("top", top, 0)
        number = self._content_word(word)
        exemplars = Exemplars.of_word(self.model, number)
        if beside is None:
            return senses.describe_senses(exemplars, number, clusters, examples, seed)[:top]
        fit = senses.fit_to(exemplars, self._thesaurus, [self._content_word(beside)])
        return senses.describe_prototype(exemplars, number, fit, percent)[:top]

    def _content_word(self, word: str) -> int:
        number = sketches.one_word(self.index, word)
        if not self.index.has(np.array(number), Flag.CONTENT):
            raise InputError(f"This needs a content word, and {word!r} is a stop word or a number.")
        if number >= self.model.size:
            raise UnknownTermError(self.why_unknown(word))
        return number

    def count_vector(self, term: str, *, weighting: str | None = None) -> pl.DataFrame:
        """context and weight: a word's or phrase's count vector before SVD, heaviest first."""
        found = self.index.known_term(term)
        if len(found.positions) == 0:
            raise UnknownTermError(f"{found.absence}.")
        ((_, group),) = phrases_of([found])
        row = self.model.weighted(self.model.counts(group.occurrences, group.length), weighting)
        contexts = self.words.labels.gather(self.model.windows.words[row.indices])
        table = pl.DataFrame({"context": contexts, "weight": row.data.astype(float)})
        return table.sort("weight", "context", descending=[True, False])

    def literality(self, phrases: Texts) -> np.ndarray:
        return self.idioms(phrases)["score"].to_numpy()
