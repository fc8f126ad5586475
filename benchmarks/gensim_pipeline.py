"""The peer: simple_preprocess, Phrases, then CBOW with 300 dimensions and 5 epochs.

Text is tokenised once and trained from a file, which is gensim's fastest route. The phrases in
--join are always joined and kept, so that gensim can score the rated compounds too.
"""

import argparse
import tempfile
from pathlib import Path

from gensim import utils
from gensim.models import Phrases, Word2Vec
from gensim.models.word2vec import LineSentence

from phrasespace.files import read_lines, read_list


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+")
    parser.add_argument("--output", required=True)
    parser.add_argument("--join")
    parser.add_argument("--workers", type=int, default=2)
    options = parser.parse_args()
    joined = (
        {"_".join(utils.simple_preprocess(p)) for p in read_list(options.join)}
        if options.join
        else set()
    )
    with tempfile.TemporaryDirectory() as scratch:
        tokens, phrased = str(Path(scratch, "tokens.txt")), str(Path(scratch, "phrased.txt"))
        lines = (line for file in options.files for line in read_lines(file) if line)
        utils.save_as_line_sentence(map(utils.simple_preprocess, lines), tokens)
        phraser = Phrases(LineSentence(tokens)).freeze()
        phraser.phrasegrams.update(dict.fromkeys(joined, float("inf")))
        utils.save_as_line_sentence(phraser[LineSentence(tokens)], phrased)
        model = Word2Vec(
            corpus_file=phrased,
            vector_size=300,
            epochs=5,
            workers=options.workers,
            trim_rule=lambda word, *_: utils.RULE_KEEP if word in joined else utils.RULE_DEFAULT,
        )
    model.wv.save_word2vec_format(options.output, binary=True)


if __name__ == "__main__":
    main()
