"""An ordered model's folder. Each word's b, u and v are bytes, with a scale for each."""

from collections.abc import Sequence
from dataclasses import asdict

import numpy as np
import polars as pl

from phrasespace.matrices.ordered.pieces import Pieces
from phrasespace.matrices.ordered.recurrence import Shape
from phrasespace.storage import Folder

KIND = "ordered"


def quantise(table: np.ndarray, gates: np.ndarray, shape: Shape) -> dict[str, np.ndarray]:
    """The table as bytes, and each word's factors: its three scales and its two gates."""
    small, scales = np.empty(table.shape, np.int8), []
    for part, out in zip(shape.parts(table), shape.parts(small), strict=True):
        scales.append(np.abs(part).max(axis=1, keepdims=True, initial=0) / 127)
        out[:] = np.rint(part / np.maximum(scales[-1], 1e-30))
    return {"table": small, "factors": np.hstack([*scales, gates]).astype(np.float32)}


def save_ordered(
    folder: Folder,
    arrays: dict[str, np.ndarray],
    shape: Shape,
    pieces: Pieces,
    words: Sequence[str],
) -> None:
    characters = pieces.characters
    lookup = {"character_forms": characters.values, "character_starts": characters.offsets}
    for name, array in (arrays | lookup | {"slots": pieces.slots}).items():
        folder.save_array(name, array)
    folder.save_table("words", pl.DataFrame({"word": words}))
    folder.manifest["shape"] = asdict(shape)
    folder.manifest["contents"] = {"words": len(words), "dimensions": shape.total}
