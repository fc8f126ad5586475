"""The matrix model, with its four read-outs: matrix, vector, scalar and Boolean."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from phrasespace.encoder import Embedded, Encoder, Texts, as_texts, unit
from phrasespace.errors import InputError, UnknownTermError, check_choice, warn
from phrasespace.files import PathLike
from phrasespace.matrices import products, symbols
from phrasespace.ragged import Ragged
from phrasespace.storage import Folder, writing

READOUTS = ("matrix", "vector")
# Beyond this power of two, `encode` keeps a vector's direction and scales it to length 1.
_ENCODED_EXPONENT = 60


class Scaled(NamedTuple):
    """value * 2**exponent, which no length of text can take out of range."""

    value: np.ndarray
    exponent: int

    def plain(self) -> np.ndarray:
        return np.ldexp(self.value, self.exponent)


class MatrixModel(Encoder):
    """A matrix for each symbol. A text means M1 M2 ... Mn, and the empty text the identity.

    `alpha` and `beta` give the vector αᵀM and the scalar αᵀMβ; by default they are the first and
    the last unit vector. `encode` gives the flattened matrix or the vector, as `readout` says.
    `splitting` cuts a text at "spaces", into "characters", or into lower-case "words".
    """

    def __init__(
        self,
        matrices: Mapping[str, ArrayLike] | tuple[Sequence[str], np.ndarray],
        *,
        alpha: ArrayLike | None = None,
        beta: ArrayLike | None = None,
        readout: str = "matrix",
        splitting: str = "spaces",
    ) -> None:
        check_choice("read-out", readout, READOUTS)
        symbols.check_splitting(splitting)
        names, table = (
            (list(matrices), list(matrices.values())) if isinstance(matrices, Mapping) else matrices
        )
        if not isinstance(table, np.ndarray) and len({np.shape(each) for each in table}) > 1:
            raise InputError("Every symbol needs a square matrix of the same size.")
        self.matrices = np.asarray(
            table, np.float32 if getattr(table, "dtype", None) == np.float32 else float
        )
        self.alphabet, self.readout, self.splitting = symbols.Alphabet(names), readout, splitting
        shape = self.matrices.shape
        if (
            len(shape) != 3
            or shape[1] != shape[2]
            or shape[0] != len(self.alphabet.rows)
            or 0 in shape
        ):
            raise InputError(
                f"Each distinct symbol needs one square matrix; these have shape {shape}."
            )
        self.size = shape[1]
        ends = np.eye(self.size)
        self.alpha = ends[0] if alpha is None else np.array(alpha, float)
        self.beta = ends[-1] if beta is None else np.array(beta, float)
        if not self.alpha.shape == self.beta.shape == (self.size,):
            raise InputError(f"alpha and beta must each have {self.size} entries.")
        if not all(np.isfinite(each).all() for each in (self.matrices, self.alpha, self.beta)):
            raise InputError("A matrix model cannot hold NaN or infinity.")

    def __getitem__(self, symbol: str) -> np.ndarray:
        if symbol not in self.alphabet.rows:
            raise UnknownTermError(f"The model has no matrix for {symbol!r:.60}.")
        return self.matrices[self.alphabet.rows[symbol]]

    def info(self) -> dict[str, Any]:
        return {
            "kind": "matrices",
            "contents": {"symbols": len(self.alphabet), "matrix_size": self.size},
            "settings": {"readout": self.readout, "splitting": self.splitting},
        }

    def _split(self, texts: list[str]) -> tuple[Ragged, pl.Series, np.ndarray]:
        """Each text as ids into its distinct symbols, and each of those's row, or less than 0."""
        split, distinct = symbols.split(texts, self.splitting)
        return split, distinct, self.alphabet.find(distinct)

    def _find(self, texts: list[str]) -> tuple[Ragged, np.ndarray, pl.Series]:
        """Each text's known symbols as rows; and the unknown ones, with their texts' numbers."""
        split, distinct, rows = self._split(texts)
        rows = rows[split.values].astype(np.int64)
        unknown = rows < 0
        known = Ragged(rows, split.offsets).keep(~unknown)
        return known, split.rows[unknown], distinct.gather(split.values[unknown])

    def _exactly(self, texts: Texts) -> Ragged:
        """The read-outs below are exact, so an unknown symbol is an error and is not left out."""
        known, _, unknown = self._find(list(as_texts(texts)))
        if len(unknown):
            self[unknown[0]]
        return known

    def _product(self, text: str, start: np.ndarray) -> Scaled:
        if not isinstance(text, str):
            raise InputError(f"This takes one text as a string, not a {type(text).__name__}.")
        values, exponents = products.multiply(self._exactly(text), self.matrices, start)
        return Scaled(values[0], int(exponents[0]))

    def matrix(self, text: str) -> Scaled:
        return self._product(text, np.eye(self.size))

    def vector(self, text: str) -> Scaled:
        """αᵀM."""
        value, exponent = self._product(text, self.alpha[None])
        return Scaled(value[0], exponent)

    def scalar(self, texts: Texts) -> Any:
        """αᵀMβ: a float for a text, and an array for several."""
        values = products.scalars(self._exactly(texts), self.matrices, self.alpha, self.beta)
        if np.isinf(values).any():
            warn("A scalar is too large for a float, and was capped. `log_scalar` has its size.")
        values = np.nan_to_num(values)
        return float(values[0]) if isinstance(texts, str) else values

    def log_scalar(self, text: str) -> tuple[int, float]:
        """The sign of αᵀMβ, and the natural logarithm of its size."""
        value, exponent = self.vector(text)
        scalar = float(value @ self.beta)
        return int(np.sign(scalar)), float(
            np.log(abs(scalar)) + exponent * np.log(2)
        ) if scalar else -np.inf

    def accepts(self, text: str, threshold: float = 0.0) -> bool:
        """Whether αᵀMβ is at least the threshold."""
        value, exponent = self.vector(text)
        return Fraction(float(value @ self.beta)) * Fraction(2) ** exponent >= Fraction(threshold)

    def _encoded(self, texts: Ragged) -> np.ndarray:
        start = np.eye(self.size) if self.readout == "matrix" else self.alpha[None]
        values, exponents = products.multiply(texts, self.matrices, start)
        values = values.reshape(len(texts), start.size)
        extreme = np.abs(exponents) > _ENCODED_EXPONENT
        values = np.where(
            extreme[:, None],
            unit(values),
            np.ldexp(values, np.where(extreme, 0, exponents)[:, None]),
        )
        return values.astype(np.float32)

    def embed(self, texts: list[str]) -> Embedded:
        known, rows, unknown = self._find(texts)
        vectors = self._encoded(known)
        vectors[(known.sizes == 0) | ~vectors.any(axis=1)] = np.nan
        return Embedded(vectors, rows, unknown)

    def vocabulary(self) -> Sequence[tuple[pl.Series, np.ndarray]]:
        each_alone = Ragged(np.arange(len(self.alphabet)), np.arange(len(self.alphabet) + 1))
        return [(pl.Series(self.alphabet.symbols), unit(self._encoded(each_alone)))]

    def own_entries(self, texts: list[str]) -> Sequence[Sequence[int]]:
        known = self._find(texts)[0]
        return [known[text].tolist() for text in range(len(texts))]

    def save(self, path: PathLike) -> None:
        with writing(path, "matrices") as folder:
            folder.manifest |= self.info()
            folder.save_table("symbols", pl.DataFrame({"symbol": self.alphabet.symbols}))
            for name in ("matrices", "alpha", "beta"):
                folder.save_array(name, getattr(self, name))

    @classmethod
    def open(cls, folder: Folder) -> "MatrixModel":
        table = folder.table("symbols")["symbol"].to_list(), folder.array("matrices")
        return cls(
            table,
            alpha=folder.array("alpha"),
            beta=folder.array("beta"),
            **folder.manifest["settings"],
        )
