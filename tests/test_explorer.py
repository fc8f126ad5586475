import csv
import io
import json
import subprocess
import sys

import httpx2
import numpy as np
import polars as pl
import pytest
from browsing import PHONE, chromium, fits, served, tab
from conftest import TOPICS, planted_documents
from fastapi.testclient import TestClient
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import phrasespace
from phrasespace.errors import InputError
from phrasespace.web.catalog import Catalog
from phrasespace.web.exploring import create_app

MARKUP = "<img src=x onerror=alert(1)>"
VIEWS = {
    "/idioms": "night owl",
    "/phrase?q=red+tape": "From literal to idiomatic",
    "/phrase?q=owl+night+glue": "It has no score",
    "/word?q=owl&beside=moon": "beside moon",
    "/word?q=the": "stop word",
    "/lines?q=red+tape&sort=left": "71 lines",
    "/similar?q=owl": "falcon",
    "/compare?a=red+tape&b=night+owl": "dilation",
    "/sentiment?q=not+good": "dashed line",
    "/pairs": "Spearman",
    "/api": "/api/encode",
    "/word?q=falcom": "falcon",
}


@pytest.fixture(scope="module")
def catalog(tmp_path_factory):
    folder = tmp_path_factory.mktemp("explored")
    texts = [*planted_documents(), f"The permit {MARKUP} red tape </span> of the clerk."]
    space = phrasespace.build(texts, folder / "planted", vector_size=12, progress=False)
    space.export(folder / "vectors.txt")
    words = {"good": 0.6, "bad": -0.6, "fine": 0.4, "poor": -0.4}
    rated = [*words.items(), *((f"not {word}", -score) for word, score in words.items())]
    lexicon = pl.DataFrame(rated, ["phrase", "score"], orient="row")
    phrasespace.fit_sentiment(lexicon, folder / "reviews")
    pairs = [(f"={MARKUP} owl", "hawk", 0.5, "odd"), ("zzz", "owl", 0.4, "odd")]
    for n, (bird, other) in enumerate(zip(TOPICS["birds"], TOPICS["office"], strict=False)):
        pairs += [(bird, "heron", 0.7 + n / 100, "near"), (bird, other, n / 100, "far")]
    table = pl.DataFrame(pairs, ["text_1", "text_2", "score", "source"], orient="row")
    table.write_csv(folder / "rated.csv")
    names = "planted", "vectors.txt", "reviews", "rated.csv"
    return Catalog([folder / name for name in names])


@pytest.fixture(scope="module")
def client(catalog):
    return TestClient(create_app(catalog), base_url="http://localhost")


@pytest.fixture(scope="module")
def site(catalog):
    with chromium() as browser, served(create_app(catalog)) as url:
        yield lambda **options: tab(browser, base_url=url, **options)


@pytest.fixture
def page(site):
    with site() as page:
        yield page


def column(page, number):
    return page.locator(f"#rows tbody td:nth-child({number})").all_inner_texts()


def follow(page, locator):
    locator.focus()
    with page.expect_navigation():
        page.keyboard.press("Enter")


def enter(page, label, text):
    page.get_by_label(label, exact=True).fill(text)
    follow(page, page.get_by_label(label, exact=True))


@pytest.mark.parametrize("options", [{}, {"viewport": PHONE, "color_scheme": "dark"}])
def test_every_view_shows_and_fits(site, options):
    with site(**options) as page:
        for address, text in VIEWS.items():
            page.goto(address)
            assert text in page.inner_text("main"), address
            if address.startswith(("/idioms", "/sentiment", "/pairs")):
                page.wait_for_selector(".chart .mark-symbol path")
            assert fits(page), address
        shade = page.evaluate("getComputedStyle(document.body).backgroundColor")
        assert (int(shade[4:].split(",")[0]) < 128) == bool(options)


def test_search_completes_by_keyboard(page):
    page.goto("/api")
    page.keyboard.press("/")
    page.keyboard.type("Red t")
    page.wait_for_selector("[role=option]:first-child >> text=red tape")
    page.keyboard.press("ArrowDown")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    assert page.url.endswith("/phrase?q=red+tape")
    enter(page, "Search for a word or phrase", "falcom")
    follow(page, page.locator(".chips a").first)
    assert page.url.endswith("/word?q=falcon")


