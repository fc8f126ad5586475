"""Building the index: shards are tokenised apart, then joined under one vocabulary."""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import chain

import numpy as np
import polars as pl

from phrasespace.corpus import english
from phrasespace.corpus.lexicon import Flag
from phrasespace.corpus.shards import ANNOTATIONS, Shard, batch, write_shard
from phrasespace.corpus.sources import Sources
from phrasespace.corpus.tokens import Codebook
from phrasespace.corpus.vocabulary import Vocabulary, group_forms, merge_forms
from phrasespace.errors import InputError, require, some
from phrasespace.ragged import Ragged, offsets_of, runs
from phrasespace.storage import Folder
from phrasespace.work import Crew, blocks

_POSTINGS_AT_ONCE = 16_000_000


def build_index(
    sources: Sources,
    folder: Folder,
    crew: Crew,
    *,
    language: str,
    lemmas: str,
    stop_words: list[str] | None,
    parse: str | None,
) -> None:
    """Write the arrays and tables that `Index` reads."""
    shards = folder.scratch("shards")
    lengths = []
    with crew.bar("Parsing" if parse else "Reading", sources.total_bytes) as show:
        write = partial(write_shard, folder=shards, language=language, parser=parse)
        writer = _in_processes(write, crew.workers) if parse else write
        for length in crew.map(writer, batch(sources, parsing=bool(parse))):
            lengths.append(length)
            show(sources.bytes_read())
    with crew.bar("Indexing", 4) as show:
        merged = merge_forms(
            Folder(shards.path, {}).table(f"{n}-forms") for n in range(len(lengths))
        )
        vocabulary = group_forms(merged, language=language, lemmas=lemmas, stop_words=stop_words)
        if vocabulary.words.is_empty():
            raise InputError(f"The corpus is empty: there are no words in {some(sources.names)}.")
        _save_vocabulary(vocabulary, folder, language, lemmas)
        show(2)
        joiner = _Joiner(vocabulary, folder, shards, lengths)
        joiner.save_stream("tokens", np.uint32, crew.map(joiner.tokens, joiner.numbers))
        if vocabulary.forms["relation"].is_not_null().any():
            joiner.save_stream("heads", np.int32, map(joiner.heads, joiner.numbers))
        show(3)
        dtype = np.uint32 if joiner.starts[-1] < 2**32 else np.int64
        ranges = blocks(np.diff(joiner.word_offsets), _POSTINGS_AT_ONCE)
        postings = crew.map(partial(joiner.postings, dtype=dtype), ranges)
        folder.stream_array("postings", (joiner.word_offsets[-1],), dtype, postings)
        documents = joiner.documents()
    shards.discard()
    folder.save_array("document_starts", documents["start"].to_numpy())
    folder.save_table("documents", documents.drop("start"))
    folder.manifest["sources"] = [
        {"name": name, "format": format}
        for name, format in zip(sources.names, sources.formats, strict=True)
    ]
    forms = vocabulary.forms
    folder.manifest["corpus"] = {
        "words": int(vocabulary.words["count"].sum()),
        "distinct_words": len(vocabulary.words),
        "sentences": int(forms["initial"][1:].sum()),
        "documents": len(documents),
        "annotations": [name for name in ANNOTATIONS if forms[name].is_not_null().any()],
    }


def _in_processes(write: Callable[[Shard], int], workers: int) -> Callable[[Shard], int]:
    """spaCy holds the GIL, so shards are parsed in processes. A lone shard is not worth one."""
    loky = require("joblib.externals.loky", "parse")

    def write_apart(shard: Shard) -> int:
        if workers == 1 or shard.number == 0:
            return write(shard)
        pool = loky.get_reusable_executor(workers, env={"OPENBLAS_NUM_THREADS": "1"})
        return pool.submit(write, shard).result()

    return write_apart


