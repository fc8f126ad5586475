import bz2
import gzip
import json
import lzma
import textwrap

import pytest
from xopen import xopen

from phrasespace.corpus import shards
from phrasespace.errors import InputError, PhrasespaceWarning

DOCUMENTS = [
    'The clerk cut "red tape", then left.\nRed tape grows.',
    "More red-tapes bind the clerk.",
]
PLAIN = "\n\n".join(DOCUMENTS)
QUOTED = [text.replace('"', '""') for text in DOCUMENTS]
CONLLU = """\
# newdoc id = first
1\tCats\tcat\tNOUN\tNNS\t_\t2\tnsubj\t_\t_
2\tsaw\tsee\tVERB\tVBD\t_\t0\troot\t_\t_
2.1\tsaw\tsee\tVERB\tVBD\t_\t_\t_\t_\t_
3\tred\tred\tADJ\tJJ\t_\t5\tamod\t_\tSpaceAfter=No
4\t-\t-\tPUNCT\tHYPH\t_\t5\tpunct\t_\tSpaceAfter=No
5\ttapes\ttape\tNOUN\tNNS\t_\t2\tobj\t_\t_

1-2\tI'll\t_\t_\t_\t_\t_\t_\t_\t_
1\tI\tI\tPRON\tPRP\t_\t3\tnsubj\t_\t_
2\t'll\twill\tAUX\tMD\t_\t3\taux\t_\t_
3\tsee\tsee\tVERB\tVB\t_\t0\troot\t_\t_
4\tred-tape\tred-tape\tNOUN\tNN\t_\t3\tobj\t_\t_
"""


def lines(space, term="red tape"):
    table = space.concordance(term)
    return table.with_columns(table["source"].str.extract("#(.*)")).rows()


def heads(space):
    """Each word with its relation and its head's text."""
    index = space.index
    forms = index.folder.table("forms")[index.tokens].to_dicts()
    return [
        (form["text"].strip(" -"), form["relation"], forms[at + distance]["text"].strip(" -"))
        for at, (form, distance) in enumerate(zip(forms, index.folder.array("heads"), strict=True))
        if form["relation"]
    ]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", PLAIN),
        ("crlf.txt", "\ufeff\r\n" + PLAIN.replace("\n\n", "\n \n\n").replace("\n", "\r\n")),
        ("a.txt.gz", gzip.compress(PLAIN.encode())),
        ("a.txt.bz2", bz2.compress(PLAIN.encode())),
        ("a.xz", lzma.compress(PLAIN.encode())),
        ("a.JSONL", "\n".join(json.dumps({"n": 1, "Text": text}) for text in DOCUMENTS)),
        ("no-suffix", "\n".join(json.dumps({"text": text}) for text in DOCUMENTS)),
        ("a.csv", "year,text\n" + "".join(f'2000,"{text}"\n' for text in QUOTED)),
        ("b.csv", "My corpus\n\nYear; TEXT \n;\n" + "".join(f'1;"{text}"\n' for text in QUOTED)),
        ("one.csv", "text\n" + "".join(f'"{text}"\n' for text in QUOTED)),
        ("a.tsv", "text\tyear\n" + "".join(f'"{text}"\t1\n' for text in QUOTED)),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 12 else "",
)
def test_every_raw_format_gives_the_same_lines(build, write, name, content):
    assert lines(build(write(name, content))) == [
        ('The clerk cut "', "red tape", '", then left. Red tape grows.', "1"),
        ('The clerk cut "red tape", then left.', "Red tape", "grows.", "1"),
        ("More", "red-tapes", "bind the clerk.", "2"),
    ]


def test_zstandard_folders_globs_and_iterables_agree(build, write, tmp_path):
    write("corpus/sub/b.txt", DOCUMENTS[1])
    write("corpus/.hidden", "red tape")
    with xopen(tmp_path / "corpus/a.txt.zst", "wt") as file:
        file.write(DOCUMENTS[0])
    expected = [row[:3] for row in lines(build(iter(DOCUMENTS)))]
    folder = tmp_path / "corpus"
    for corpus in (str(folder), [f"{folder}/**/*.txt*"], [folder / "sub", folder, folder / "sub"]):
        assert [row[:3] for row in lines(build(corpus))] == expected


def test_other_files_in_a_folder_are_reported(build, write, tmp_path):
    write("corpus/a.txt", PLAIN)
    write("corpus/scan.pdf", b"%PDF\0")
    with pytest.warns(PhrasespaceWarning, match="scan.pdf"):
        assert build(tmp_path / "corpus").count("red tape") == 3


def test_named_documents_and_columns(build, write):
    path = write("a.jsonl", json.dumps({"id": "x7", "story": PLAIN}) + '\n{"id": 2, "story": null}')
    with pytest.warns(PhrasespaceWarning, match=r"no text in 1 record \(line 2\)"):
        assert set(build(path, column="Story").concordance("red")["source"]) == {f"{path}#x7"}
    assert build([("speech", PLAIN)]).concordance("cut")["source"][0] == "texts#speech"


def test_bare_quotes_in_tab_separated_text(build, write):
    path = write("a.tsv", 'id\ttext\n1\t"Red tape binds\n2\tmore red tape, 5" wide\n')
    assert build(path).count("red tape") == 2


def test_a_wrapped_file_counts_phrases_across_line_ends(build, write):
    text = " ".join(f"The clerk {'x' * (n % 7)} found some more red tape there." for n in range(99))
    path = write("book.txt", textwrap.fill(text, 70))
    assert build(path).count("red tape") == 99
    assert build(path, format="text").count("red tape") < 99


