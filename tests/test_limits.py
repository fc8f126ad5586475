"""Each limit on size and nesting, tried in a process whose memory and time are capped."""

import gzip
import json
import os
import subprocess
import sys

import pytest

from phrasespace import files, tables
from phrasespace.corpus.readers import conllu, pieces
from phrasespace.corpus.sentences import read_trees
from phrasespace.errors import InputError
from phrasespace.evaluation.readers.sentiment import DEEPEST_TREE
from phrasespace.vectors.formats import MOST_DIMENSIONS

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's")

CAPPED = """
import json, resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
resource.setrlimit(resource.RLIMIT_CPU, (120, 120))
from pathlib import Path
from phrasespace import PhrasespaceError, read_trees
from phrasespace.annotation import bws, moses
from phrasespace.corpus.readers.pieces import ReadOptions
from phrasespace.corpus.sources import Sources
from phrasespace.evaluation.readers.pairs import read_snli
from phrasespace.files import read_list
from phrasespace.matrices.automata import read_openfst
from phrasespace.sentiment.data import read_scored
from phrasespace.vectors.formats import read_vectors

READERS = {
    "corpus": lambda path: list(Sources(path, ReadOptions())),
    "list": read_list,
    "scored": read_scored,
    "snli": read_snli,
    "trees": read_trees,
    "moses": lambda path: list(moses.coaligned(path, "a")),
    "vectors": lambda path: read_vectors(path).vectors[0],
    "automaton": lambda path: read_openfst(path).to_model(),
    "items": lambda path: bws.tuples(path, size=10, factor=1000),
}
for path in sorted(Path(sys.argv[1]).iterdir()):
    try:
        outcome = f"read {len(READERS[path.name.split('-')[0]](path))}"
    except (PhrasespaceError, MemoryError, RecursionError) as error:
        outcome = repr(error)
    print(json.dumps([path.name, outcome]))
"""