def _save_vocabulary(vocabulary: Vocabulary, folder: Folder, language: str, lemmas: str) -> None:
    forms, words = vocabulary.forms, vocabulary.words
    folder.save_table("forms", forms.select("text", *ANNOTATIONS))
    folder.save_table("spellings", vocabulary.spellings)
    folder.save_table("words", words.select("word", "written", "capitalised", "pos"))
    folder.save_array("form_words", forms["word"].to_numpy())
    folder.save_array("form_capitals", forms["capital"].to_numpy())
    folder.save_array("word_offsets", offsets_of(words["count"].to_numpy()))
    folder.save_array("word_verbs", words["verb"].to_numpy())

    word = words["word"]
    tests = {
        Flag.STOP: words["stop"],
        Flag.CONTENT: ~words["stop"] & word.str.contains(r"\p{L}"),
    }
    if language == "en":
        tests[Flag.PARTICLE] = word.is_in(list(english.PARTICLES))
    if language == "en" and lemmas != "none":
        tests[Flag.VERB_FOLLOWER] = word.is_in(list(english.VERB_FOLLOWERS))
        tests[Flag.LIGHT_VERB] = word.gather(words["verb"]).is_in(list(english.LIGHT_VERBS))
    # Two spare entries at the end let the negative ids of punctuation and breaks be looked up.
    flags = np.zeros(len(words) + 2, np.uint8)
    for flag, holds in tests.items():
        flags[:-2][holds.to_numpy()] |= np.uint8(flag)
    folder.save_array("word_flags", flags)


class _Joiner:
    """Joins the shards into corpus-wide arrays, which begin and end with a sentence break."""

    def __init__(
        self, vocabulary: Vocabulary, folder: Folder, shards: Folder, lengths: list[int]
    ) -> None:
        self.folder, self.shards = folder, shards
        self.numbers = range(len(lengths))
        self.starts = offsets_of(np.array(lengths)) + 1
        self.forms = Codebook(vocabulary.forms["form"])
        self.form_words = folder.array("form_words")
        self.word_offsets = folder.array("word_offsets")

    def _shard(self) -> Folder:
        """A handle of its own for each task, so that no shard stays mapped."""
        return Folder(self.shards.path, {})

    def save_stream(self, name: str, dtype: type, parts: Iterable[np.ndarray]) -> None:
        edge = [np.zeros(1)]
        self.folder.stream_array(name, (self.starts[-1] + 1,), dtype, chain(edge, parts, edge))

    def tokens(self, number: int) -> np.ndarray:
        """A shard in corpus-wide form ids. Its positions are saved too, sorted by word."""
        shard = self._shard()
        ids = self.forms.positions(shard.table(f"{number}-forms")["form"])
        ids = ids.take(shard.array(f"{number}-tokens"))
        words = self.form_words.take(ids)
        positions = np.flatnonzero(words >= 0)
        keys = np.sort(words[positions].astype(np.int64) << 32 | positions)
        present, sizes = runs(keys >> 32)
        shard.save_array(f"{number}-words", present)
        shard.save_array(f"{number}-offsets", offsets_of(sizes))
        shard.save_array(f"{number}-postings", keys.astype(np.uint32))
        return ids

    def heads(self, number: int) -> np.ndarray:
        shard = self._shard()
        if (shard.path / f"{number}-heads.npy").exists():
            return shard.array(f"{number}-heads")
        return np.zeros(self.starts[number + 1] - self.starts[number])

    def postings(self, words: slice, dtype: type) -> np.ndarray:
        """The positions of a range of words, gathered from every shard."""
        free = self.word_offsets[words.start : words.stop + 1] - self.word_offsets[words.start]
        result: np.ndarray = np.empty(free[-1], dtype)
        for number in self.numbers:
            shard = self._shard()
            present, offsets = shard.array(f"{number}-words"), shard.array(f"{number}-offsets")
            first, stop = np.searchsorted(present, [words.start, words.stop])
            rows, sizes = present[first:stop] - words.start, np.diff(offsets[first : stop + 1])
            positions = shard.array(f"{number}-postings")[offsets[first] : offsets[stop]]
            result[Ragged.ranges(free[rows], sizes).values] = positions + self.starts[number]
            free[rows] += sizes
        return result

    def documents(self) -> pl.DataFrame:
        return pl.concat(
            self._shard().table(f"{n}-documents").with_columns(pl.col("start") + self.starts[n])
            for n in self.numbers
        )
