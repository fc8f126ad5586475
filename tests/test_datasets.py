import functools
import hashlib
import http.server
import io
import tarfile
import threading
import zipfile

import pytest

import phrasespace
from phrasespace.errors import InputError, PhrasespaceWarning
from phrasespace.evaluation import fetching
from phrasespace.evaluation.datasets import DATASETS, read_rated_file
from phrasespace.evaluation.readers import compounds, pairs, sentiment

FIRST_ROWS = {
    "reddy": ("end user", 4.25, 3.866667, 4.866667),
    "ramisch": ("ancient history", 1.9474, 2.0, 2.8421),
    "farahmand": ("academy award", 0.0),
    "bird": ("access information", "information access", 0.617),
    "ml-vo": ("use knowledge", "exercise influence"),
    "gs2011": ("family provide home", "family supply home"),
    "wordsim353": ("love", "sex", 6.77),
    "simlex999": ("old", "new", 1.58),
    "turney": ("double star", "binary", 1.0),
    "ruddit": ("cza1q49", -0.083),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", DATASETS)
def test_published_sets_have_their_published_sizes(shared, name):
    shared(f"gold/{DATASETS[name].files[0]}")
    table = phrasespace.read_dataset(name, shared("gold"))
    assert len(table) == (DATASETS[name].size or len(table)) > 0
    expected = FIRST_ROWS.get(name, ())
    assert table.row(0)[: len(expected)] == expected


def test_a_french_head_comes_first(write):
    header = (
        "compound_lemma\tcompound_surface\theadLemma\tavgHead\tavgModifier\tcompositionality\tx"
    )
    path = write("fr.csv", f'{header}\ncarte_bleu\tcarte_bleue\tcarte\t4\t1\t2\t"odd\n')
    assert compounds.read_ramisch(path).rows() == [("carte bleue", 2, 4, 1)]


def test_sts_aligns_before_it_drops(write, tmp_path):
    write("STS16-en-test/STS.input.a.b.txt", 'one\t1\tnote\n"two\t2\nthree\t3\n')
    gold = write("STS16-en-test/STS.gs.a.b.txt", "\n2.5\n4\n")
    assert pairs.read_sts(tmp_path).rows() == [
        ('"two', "2", 2.5, "2016", "a.b"),
        ("three", "3", 4, "2016", "a.b"),
    ]
    gold.write_text("1\n")
    with pytest.raises(InputError, match=r"gs\.a\.b\.txt, line 2: .*cut"):
        pairs.read_sts(tmp_path)


def test_sst_trees(write):
    path = write("t.txt", "(4 (2 -LRB-) (3 (2 8\xa01\\/2) (0 bad)))\n\n")
    assert sentiment.read_sst(path).rows() == [("( 8\xa01/2 bad", 1)]
    assert sentiment.read_sst(path, phrases=True)["gold"].to_list() == [0, 0, -1, 0.5, 1]
    for tree, message in [("(4 (2 a)", "not closed"), ("(7 a)", "0 to 4"), ("(1 a))", "outside")]:
        with pytest.raises(InputError, match=message):
            sentiment.read_sst(write("t.txt", tree))


def test_sentiment_lexicons(write):
    opp = write("opp.txt", "#happy tears\t0.5\t#+N\t12\r\nbad\t-0.75\tA\t99\r\n")
    assert sentiment.read_scl(opp).rows() == [("#happy tears", 0.5, "#+N"), ("bad", -0.75, "A")]
    assert sentiment.read_scl(write("nma.txt", "not good\t-0.5\n")).rows() == [("not good", -0.5)]


def test_mpqa_spans_are_bytes(write, tmp_path):
    write("docs/d/x", "café very\nbad good")
    write(
        "man_anns/d/x/gateman.mpqa.lre.2.0",
        "# a comment\n"
        '1\t6,14\tstring\tGATE_expressive-subjectivity\tintensity="high" polarity="negative"\n'
        '2\t15,19\tstring\tGATE_direct-subjective\texpression-intensity="medium" intensity="low" '
        'polarity="positive"\n'
        '3\t15,19\tstring\tGATE_expressive-subjectivity\tintensity="low" polarity="positive"\n'
        '4\t15,19\tstring\tGATE_expressive-subjectivity\tintensity="high" polarity="both"\n'
        "5\t0,0\tstring\tGATE_direct-subjective\t\n"
        "6\t0,4\tstring\tGATE_agent\t\n",
    )
    with pytest.warns(PhrasespaceWarning, match="2 annotations"):
        assert sentiment.read_mpqa(tmp_path).rows() == [("very bad", -1), ("good", 0.5)]


@pytest.mark.parametrize(
    ("text", "task", "first"),
    [
        ("a b\tc\t0.5\nd\te\t3\n", "pairs", ("a b", "c", 0.5)),
        ("Ratings\n\nID;Word 1;Word 2;Score\n7;a b;c;0,5\n8;d;e;3\n", "pairs", ("a b", "c", 0.5)),
        ("# about\n# Word 1\tWord 2\tHuman (mean)\na\tc\t2\nd\te\t3\n", "pairs", ("a", "c", 2)),
        ("sentence1,sentence2,label\na,b,1\nc,d,0\n", "labels", ("a", "b", 1)),
        ("compound,compositionality\nred tape,1\nlaw school,5\n", "phrases", ("red tape", 1)),
        ("EN_ADJ_NN\tred tape\t11\nEN_V_OBJ\tbuy land\t95\n", "phrases", ("red tape", 11)),
        ("not good\t-0.5\ngood\t0.5\n", "sentiment", ("not good", -0.5)),
    ],
)
def test_own_tables(write, text, task, first):
    dataset, table = read_rated_file(write("mine.txt", text))
    assert (dataset.task, table.row(0), len(table)) == (task, first, 2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a b 0.5\nc d 0.7\n", "line 1: no tab, comma or semicolon"),
        ("a\tb\t0.5\nc\td\t1\ne\tf", "line 3: 2 cells where 3"),
        ("a\tb\t0.5\nc\td\thigh\n", "line 2: 'high' is not a number"),
        ("a\tb\tnan\nc\td\t1\n", "line 1: 'nan' is not a number"),
        ("a;b;1,250\nc;d;1\n", "line 1: .*thousands"),
        ("phrase,score\n", "no rated rows"),
    ],
)
def test_bad_own_tables(write, text, message):
    with pytest.raises(InputError, match=message):
        read_rated_file(write("mine.txt", text))


