"""The two protocols that every model follows: pair scorer and encoder."""

from phrasespace.encoder.base import Embedded, Encoder
from phrasespace.encoder.neighbours import cosines, nearest, unit
from phrasespace.encoder.pairs import PairScorer
from phrasespace.encoder.texts import Gaps, Texts, as_texts, batches

__all__ = [
    "Embedded",
    "Encoder",
    "Gaps",
    "PairScorer",
    "Texts",
    "as_texts",
    "batches",
    "cosines",
    "nearest",
    "unit",
]
