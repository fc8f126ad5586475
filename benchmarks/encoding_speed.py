"""`encode` beside model2vec, from strings to array, with the same vocabulary.

    pip install model2vec
    python benchmarks/encoding_speed.py MODEL TEACHER CORPUS_FILE

MODEL is from `distill TEACHER`. model2vec gets that tokenizer and random float32 vectors of 256
dimensions. Each figure is the best of five turns, taken in alternation, after one warm-up.
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
from measuring import report, timed
from model2vec import StaticModel
from tokenizers import Tokenizer

import phrasespace
from phrasespace.corpus.readers.pieces import ReadOptions
from phrasespace.corpus.sampling import sample_texts
from phrasespace.corpus.sources import Sources
from phrasespace.work import Crew


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("model", "teacher", "corpus"):
        parser.add_argument(name)
    options = parser.parse_args()
    warnings.simplefilter("ignore", phrasespace.PhrasespaceWarning)
    load = phrasespace.load
    model, seconds = timed(lambda: load(options.model))
    size = sum(file.stat().st_size for file in Path(options.model).iterdir())
    print(f"The model has {size / 1e6:.0f} MB, and loads in {seconds:.3f} s.")
    tokenizer = Tokenizer.from_pretrained(options.teacher)
    tokenizer.no_padding()
    shape = tokenizer.get_vocab_size(), 256
    peer = StaticModel(np.random.default_rng(0).standard_normal(shape, np.float32), tokenizer)
    sizes = {"sentences": 100_000, "pairs": 300_000, "phrases": 0, "words": 0}
    sources = Sources(options.corpus, ReadOptions())
    sample = sample_texts(sources, sizes, language="en", seed=1, crew=Crew.of())
    sentences, pairs = [text.capitalize() for text in sample["sentences"]], sample["pairs"]
    jobs = {
        "sentences": [sentences],
        "sentences, 1,000 a call": [sentences[n : n + 1000] for n in range(0, 50_000, 1000)],
        "sentences, 32 a call": [sentences[n : n + 32] for n in range(0, 16_000, 32)],
        "two-word phrases": [pairs],
        "one sentence a call": sentences[:10_000],
        "one phrase a call": pairs[:10_000],
    }
    rows = []
    for name, calls in jobs.items():
        turns = [
            [
                timed(lambda e=each, c=calls: [e.encode(x) for x in c] and None)[1]
                for each in (model, peer)
            ]
            for _ in range(6)
        ]
        ours, theirs = np.min(turns[1:], axis=0)
        texts = sum(1 if isinstance(call, str) else len(call) for call in calls)
        speeds = {"texts/s": round(texts / ours), "model2vec": round(texts / theirs)}
        rows.append({"work": name, **speeds, "times as fast": theirs / ours})
    report(rows)


if __name__ == "__main__":
    main()
