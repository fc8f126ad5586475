"""Other libraries doing the same work. Each function loads what it needs, and returns the work.

As a script, this is a peer's command: it imports nothing but that peer, and delivers the answer.
"""

import json
import pickle
import sys
import tempfile
from pathlib import Path


def _lines(path):
    return Path(path).read_text("utf-8").splitlines()


def _pairs(path):
    return [line.split("\t") for line in _lines(path)]


def _keyed(path):
    from gensim.models import KeyedVectors

    return KeyedVectors.load(str(path), mmap="r")


def gensim_build(text, output, workers):
    """Phrases, then CBOW. Tokenising once and training from a file is gensim's fastest route."""
    from gensim import utils
    from gensim.models import Phrases, Word2Vec
    from gensim.models.word2vec import LineSentence

    def build():
        with tempfile.TemporaryDirectory() as scratch, open(text, encoding="utf-8") as lines:
            tokens, phrased = f"{scratch}/tokens.txt", f"{scratch}/phrased.txt"
            utils.save_as_line_sentence(map(utils.simple_preprocess, lines), tokens)
            phraser = Phrases(LineSentence(tokens)).freeze()
            utils.save_as_line_sentence(phraser[LineSentence(tokens)], phrased)
            model = Word2Vec(corpus_file=phrased, vector_size=300, epochs=5, workers=workers)
        model.wv.save_word2vec_format(str(output), binary=True)

    return build


def gensim_train(tokens, output, workers, method):
    """One epoch from a file of tokens, with the defaults that `train` has."""
    from gensim.models import Word2Vec

    options = {"vector_size": 300, "epochs": 1, "sg": method != "cbow", "workers": workers}
    return lambda: Word2Vec(corpus_file=str(tokens), **options).wv.save(str(output))


def gensim_load(path):
    from gensim.models import KeyedVectors

    return lambda: len(KeyedVectors.load_word2vec_format(path))


def gensim_similar(path, queries):
    vectors, texts = _keyed(path), _lines(queries)
    return lambda: [vectors.most_similar(text.split()) for text in texts]


def gensim_similarity(path, pairs):
    vectors, rows = _keyed(path), _pairs(pairs)
    return lambda: [float(vectors.n_similarity(a.lower().split(), b.split())) for a, b in rows]


def gensim_encode(path, file):
    import numpy as np
    from gensim.utils import simple_preprocess

    vectors, texts = _keyed(path), _lines(file)
    mean = vectors.get_mean_vector
    return lambda: np.array(
        [mean(simple_preprocess(t) or [""], pre_normalize=False) for t in texts]
    )


def gensim_export(path, output):
    vectors = _keyed(path)
    return lambda: vectors.save_word2vec_format(str(output), binary=str(output).endswith(".bin"))


def gensim_evaluate(path, pairs):
    vectors = _keyed(path)
    return lambda: vectors.evaluate_word_pairs(str(pairs))


def nltk_collocations(path):
    from nltk.collocations import BigramAssocMeasures

    finder = pickle.loads(Path(path).read_bytes())
    return lambda: finder.nbest(BigramAssocMeasures.likelihood_ratio, 50)


def nltk_concordance(path, term):
    index = pickle.loads(Path(path).read_bytes())
    return lambda: [each.line for each in index.find_concordance(term.split())[:50]]


def _static(path):
    from model2vec import StaticModel

    return StaticModel.from_pretrained(path)


def model2vec_encode(path, file, at_once=None):
    model, texts = _static(path), _lines(file)
    return in_calls(model.encode, texts, at_once)


def in_calls(function, texts, at_once):
    """The work of giving a function all the texts, or so many a call. One goes as a string."""
    if at_once is None:
        return lambda: function(texts)
    starts = range(0, len(texts), at_once)
    calls = texts if at_once == 1 else [texts[start : start + at_once] for start in starts]

    def work():
        for each in calls:
            function(each)

    return work


def model2vec_similarity(path, pairs):
    model, sides = _static(path), [list(side) for side in zip(*_pairs(pairs), strict=True)]

    def work():
        first, second = (model.encode(side, normalize=True) for side in sides)
        return (first * second).sum(axis=1).tolist()

    return work


def vader(file):
    from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

    analyser, texts = SentimentIntensityAnalyzer(), _lines(file)
    return lambda: [analyser.polarity_scores(text)["compound"] for text in texts]


def choix_scores(answers):
    """I-LSR, which is choix's fastest way to the maximum likelihood."""
    import choix

    def work():
        numbers, wins = {}, []
        for line in _lines(answers)[1:]:
            *shown, best, worst = (numbers.setdefault(x, len(numbers)) for x in line.split(","))
            wins += [(best, other) for other in shown if other != best]
            wins += [(other, worst) for other in shown if other not in (best, worst)]
        return choix.ilsr_pairwise(len(numbers), wins, alpha=0.05 / len(numbers)).tolist()

    return work


if __name__ == "__main__":
    name, *arguments = json.loads(sys.argv[1])
    answer = globals()[name](*arguments)()
    if hasattr(answer, "dtype"):
        sys.modules["numpy"].save(sys.argv[2], answer)
    else:
        print(*answer if isinstance(answer, list) else [answer], sep="\n")