def test_a_missing_set_says_where_to_get_and_put_it(tmp_path, monkeypatch):
    monkeypatch.setenv("PHRASESPACE_DATA", str(tmp_path))
    with pytest.raises(InputError, match=rf"sasaadi/BiRD.*{tmp_path}/bird2019/BiRD\.txt"):
        phrasespace.read_dataset("BiRD")
    assert not fetching.list_datasets()["present"].any()


def test_a_cut_set_is_reported(write, tmp_path):
    write("farahmand2015/nonComp-judgments.csv", "red tape,1,1,0,1\n")
    with pytest.warns(PhrasespaceWarning, match="1 rows, and farahmand as published has 1,042"):
        assert phrasespace.read_dataset("farahmand", tmp_path).rows() == [("red tape", 0.25)]


@pytest.fixture
def mirror(tmp_path):
    (tmp_path / "served").mkdir()
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "served")
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_fetching_checks_what_it_saves(mirror, write, tmp_path, monkeypatch):
    content, data = b"the published file", tmp_path / "data"
    for file, download in fetching.DOWNLOADS.items():
        checksum = hashlib.sha256(content).hexdigest()
        monkeypatch.setitem(fetching.DOWNLOADS, file, download._replace(sha256=checksum))
    write("served/GS2011data.txt", content)
    write("served/nonComp-judgments.csv", b"something else")
    write("served/wordsim353.zip", b"not a zip")
    with zipfile.ZipFile(tmp_path / "served/SimLex-999.zip", "w") as archive:
        archive.writestr("SimLex-999/SimLex-999.txt", content)
    with tarfile.open(tmp_path / "served/paws_wiki_labeled_final.tar.gz", "w:gz") as archive:
        member = tarfile.TarInfo("final/dev.tsv")
        member.size = len(content)
        archive.addfile(member, io.BytesIO(content))
    mine = write("data/bird2019/BiRD.txt", "mine")

    def fetch():
        table = fetching.fetch_datasets(data=data, mirror=mirror, progress=False)
        return {name: reason or status for name, _, status, reason in table.rows()}

    found = fetch()
    assert found["gs2011"] == found["simlex999"] == found["paws"] == "fetched"
    assert "checksum" in found["farahmand"]
    assert "not a whole archive" in found["wordsim353"]
    assert "404" in found["sst"]
    assert mine.read_text() == "mine"
    assert sorted(path.name for path in data.glob("*/*")) == [
        "BiRD.txt",
        "GS2011data.txt",
        "SimLex-999.txt",
        "dev.tsv",
    ]
    assert fetch()["gs2011"] == "present"
    with pytest.raises(InputError, match="no stable address"):
        fetching.fetch_datasets("mpqa", data, mirror=mirror)


def test_checksums_are_those_of_the_published_files(shared, mirror):
    table = fetching.fetch_datasets(data=shared("gold"), mirror=mirror, progress=False)
    assert set(table["status"]) == {"present"}
