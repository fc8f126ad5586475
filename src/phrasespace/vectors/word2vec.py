"""Skip-gram, CBOW and fastText, trained by gensim on a space with its phrases as single tokens."""

from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from phrasespace.corpus.candidates import LONGEST, WORD_COLUMNS
from phrasespace.corpus.index import Index
from phrasespace.corpus.lexicon import copy_lexicon
from phrasespace.corpus.tokens import PUNCTUATION
from phrasespace.encoder import Texts, as_texts
from phrasespace.errors import InputError, check_range, counted, require, some, warn
from phrasespace.files import PathLike
from phrasespace.ragged import Ragged
from phrasespace.storage import Folder, writing
from phrasespace.vectors.phrase_table import phrase_keys
from phrasespace.vectors.space_words import SpaceWords
from phrasespace.vectors.words import NO_ROW
from phrasespace.work import Crew, Kernel

METHODS = ("skipgram", "cbow", "fasttext")
_TOKENS_AT_ONCE = 4_000_000
_MOST_BUCKETS = 500_000


def train_word2vec(
    method: str,
    space: SpaceWords,
    path: PathLike,
    crew: Crew,
    *,
    phrases: Texts = (),
    vector_size: int = 300,
    window: int = 5,
    epochs: int = 5,
    negative: int = 5,
    min_count: int = 5,
    words: int | None = None,
    seed: int = 0,
) -> None:
    """Save a model with a vector for each word, the space's commonest phrases and `phrases`."""
    sizes = {"vector_size": vector_size, "window": window, "epochs": epochs, "negative": negative}
    options: dict[str, Any] = {**sizes, "min_count": min_count}
    for name, value in options.items():
        check_range(name, value, 1, 10**9 if name == "min_count" else 2000)
    check_range("words", words, 1)
    check_range("seed", seed, 0, 2**31)
    gensim, index = require("gensim.models", "gensim"), space.index
    share = min((words or np.inf) / index.postings.offsets[-1], 1)
    table, wanted = _phrases_to_join(space, list(as_texts(phrases)))
    keys = pl.concat([index.words["word"], table["key"]])
    always = set(table.filter(wanted)["key"])
    if method == "fasttext":
        options |= {"min_n": 3, "max_n": 6, "bucket": min(10 * space.model.size, _MOST_BUCKETS)}

    with writing(path, "vectors") as folder:
        scratch = folder.scratch("text")
        text = scratch.path / "corpus.txt"
        _write_text(index, table, wanted, keys, text, share, crew)
        model = (gensim.FastText if method == "fasttext" else gensim.Word2Vec)(
            sg=int(method != "cbow"), seed=seed, workers=crew.workers, **options
        )
        rules = require("gensim.utils", "gensim")
        # Given a file by name, gensim drops the ends of long lines and of batches, and with several
        # workers skips some stretches. From an iterable it trains on every word, once an epoch.
        sentences = gensim.word2vec.LineSentence(str(text))
        model.build_vocab(
            sentences,
            trim_rule=lambda key, *_: rules.RULE_KEEP if key in always else rules.RULE_DEFAULT,
        )
        if len(model.wv) < 2:
            raise InputError(f"Under two words occur {min_count} times. Lower --min-count.")
        with crew.bar(f"Training {method}", epochs) as show:
            model.train(
                sentences,
                total_words=model.corpus_total_words,
                epochs=epochs,
                callbacks=[_epoch_counter(show)],
            )
        scratch.discard()
        _save(folder, index, table, keys, model.wv)
        settings = {
            "method": method,
            **options,
            "words": words,
            "seed": seed,
            "workers": crew.workers,
        }
        copy_lexicon(index, folder, settings)


def _epoch_counter(show: Callable[[int], None]) -> Any:
    callback, done = require("gensim.models.callbacks", "gensim").CallbackAny2Vec(), count(1)
    callback.on_epoch_end = lambda model: show(next(done))
    return callback


