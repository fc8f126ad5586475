"""What the peers load: the same text and vectors as ours, in each one's own saved form."""

import pickle
import re

import numpy as np

from phrasespace.files import read_lines
from timing.inputs import SMALL_WORDS, needs


def _tokens(inputs):
    lines = read_lines(inputs.text(SMALL_WORDS))
    return [re.findall(r"\w+|[^\w\s]", line) for line in lines if line]


def _pickled(inputs, name, make):
    return inputs.kept(name, lambda path: path.write_bytes(pickle.dumps(make())))


def bigram_counts(inputs):
    def make():
        words = ([word.lower() for word in line] for line in _tokens(inputs))
        finder = needs("nltk.collocations").BigramCollocationFinder.from_documents(words)
        finder.apply_freq_filter(5)
        return finder

    return _pickled(inputs, "bigrams.pickle", make)


def concordance_index(inputs):
    def make():
        tokens = [token for line in _tokens(inputs) for token in line]
        shared = {token: token for token in tokens}  # The pickle then has each string once.
        return needs("nltk.text").ConcordanceIndex([shared[each] for each in tokens], str.lower)

    return _pickled(inputs, "concordance.pickle", make)


def keyed_vectors(inputs, name):
    """A model's exported vectors, as a file that gensim maps into memory."""
    if not (path := inputs.work / f"{name}.kv").exists():
        inputs.model(name)[1].export(file := inputs.output(".bin"))
        vectors = needs("gensim.models").KeyedVectors.load_word2vec_format(file, binary=True)
        vectors.fill_norms()
        vectors.save(str(path), separately=["vectors"])
    return path


def static_model(inputs):
    """model2vec, with the teacher's tokenizer and random float32 vectors of 256 dimensions."""
    if not (path := inputs.work / "model2vec").exists():
        tokenizer = needs("tokenizers").Tokenizer.from_file(f"{inputs.teacher}/tokenizer.json")
        tokenizer.no_padding()
        shape = tokenizer.get_vocab_size(), 256
        vectors = np.random.default_rng(0).standard_normal(shape, np.float32)
        needs("model2vec").StaticModel(vectors, tokenizer).save_pretrained(path)
    return path


def token_lines(inputs, words):
    """So many words of the small space's text, in lower case and parted by spaces."""

    def lines():
        text = read_lines(inputs.text(words))
        return (" ".join(re.findall(r"\w+", line.lower())) for line in text if line)

    return inputs.listed(f"tokens-{words}.txt", lines)
