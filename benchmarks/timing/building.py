"""Making a space, and opening spaces, models and vector files."""

import numpy as np
import polars as pl

import phrasespace
from phrasespace.vectors.formats import write_vectors
from timing import peers
from timing.cases import SIZES, Peer, Work, case
from timing.inputs import needs, view


@case("demo", "nothing compiled yet")
def demo(inputs):
    needs("sotu")
    return Work(command=["demo", "-o", inputs.output("-demo")], cold=True, once=True)


@case("build", "{size} file", size=SIZES)
def build(inputs, size):
    words = inputs.options.build_words if size == "large" else 200_000
    text, space = inputs.text(words), inputs.output("-space")
    return Work(
        lambda: phrasespace.build([text], space, progress=False),
        ["build", text, "-o", space],
        peer=Peer("gensim", peers.gensim_build, (text, inputs.output(".bin"), inputs.workers)),
        note=f"{words:,} words",
    )


@case("info", "`--help` alone")
def start(inputs):
    return Work(command=["--help"])


@case("info", "opening the {size} space", size=SIZES)
def info(inputs, size):
    path = inputs.path(size)
    return Work(lambda: phrasespace.load(path).info(), ["info", path], view("api/models", path))


@case("info", "opening a text file of {rows:,} vectors", rows=(1000, 30_000))
def vector_file(inputs, rows):
    def write(path):
        vectors = (0.4 * np.random.default_rng(0).standard_normal((rows, 300), np.float32)).round(5)
        write_vectors([(pl.Series([f"word{n}" for n in range(rows)]), vectors)], path, "word2vec")

    path = inputs.kept(f"vectors-{rows}.txt", write)
    peer = Peer("gensim", peers.gensim_load, (path,))
    return Work(lambda: phrasespace.load(path).info(), ["info", path], peer=peer)