def _phrases_to_join(words: SpaceWords, extra: list[str]) -> tuple[pl.DataFrame, np.ndarray]:
    """phrase, key and word ids, sorted by the ids; and which of them the user asked for."""
    rows, absent = [], []
    for term in words.index.look_up(extra):
        if len(term.positions) and term.words is not None and 2 <= len(term.words) <= LONGEST:
            rows.append([term.text, *term.words.tolist(), *[-1] * (LONGEST - len(term.words))])
        else:
            absent.append(term.text)
    if absent:
        warn(
            f"No token for {counted(len(absent), 'phrase')} that the corpus lacks, or of other "
            f"than two to four words: {some(absent)}."
        )
    own = words.phrases.table.select("phrase", *WORD_COLUMNS)
    given = pl.DataFrame(rows, own.schema, orient="row").with_columns(wanted=True)
    table = pl.concat([given, own.with_columns(wanted=False)])
    table = table.unique(WORD_COLUMNS, keep="first", maintain_order=True).sort(WORD_COLUMNS)
    # Two phrases may be spelt alike and have different lemmas; they then share a token.
    return table.with_columns(key=phrase_keys(table["phrase"])), table["wanted"].to_numpy()


def _write_text(
    index: Index,
    table: pl.DataFrame,
    wanted: np.ndarray,
    keys: pl.Series,
    path: Path,
    share: float,
    crew: Crew,
) -> None:
    """The corpus as keys, a sentence a line. The user's phrases come first, then the longest."""
    phrases = [np.trim_zeros(row + 1, "b") - 1 for row in table.select(WORD_COLUMNS).to_numpy()]
    found = Ragged.of(list(crew.track("Finding phrases", index.find, phrases)))
    lengths = np.array([len(phrase) for phrase in phrases], np.int64)
    priority = (-lengths - LONGEST * wanted)[found.rows]
    order = np.argsort(found.values, kind="stable")
    starts, rows, priority = found.values[order], found.rows[order], priority[order]
    ends = starts + lengths[rows]
    spaced = pl.concat([keys + " ", pl.Series(["\n", ""])])  # Ids -2 and -1 end the list.
    with path.open("wb") as file:
        first = 0
        while first < len(index.tokens):
            stop = min(first + _TOKENS_AT_ONCE, len(index.tokens))
            # A block ends where no phrase can cross.
            while stop < len(index.tokens) and _crosses(starts, ends, stop):
                stop += 1
            ids = index.form_words.take(index.tokens[first:stop])
            here = slice(*np.searchsorted(starts, [first, stop]))
            ranked = np.argsort(priority[here], kind="stable")
            chosen = rows[here][ranked]
            _join(ids, starts[here][ranked] - first, lengths[chosen], chosen + len(index.counts))
            ids = ids[: round(len(ids) * share)]
            file.write(spaced.gather(ids[ids != PUNCTUATION]).str.join("").item().encode())
            file.write(b"\n")  # A line is read whole, so none may outgrow a block.
            first = stop


def _crosses(starts: np.ndarray, ends: np.ndarray, position: int) -> bool:
    near = slice(*np.searchsorted(starts, [position - LONGEST, position]))
    return bool((ends[near] > position).any())


@Kernel
def _join(ids: np.ndarray, starts: np.ndarray, lengths: np.ndarray, phrases: np.ndarray) -> None:
    """Put each phrase's id in place of its words, unless an earlier phrase has taken one."""
    taken = np.zeros(len(ids), np.bool_)
    for number in range(len(starts)):
        start, stop = starts[number], starts[number] + lengths[number]
        if not taken[start:stop].any():
            taken[start:stop] = True
            ids[start:stop] = PUNCTUATION
            ids[start] = phrases[number]


def _save(folder: Folder, index: Index, table: pl.DataFrame, keys: pl.Series, trained: Any) -> None:
    if not np.isfinite(trained.vectors).all():
        raise InputError("Training diverged, and nothing was saved.")
    rows = keys.replace_strict(trained.key_to_index, default=NO_ROW, return_dtype=pl.Int32)
    labels = pl.concat([index.words["written"], table["phrase"]])
    entries = pl.DataFrame({"row": rows, "key": keys, "label": labels}).filter(pl.col("row") >= 0)
    entries = entries.unique("row", keep="first", maintain_order=True).sort("row")
    phrases = table.select("phrase", *WORD_COLUMNS, row=rows[len(index.counts) :])
    phrases = phrases.filter(pl.col("row") >= 0)
    folder.save_table("entries", entries.drop("row"))
    folder.save_table("phrases", phrases)
    folder.save_array("word_rows", rows[: len(index.counts)].to_numpy())
    folder.save_array("vectors", trained.vectors)
    folder.save_array("counts", trained.expandos["count"].astype(np.int64))
    if hasattr(trained, "vectors_ngrams"):
        folder.save_array("subwords", trained.vectors_ngrams)
    folder.manifest["contents"] = {
        "word_vectors": len(entries) - phrases["row"].n_unique(),
        "phrase_vectors": phrases["row"].n_unique(),
        "dimensions": trained.vector_size,
    }