def test_idioms_sort_filter_download_and_plot(page, catalog):
    listed = catalog.spaces["planted"].idioms()
    page.goto("/")
    assert column(page, 1) == listed["phrase"][:25].to_list()
    follow(page, page.get_by_role("link", name="score"))
    assert column(page, 1)[0] == listed["phrase"][-1]
    enter(page, "With the word", "tape")
    assert column(page, 1) == ["red tape"]
    with page.expect_download() as download:
        page.get_by_role("link", name="Download CSV").click()
    (row,) = csv.DictReader(io.StringIO(download.value.path().read_text("utf-8-sig")))
    assert (row["phrase"], row["corner"]) == ("red tape", "neither literal")
    with page.expect_navigation():
        page.click(".chart .mark-symbol path")
    assert page.inner_text("h1") == "red tape idiomatic"


def test_a_phrase_pages_through_its_lines_and_markup_stays_text(page, catalog):
    space = catalog.spaces["planted"]
    page.goto("/phrase?q=red+tape")
    assert page.locator("#as-used a").all_inner_texts() == list(
        space.explain("red tape").as_used["text"]
    )
    assert "its contexts are unlike" in page.inner_text("#cues")
    found = page.locator(".lines .right").all_text_contents()
    while (more := page.locator("[rel=next]")).count():
        follow(page, more)
        found += page.locator(".lines .right").all_text_contents()
    assert found == space.concordance("red tape", sort="literality")["right"].to_list()
    assert "</span> of the clerk." in found
    for view in ("search?q", "compare?b=owl&a", "sentiment?q", "pairs?term", "word?q=owl&beside"):
        page.goto(f"/{view}={MARKUP}\"'")
        assert page.locator("img").count() == 0


def test_a_collocate_leads_to_its_lines(page):
    page.goto("/word?q=owl")
    row = page.locator(".sketch tbody tr").nth(1)
    collocate, count, _ = row.locator("td").all_inner_texts()
    follow(page, row.locator("a"))
    lines = page.locator(".lines li").all_inner_texts()
    assert len(lines) == min(int(count), 25)
    assert all(collocate in line.lower() for line in lines)
    page.go_back()
    enter(page, "How does the sense shift beside another word?", "moon")
    assert {"night", "moon"} & set(page.inner_text("#beside h3").replace(",", " ").split()[2:])


def test_compare_and_sentiment_forms(page, catalog):
    page.goto("/compare")
    enter(page, "First text", "red tape")
    cells = {tuple(row.split()) for row in page.locator("tbody tr").all_inner_texts()}
    assert ("add", "1.00") in cells
    assert ("head", "1.00") not in cells
    assert page.locator("h2").all_inner_texts() == ["planted", "vectors.txt"]
    page.goto("/sentiment")
    enter(page, "Phrase", "not good")
    score = catalog.sentiment["reviews"].score("not good")["score"][0]
    assert page.inner_text(".figure").replace("−", "-") == f"{score:.2f}"
    page.wait_for_selector(".chart text >> text=good")


def test_a_rated_set_is_browsed_by_source_score_and_error(page):
    page.goto("/pairs")
    page.get_by_label("Source").select_option("near")
    enter(page, "Score from", "0.775")
    assert column(page, 2) == ["0.80", "0.79", "0.78"]
    page.goto("/pairs?sort=-error&source=odd")
    assert column(page, 1)[0].startswith(f"={MARKUP}")
    assert column(page, 4)[1] == "–"


def test_the_api_gives_what_python_gives(client, catalog):
    space = catalog.spaces["planted"]
    answers = {
        "concordance?q=red tape&top=5": space.concordance("red tape", top=5),
        "sketch?q=owl": space.sketch("owl", per_relation=8),
        "thesaurus?q=owl": space.thesaurus("owl"),
        "senses?q=owl&beside=moon": space.senses("owl", beside="moon", top=20),
        "similar?q=owl&model=vectors.txt": catalog.models["vectors.txt"].most_similar("owl"),
        "sentiment?q=not bad": catalog.sentiment["reviews"].explain("not bad"),
    }
    for address, table in answers.items():
        assert client.get(f"/api/{address}").json() == json.loads(table.write_json()), address
    assert client.get("/api/explain?q=red tape").json() == space.explain("red tape").to_dict()
    reply = client.get("/api/idioms?offset=1&top=2")
    assert [row["phrase"] for row in reply.json()] == space.idioms()["phrase"][1:3].to_list()
    assert reply.headers["X-Total-Count"] == str(len(space.idioms()))
    rows = {
        r["composition"]: r for r in client.get("/api/compare?a=red tape&b=owl&slow=1").json()[::-1]
    }
    assert {"dynamic", "guided"} <= rows.keys()
    head = phrasespace.load(space, compose="head")
    assert rows["head"]["swapped"] == pytest.approx(head.similarity("tape red", "owl"))
    assert {f"/api/{a.split('?')[0]}" for a in answers} < set(
        client.get("/openapi.json").json()["paths"]
    )