def test_conllu_keeps_lemmas_tags_and_trees(build, write):
    space = build(write("a.conllu", CONLLU))
    assert lines(space) == [
        ("Cats saw", "red-tapes", "I'll see red-tape", "first"),
        ("Cats saw red-tapes I'll see", "red-tape", "", "first"),
    ]
    assert space.count("see") == 2
    assert heads(space)[:4] == [
        ("Cats", "nsubj", "saw"),
        ("saw", "root", "saw"),
        ("red", "amod", "tapes"),
        ("tapes", "obj", "saw"),
    ]
    assert heads(space)[-2:] == [("red", "compound", "tape"), ("tape", "obj", "see")]
    assert space.phrases(pattern="NOUN VERB")["phrase"].to_list() == ["Cats saw"]
    assert space.phrases(pattern="nn* VBD JJ|NN")["phrase"].to_list() == ["Cats saw red"]


@pytest.mark.parametrize("order", [(0, 1, 2), (0, 2, 1)])
def test_vertical_columns_are_recognised(build, write, order):
    rows = ["Geese goose NNS", "ate eat VVD", "corn <unknown> NN", ". . SENT", "Corn corn NN"]
    body = "\n".join("\t".join(row.split()[i] for i in order) for row in rows)
    space = build(write("a.vrt", f'<?xml version="1.0"?>\n<text id="a&amp;b">\n{body}\n</text>\n'))
    assert lines(space, "goose eat") == [("", "Geese ate", "corn. Corn", "a&b")]
    assert space.info()["corpus"]["sentences"] == 2
    assert space.phrases(pattern="VERB NOUN")["phrase"].to_list() == ["ate corn"]


@pytest.mark.parametrize(
    ("name", "language", "term", "match", "documents"),
    [
        ("conllu/en_ewt-ud-dev.conllu", "en", "customer services", "customer service", 318),
        ("conllu/de_gsd-ud-dev.conllu", "de", "Jahr", "Jahren", 1),
        ("vertical/susanne.vert", "en", "take place", "took place", 149),
        ("vertical/BT_18_001.vrt", "de", "Kollege", "Kollegen", 190),
        ("ukwac/ukwac_dep_parsed.gz", "en", "executive box", "executive boxes", 9),
    ],
)
@pytest.mark.filterwarnings("ignore:.*heads form a cycle")
def test_files_of_other_tools(build, shared, name, language, term, match, documents):
    space = build(shared(f"formats/{name}"), language=language, min_count=2)
    assert match in space.concordance(term)["match"]
    assert space.info()["corpus"]["documents"] == documents
    assert len(space.phrases(pattern="ADJ NOUN")) > 0


def test_parsing_raw_text(build, parser, monkeypatch):
    monkeypatch.setattr(shards, "SHARD_CHARACTERS", 30)  # The second text goes to another process.
    texts = ["The dog bit the old man. He ran.", "An old man feeds dogs."]
    space = build(texts, parse=parser, workers=2)
    assert ("dog", "nsubj", "bit") in heads(space)
    assert space.phrases(pattern="ADJ NOUN").rows()[0][:2] == ("old man", 2)
    assert [row[3] for row in lines(space, "dog")] == ["1", "2"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", "", "empty"),
        ("a.txt", " \n...\n", "empty"),
        ("a.txt", "Hello.", "too small"),
        ("a.txt", b"fine\nfine\ncaf\xe9\n", r"a.txt, line 3: .*not utf-8.*--encoding"),
        ("a.txt", b"ok\n\0\1\2", "line 2: .*binary"),
        ("a.txt", PLAIN.encode("utf-16"), "--encoding utf-16"),
        ("a.pdf", "%PDF", "binary"),
        ("a.txt.gz", gzip.compress(PLAIN.encode() * 99)[:-30], "cut or damaged"),
        ("a.txt.xz", b"not compressed", "cut or damaged"),
        ("a.jsonl", '{"text": "a"}\n{"text": "b"', "line 2: .*not JSON"),
        ("a.jsonl", '{"words": "a"}', "line 1: .*'words'.*--column"),
        ("a.jsonl", '{"text": 5}', "line 1: 'text' is not text"),
        ("a.jsonl", "[" * 100_000, "line 1"),
        ("a.csv", "id,story\n1,x\n", "'story'.*--column"),
        ("a.csv", "id,text\n1,x\n2,one, two\n", "line 3: 3 cells where 2"),
        ("a.csv", 'id,text\n1,x\n2,"open\n3,y\n', "line 3: .*not closed"),
        ("a.conllu", CONLLU.replace("\tNNS\t_\t2\tobj", ""), "line 7: .*10 tab"),
        ("a.conllu", CONLLU.replace("\t0\troot", "\t1\troot", 1), "line [23]: .*cycle.*no root"),
        ("a.conllu", CONLLU.replace("\t2\tobj", "\t9\tobj"), "line 7: .*head"),
        ("a.vert", "a\ta\tDT\nb\tb\tNN\nc\n", "line 3: 1 column where 3"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 25 else "",
)
def test_bad_files_name_their_cause(build, write, name, content, message):
    with pytest.raises(InputError, match=message):
        build(write(name, content))


def test_encoding_is_the_remedy(build, write):
    path = write("a.txt", "café crème brûlée".encode("cp1252"))
    assert build(path, encoding="cp1252").count("Café Crème") == 1


@pytest.mark.parametrize(
    ("corpus", "message"),
    [
        ("missing", "does not exist"),
        (["my corpus.txt"], "does not exist"),
        (["a/*.txt"], "matches no file"),
        ([], "empty"),
        (["some text", None], "Text 2 .* not a string"),
    ],
)
def test_bad_corpus_arguments(build, corpus, message):
    with pytest.raises(InputError, match=message):
        build(corpus)
