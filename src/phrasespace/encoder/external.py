"""Other libraries' encoders: sentence-transformers, or any object with `encode`."""

from typing import Any

import numpy as np

from phrasespace.encoder.base import Embedded, Encoder
from phrasespace.errors import InputError, require


class External(Encoder):
    def __init__(self, model: Any, name: str | None = None) -> None:
        if isinstance(model, str) or not callable(getattr(model, "encode", None)):
            raise InputError(f"A model needs an `encode(texts)` method; {model!r:.60} has none.")
        self.model, self.name = model, name or type(model).__name__

    @classmethod
    def sentence_transformer(cls, name: str) -> "External":
        library = require("sentence_transformers", "train")
        try:
            return cls(library.SentenceTransformer(name), name)
        except (OSError, ValueError) as error:
            cause = str(error).strip().splitlines()[0]
            raise InputError(f"sentence-transformers cannot load {name!r}: {cause}") from error

    def info(self) -> dict[str, Any]:
        return {
            "kind": "external encoder",
            "name": self.name,
            "dimensions": self.encode([]).shape[1],
        }

    def embed(self, texts: list[str]) -> Embedded:
        rows = {text: row for row, text in enumerate(dict.fromkeys(texts or [""]))}
        vectors = np.array(self.model.encode(list(rows)), np.float32)
        if vectors.ndim != 2 or len(vectors) != len(rows):
            raise InputError(
                f"{self.name}.encode gave shape {vectors.shape} for {len(rows)} texts, "
                "and must give one row for each."
            )
        # Some libraries answer unknown text with zeros, and any gives an empty text a vector.
        blank = np.array([not text.strip() for text in rows])
        vectors[blank | ~vectors.any(axis=1) | ~np.isfinite(vectors).all(axis=1)] = np.nan
        return Embedded(vectors[[rows[text] for text in texts]])