def test_an_error_is_a_difference_of_ranks(client):
    scored = pl.DataFrame(client.get("/api/pairs").json()).drop_nulls("prediction")
    ranks = stats.rankdata(scored["prediction"]) - stats.rankdata(scored["gold"])
    assert scored["error"].to_numpy() == pytest.approx(ranks / len(scored))
    assert "'=<img" in client.get("/pairs.csv").text


def test_batch_encode(client, catalog):
    reply = client.post("/api/encode", json={"texts": ["red tape", "zzz", "owl"]})
    first, unknown, last = (row["vector"] for row in reply.json())
    expected = catalog.spaces["planted"].encode(["red tape", "owl"])
    assert np.array([first, last]) == pytest.approx(expected)
    assert unknown is None
    assert "zzz" in reply.headers["X-Warnings"]
    assert client.post("/api/encode", json={"texts": []}).json() == []


def test_refusals(client, catalog, write):
    unknown = client.get("/api/explain?q=redd tape")
    assert (unknown.status_code, "'red'" in unknown.json()["detail"]) == (404, True)
    assert client.get("/idioms", headers={"Host": "other.example"}).status_code == 400
    assert client.get("/word", params={"q": "a" * 201}).status_code == 422
    assert client.get("/word", params={"q": "a" * 20_000}).status_code == 414
    assert client.post("/api/encode", json={"texts": ["a"] * 10_001}).status_code == 422
    assert client.post("/api/encode", json={"texts": ["a" * 3_000_000]}).status_code == 413
    assert client.get("/static/%2e%2e/pages.py").status_code == 404
    path = catalog.spaces["planted"].path
    for address in (f"idioms?space={path}", f"similar?q=owl&model={path}", f"pairs?set={path}"):
        assert "Choose from" in client.get(f"/api/{address}").json()["detail"]
    with pytest.raises(InputError, match="does not rate pairs"):
        Catalog([write("phrases.csv", "phrase,score\nred tape,1\n")])


ODD = st.sampled_from(["", " ", "-", "...", "1", "owl", "of the", "a, b", "\0", "(", "\\", "é😀"])
NAMES = "q a b beside relation collocate containing term source sort page low length corner".split()


@given(
    st.sampled_from([*VIEWS, "/search", "/idioms.csv", "/api/complete", "/api/explain"]), st.data()
)
def test_odd_requests_never_crash(client, address, data):
    odd = data.draw(st.dictionaries(st.sampled_from(NAMES), ODD | st.text(max_size=9), max_size=2))
    url = httpx2.URL(address).copy_merge_params(
        odd | {data.draw(st.sampled_from("qa")): data.draw(ODD)}
    )
    assert client.get(str(url)).status_code in (200, 404, 422)


def test_each_kind_of_thing_can_be_served_alone(catalog, space):
    folder = catalog.spaces["planted"].path.parent
    for name, view in [
        ("vectors.txt", "similar"),
        ("reviews", "sentiment"),
        ("rated.csv", "pairs"),
    ]:
        alone = Catalog([folder / name], on=[folder / "rated.csv"] * (view != "pairs"))
        client = TestClient(create_app(alone), base_url="http://localhost")
        assert client.get("/").status_code == 200
        reply = client.get("/search?q=owl")
        assert (reply.status_code, reply.url.path) == (200, f"/{view}")
        assert "No space is open" in client.get("/idioms").text
    both = Catalog([folder / "planted", space], on=[folder / "rated.csv"])
    client = TestClient(create_app(both), base_url="http://localhost")
    assert "70 lines" in client.get("/search?q=red+tape&space=space").text
    assert "phrase?space=space&amp;q=" in client.get("/idioms?space=space").text


def test_an_explanation_shows_in_a_notebook(page, catalog):
    account = catalog.spaces["planted"].explain("red tape", examples=99)
    page.set_content(f"<h1 id=own>Notebook</h1>{account._repr_html_()}")
    assert f"{account.score:.2f}" in page.inner_text(".figure")
    assert "</span> of the clerk." in page.inner_text(".lines")
    assert page.locator("a").count() == 0
    assert page.evaluate("getComputedStyle(own).fontSize") == "32px"


def test_the_command_serves_on_loopback(space, command):
    arguments = [sys.executable, "-m", "phrasespace", "serve", space.path, "--port", "0"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = httpx2.URL(server.stdout.readline().split()[4])
            assert url.host == "127.0.0.1"
            rows = httpx2.get(url.join("api/models"), trust_env=False, timeout=30).json()
            assert rows[0] == {"name": "space", "kind": "space"}
            taken = command("serve", space.path, "--port", url.port, code=1)
            assert "Choose another with --port" in taken.stderr
        finally:
            server.terminate()