def endless(part, start=""):
    """Four gigabytes of text, more than the cap, in a small gzip file."""
    block = gzip.compress(part.encode() * (2**22 // len(part)))
    return gzip.compress(start.encode()) + block * 1000


def tree(levels):
    return "(2 (2 a) " * (levels - 1) + "(2 b)" + ")" * (levels - 1)


def chain(words):
    """A dependency tree as deep as it is long."""
    return "".join(f"{n + 1}\ta\t_\t_\t_\t_\t{n}\tdep\t_\t_\n" for n in range(words))


LINE = f"line 1: a line of over {files.LONGEST_LINE:,} characters"
SHORT_LINE = f"line 1: a line of over {files.LONGEST_SHORT_LINE:,} characters"
DIMENSIONS = f"{MOST_DIMENSIONS + 1:,} dimensions, where the limit"
CASES = {
    "corpus-run.txt.gz": (lambda: endless("a"), f"{pieces.LONGEST_RUN:,} characters in a row"),
    "corpus-line.jsonl.gz": (lambda: endless("a "), LINE),
    "corpus-line.csv.gz": (lambda: endless("a "), LINE),
    "corpus-line.conllu.gz": (lambda: endless("\t"), SHORT_LINE),
    "corpus-line.vert.gz": (lambda: endless("\t"), SHORT_LINE),
    "corpus-book.jsonl": (lambda: json.dumps({"text": "word " * 2_000_000}), "read 10"),
    "corpus-book.csv": (lambda: "id,text\n1," + "word " * 2_000_000, "read 10"),
    "corpus-quote.csv.gz": (
        lambda: endless("word " * 1000 + "\n", 'id,text\n1,a\n2,"'),
        "line 3: a quoted cell is not closed",
    ),
    "corpus-wide.csv": (lambda: "text" + ",a" * tables.MOST_COLUMNS, "line 1: over 100,000 cells"),
    "corpus-wide.vert": (lambda: "a" + "\t1" * 400_000, "read 1"),
    "corpus-deep.jsonl": (lambda: '{"a":' * 1_000_000, "line 1: this JSON is nested too deeply"),
    "corpus-nested.jsonl": (lambda: '{"text": "a", "id":' + "[" * 500 + "]" * 500 + "}", "read 1"),
    "corpus-sentence.vert.gz": (lambda: endless("a\n"), f"over {pieces.LONGEST_SENTENCE:,} tokens"),
    "list-line.txt.gz": (lambda: endless("a "), LINE),
    "list-latin.txt.gz": (lambda: gzip.compress(b"\xe9") + endless("a "), "line 1: this is not"),
    "snli-deep.jsonl": (lambda: "[" * 1_000_000, "line 1: this JSON is nested too deeply"),
    "scored-deepest.txt": (lambda: tree(DEEPEST_TREE), f"read {DEEPEST_TREE + 1}"),
    "scored-deeper.txt": (lambda: tree(DEEPEST_TREE + 1), f"over {DEEPEST_TREE} levels"),
    "scored-abyss.txt": (lambda: tree(90_000), f"over {DEEPEST_TREE} levels"),
    "trees-deep.conllu": (lambda: chain(50_000), "read 1"),
    "moses-line.gz": (lambda: endless("|||"), SHORT_LINE),
    "vectors-line.gz": (lambda: endless(" 1", "a 1 2\nb"), "line 2: a row of over"),
    "vectors-widest.txt": (lambda: "a" + " 1" * MOST_DIMENSIONS, f"read {MOST_DIMENSIONS}"),
    "vectors-wider.txt": (lambda: "a" + " 1" * (MOST_DIMENSIONS + 1), DIMENSIONS),
    "vectors-promised.txt": (lambda: f"{10**15} 2\na 1 2\n", "the header promises"),
    "automaton-line.gz": (lambda: endless("0 "), SHORT_LINE),
    "automaton-states.txt": (
        lambda: "".join(f"{n} {n + 1} a\n" for n in range(50_000)),
        "50,001 states",
    ),
    "items-many.txt": (lambda: "\n".join(map(str, range(2000))), "pairs, which is the limit"),
}


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("limits")
    for name, (make, _) in CASES.items():
        content = make()
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    # Every thread's stack counts towards the cap.
    threads = {"POLARS_MAX_THREADS": "2", "OPENBLAS_NUM_THREADS": "1"}
    run = [sys.executable, "-c", CAPPED, folder]
    result = subprocess.run(run, capture_output=True, text=True, env=os.environ | threads)
    assert result.returncode == 0, result.stdout + result.stderr
    return dict(map(json.loads, result.stdout.splitlines()))


@pytest.mark.parametrize("name", CASES)
def test_input_within_a_limit_is_read_and_past_it_refused(outcomes, name):
    assert CASES[name][1] in outcomes[name]


def test_a_conllu_sentence_has_the_vertical_limit(write, monkeypatch):
    monkeypatch.setattr(conllu, "LONGEST_SENTENCE", 5)
    assert read_trees(write("a.conllu", chain(5))) == ["a a a a a"]
    with pytest.raises(InputError, match="line 1: a sentence of over"):
        read_trees(write("a.conllu", chain(6)))


def test_an_inference_pair_has_the_limit_on_trees(write):
    lms = pytest.importorskip("phrasespace.matrices.training.lms")

    def pairs(levels):
        fields = [f"sentence{n}{end}" for n in (1, 2) for end in ("", "_binary_parse")]
        record = dict.fromkeys(fields, "( a " * (levels - 1) + "b" + " )" * (levels - 1))
        line = json.dumps(record | {"gold_label": "neutral"})
        return lms._read_pairs(write("a.jsonl", f"{line}\n" * lms.FEWEST_PAIRS))[0]

    assert len(pairs(DEEPEST_TREE)[0][0].leaves) == DEEPEST_TREE
    with pytest.raises(InputError, match=f"line 1: a tree of over {DEEPEST_TREE} levels"):
        pairs(DEEPEST_TREE + 1)
