"""Building the index: shards are tokenised apart, then joined under one vocabulary."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain

import numpy as np
import polars as pl

from phrasespace.corpus import english, tokens
from phrasespace.corpus.lexicon import WORD_BITS, Flag
from phrasespace.corpus.postings import save_postings
from phrasespace.corpus.shards import ANNOTATIONS, Shard, batch, write_shard
from phrasespace.corpus.sources import Sources
from phrasespace.corpus.vocabulary import Vocabulary, merge_forms, verbs_of
from phrasespace.errors import InputError, some
from phrasespace.ragged import offsets_of
from phrasespace.storage import Folder
from phrasespace.storage.resuming import Pieces
from phrasespace.storage.spilling import Spill
from phrasespace.work import Crew


def write_shards(
    sources: Sources, shards: Pieces, crew: Crew, language: str, parser: tuple[str, ...] | None
) -> list[str]:
    """Read the corpus, and tokenise each shard that is not there yet. Returns all their names.

    `parser` is a spaCy pipeline's name and version.
    """
    names: list[str] = []
    kept = 0

    def unfinished() -> Iterator[tuple[str, Shard]]:
        nonlocal kept
        for shard in batch(sources, parsing=bool(parser)):
            names.append(name := shard.name([language, parser]))
            if shards.has(name):
                kept += 1
            else:
                yield name, shard
            show(sources.bytes_read(), f"{kept:,} resumed" if kept else "")

    write = partial(write_shard, language=language, parser=parser[0] if parser else None)
    with crew.bar("Parsing" if parser else "Reading", sources.total_bytes) as show:
        list((crew.apart() if parser else crew).spread(partial(shards.make, write), unfinished()))
    return names


def build_index(
    folder: Folder, shards: Pieces, names: list[str], crew: Crew, pieces: Pieces
) -> None:
    """Write the arrays and tables that `Index` reads."""
    settings, scratch = folder.manifest["settings"], pieces.scratch
    with crew.bar("Indexing", 4) as show:
        vocabulary = merge_forms(
            (shards.open(name).table("forms") for name in names),
            scratch,
            **{name: settings[name] for name in ("language", "lemmas", "stop_words")},
        )
        if not vocabulary.words.rows:
            files = some(source["name"] for source in folder.manifest["sources"])
            raise InputError(f"The corpus is empty: there are no words in {files}.")
        if vocabulary.words.rows > 2**WORD_BITS:
            raise InputError(
                f"The corpus has {vocabulary.words.rows:,} distinct words, and a space holds "
                f"{2**WORD_BITS:,}. Take out the codes or noise that make so many."
            )
        _save_vocabulary(vocabulary, folder)
        show(2)
        _join(vocabulary.forms, folder, shards, names, crew, scratch)
        del vocabulary
        show(3)
        save_postings(folder, pieces, crew)


def _save_vocabulary(vocabulary: Vocabulary, folder: Folder) -> None:
    forms, words = vocabulary.forms, vocabulary.words
    language, lemmas = (folder.manifest["settings"][name] for name in ("language", "lemmas"))
    folder.save_table("forms", forms.select("text", *ANNOTATIONS).scan())
    folder.save_table("spellings", vocabulary.spellings.scan())
    folder.save_table("words", words.select("word", "written", "capitalised", "pos").scan())
    forms.save_column("word", folder, "form_words")
    forms.save_column("capital", folder, "form_capitals")
    offsets = offsets_of(words.select("count").collect().to_series().to_numpy())
    folder.save_array("word_offsets", offsets)
    folder.save_array("word_verbs", verbs := verbs_of(words, language, lemmas))

    word, stop = pl.col("word"), pl.col("stop")
    tests = {Flag.STOP: stop, Flag.CONTENT: ~stop & word.str.contains(r"\p{L}")}
    if language == "en":
        tests[Flag.PARTICLE] = word.is_in(list(english.PARTICLES))
    if language == "en" and lemmas != "none":
        tests[Flag.VERB_FOLLOWER] = word.is_in(list(english.VERB_FOLLOWERS))
        tests[Flag.LIGHT_VERB] = word.is_in(list(english.LIGHT_VERBS))
    # Two spare entries at the end let the negative ids of punctuation and breaks be looked up.
    flags = np.zeros(words.rows + 2, np.uint8)
    for flag, test in tests.items():
        holds = words.select(test).collect().to_series().to_numpy()
        flags[:-2][holds[verbs] if flag == Flag.LIGHT_VERB else holds] |= np.uint8(flag)
    folder.save_array("word_flags", flags)

    sentences = pl.col("initial").filter(pl.col("form") != tokens.BREAK).sum()
    facts = forms.select(sentences, pl.col(ANNOTATIONS).count()).collect().sum().row(0, named=True)
    folder.manifest["corpus"] = {
        "words": int(offsets[-1]),
        "distinct_words": words.rows,
        "sentences": facts["initial"],
        "documents": None,  # They are counted as the shards are joined.
        "annotations": [name for name in ANNOTATIONS if facts[name]],
    }


def _join(
    forms: Spill, folder: Folder, shards: Pieces, names: list[str], crew: Crew, scratch: Folder
) -> None:
    """Join the shards into corpus-wide arrays, which begin and end with a sentence break."""
    starts = offsets_of(np.array([shards.open(name).manifest["length"] for name in names])) + 1
    codebook = tokens.Codebook(forms.select("form").collect().to_series())

    def save(name: str, dtype: type, parts: Iterable[np.ndarray]) -> None:
        edge = [np.zeros(1)]
        folder.stream_array(name, (starts[-1] + 1,), dtype, chain(edge, parts, edge))

    def ids(shard: Folder) -> np.ndarray:
        return codebook.positions(shard.table("forms")["form"]).take(shard.array("tokens"))

    def heads(shard: Folder) -> np.ndarray:
        return (
            shard.array("heads") if shard.has("heads.npy") else np.zeros(shard.manifest["length"])
        )

    save("tokens", np.uint32, crew.map(ids, map(shards.open, names)))
    if "relation" in folder.manifest["corpus"]["annotations"]:
        save("heads", np.int32, map(heads, map(shards.open, names)))
    tables = (
        shards.open(name).table("documents").with_columns(pl.col("start") + start)
        for name, start in zip(names, starts, strict=False)
    )
    documents = Spill.of(tables, scratch)
    documents.save_column("start", folder, "document_starts")
    folder.save_table("documents", documents.scan().drop("start"))
    folder.manifest["corpus"]["documents"] = documents.rows
