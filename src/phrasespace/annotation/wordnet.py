"""Terms that WordNet relates to a noun, read with NLTK."""

import io
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from phrasespace.errors import InputError, check_range, require
from phrasespace.files import PathLike

_LEXICOGRAPHER_FILES = 45
_RELATIONS = {
    "hypernym": ("WordNet_is-a", ["hypernyms"]),
    "hyponym": ("WordNet_is-a", ["hyponyms"]),
    "holonym": ("WordNet_part-whole", ["part_holonyms", "member_holonyms", "substance_holonyms"]),
    "meronym": ("WordNet_part-whole", ["part_meronyms", "member_meronyms", "substance_meronyms"]),
}


def _reader(folder: Path) -> Any:
    nltk = require("nltk", "wordnet")
    base: Any = require("nltk.corpus.reader.wordnet", "wordnet").WordNetCorpusReader

    class Reader(base):
        def open(self, file: str) -> Any:
            # Debian's copy lacks this list of names, which nothing here uses.
            if file == "lexnames":
                return io.StringIO("".join(f"{n} {n} 0\n" for n in range(_LEXICOGRAPHER_FILES)))
            return super().open(file)

        def map_wn(self, version: str = "wordnet") -> None:
            """Mapping to other languages would look for a download."""

    if str(folder) not in nltk.data.path:
        nltk.data.path.append(str(folder))  # NLTK opens no file outside these folders.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The multilingual functions")
        return Reader(str(folder), None)


class WordNet:
    """The database in a folder, such as /usr/share/wordnet from Debian's wordnet-base."""

    def __init__(self, folder: PathLike) -> None:
        if not Path(folder, "index.noun").is_file():
            raise InputError(
                f"{folder} is not a WordNet folder: it has no index.noun. Debian's wordnet-base "
                "puts one at /usr/share/wordnet, and wordnet.princeton.edu publishes it as dict/."
            )
        self._reader = _reader(Path(folder).resolve())

    def part_of_speech(self, word: str) -> str | None:
        """The class in which the word as written is most used: n, a, v or r."""
        uses = {}
        for pos in "navr":
            # A plural is a noun, but "building" is judged as itself and not as "build".
            form = self._reader.morphy(word, "n") if pos == "n" else word
            if form and (lemmas := self._reader.lemmas(form, pos)):
                uses[pos] = sum(lemma.count() for lemma in lemmas), len(lemmas)
        return max(uses, key=uses.__getitem__, default=None)

    def is_noun(self, term: str) -> bool:
        return self._reader.morphy(term.replace(" ", "_"), "n") is not None

    def related(self, term: str, synonyms: int = 5) -> Iterator[tuple[str, str, str | None]]:
        """Term, source and relation: some synonyms, and one term for each other relation.

        Senses are taken commonest first. A term has one or two words, and is not a name.
        """
        check_range("synonyms", synonyms, 0)
        key = self._reader.morphy(term.lower().replace(" ", "_"), "n")
        senses = self._reader.synsets(key, "n") if key else []
        for name in [each for each in _names(senses) if each.replace(" ", "_") != key][:synonyms]:
            yield name, "WordNet_synonym", None
        for relation, (source, links) in _RELATIONS.items():
            linked = [
                each
                for sense in senses
                for link in links
                for each in sorted(getattr(sense, link)())
            ]
            for name in _names(linked)[:1]:
                yield name, source, relation


def _names(senses: list[Any]) -> list[str]:
    names = (name.replace("_", " ") for sense in senses for name in sense.lemma_names())
    return [name for name in dict.fromkeys(names) if name.islower() and name.count(" ") < 2]
