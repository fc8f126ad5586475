"""The `Space`: everything that can be asked of a built corpus."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl

from phrasespace.composition.space_encoder import SpaceEncoder
from phrasespace.corpus import collocations, concordance
from phrasespace.corpus.candidates import phrases_of
from phrasespace.corpus.index import Index
from phrasespace.encoder import Texts, as_texts
from phrasespace.errors import InputError, UnknownTermError, check_range
from phrasespace.idioms import listing
from phrasespace.idioms.explanation import Explanation, explain
from phrasespace.idioms.scoring import Scorer
from phrasespace.storage import Folder
from phrasespace.vectors.contexts import ContextMeans
from phrasespace.vectors.counting import CountModel
from phrasespace.vectors.space_words import SpaceWords


class Space(SpaceEncoder):
    """A corpus with its index and vectors. `build` makes one, and `load` opens one.

    Queries return Polars DataFrames. `top` keeps the first rows; without it, all are returned.
    """

    def __init__(self, folder: Folder) -> None:
        self.path: Path = folder.path
        self.index = Index(folder)
        self.model = CountModel(self.index)
        super().__init__(SpaceWords(self.model))
        self._scorer = Scorer(ContextMeans(self.model))

    def __repr__(self) -> str:
        return f"<Space {str(self.path)!r}: {self.index.postings.offsets[-1]:,} words>"

    @cached_property
    def _candidates(self) -> pl.DataFrame:
        return self.index.folder.table("candidates")

    @cached_property
    def _idioms(self) -> pl.DataFrame:
        return self.index.folder.table("idioms")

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
        chosen = collocations.select(
            self.index, self._candidates, min_count, containing, exclude, length, pattern
        )
        return collocations.rank(self.index, chosen, measure, top)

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
    ) -> pl.DataFrame:
        """phrase, count, score, low, high and each word's literality; 0 is idiom, 1 is literal.

        Without `phrases`, the corpus's own list, most idiomatic first. `flagged` keeps its names,
        fragments and boilerplate, with a `flag` column. With `phrases`, a row for each in order,
        and a `reason` where there is no score.
        """
        check_range("top", top, 0)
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
            terms = self.index.look_up(list(as_texts(phrases)))
            return listing.present(self._scorer.score_terms(terms), "reason")[:top]
        if min_count is None and containing is None:
            min_count = listing.default_min_count(self.index)
        table = self._idioms if flagged else self._idioms.filter(pl.col("flag").is_null())
        table = collocations.select(
            self.index, table, min_count, containing, exclude, length, pattern
        )
        return listing.present(table, *["flag"] * flagged)[:top]

    def explain(self, phrase: str, *, topn: int = 8, examples: int = 5) -> Explanation:
        """A phrase's score, each word's part in it, its neighbours and example lines."""
        return explain(self._scorer, self, phrase, topn=topn, examples=examples)

    def count(self, term: str) -> int:
        """How often a word or phrase occurs, in any of its forms."""
        return len(self.index.look_up([term])[0].positions)

    def concordance(
        self,
        term: str,
        *,
        top: int | None = None,
        sort: str = "source",
        sample: int | None = None,
        seed: int = 0,
        width: int = 12,
    ) -> pl.DataFrame:
        """left, match, right and source, for each occurrence of a word or phrase.

        `sample` draws that many at random. `sort` is source, left, right or match.
        """
        check_range("top", top, 0)
        found = self.index.known_term(term)
        length = len(found.spellings)
        positions = concordance.choose(
            self.index, found.positions, length, sort=sort, sample=sample, seed=seed, top=top
        )
        return concordance.lines(self.index, positions, length, width)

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

    def literality(self, phrases: list[str]) -> np.ndarray:
        return self.idioms(phrases)["score"].to_numpy()
