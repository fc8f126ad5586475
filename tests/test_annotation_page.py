import csv
import io
from contextlib import contextmanager

import polars as pl
import pytest
from browsing import PHONE, chromium, fits, served, tab
from fastapi.testclient import TestClient

from phrasespace.annotation import bws
from phrasespace.annotation.opening import best_worst_study, rating_study
from phrasespace.annotation.results import Results
from phrasespace.errors import InputError
from phrasespace.web.annotating import create_app
from phrasespace.web.serving import Address

pytestmark = pytest.mark.filterwarnings("ignore:With only")
ITEMS = ["<script>alert(1)</script>", '"><img src=x onerror=alert(2)>', "=1+1", "x" * 90, "é", "b"]
GOLD = pl.DataFrame(
    [["whale", "cat", "dog", "ant", "whale", "ant", "A whale is <big>."]],
    ["Item1", "Item2", "Item3", "Item4", "BestItem", "WorstItem", "explanation"],
    orient="row",
)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def start(tmp_path):
    return lambda **options: best_worst_study(bws.tuples(ITEMS), tmp_path / "s.sqlite", **options)


@contextmanager
def visit(browser, study, **options):
    with study, served(create_app(study)) as url, tab(browser, base_url=url, **options) as page:
        page.goto(f"/join/{study.invitation}")
        yield page


def press(page, *keys):
    with page.expect_navigation():
        for key in keys:
            page.keyboard.press(key)


def begin(page):
    page.get_by_role("button", name="Start").focus()
    press(page, "Enter")


def choose(page, best, worst):
    shown = page.locator(".item").all_inner_texts()
    press(page, str(shown.index(best) + 1), str(shown.index(worst) + 1), "Enter")


def test_a_study_is_done_by_keyboard(browser, start):
    study = start(
        gold=GOLD, consent="**Terms** <b>apply</b>", per_annotator=4, completion_code="C1"
    )
    with visit(browser, study) as page:
        page.get_by_role("button", name="Start").click()
        assert "Terms <b>apply</b>" in page.inner_text("form")
        page.get_by_label("I agree").check()
        begin(page)
        choose(page, "whale", "ant")
        assert "That is right." in page.inner_text("main")
        assert "A whale is <big>." in page.inner_text("main")
        press(page, "Enter")
        chosen = []
        for done in (1, 2, 3):
            shown = page.locator(".item").all_inner_texts()
            assert set(shown) < set(ITEMS)
            page.goto(f"/join/{study.invitation}")  # After a break, the same question is there.
            assert page.locator(".item").all_inner_texts() == shown
            assert f"{done} answered, about {4 - done} to go" in page.inner_text(".progress")
            press(page, "4", "Escape", "2", "3", "Enter")
            chosen.append(tuple(shown[1:3]))
        assert page.inner_text("#code") == "C1"
        assert Results(study).answers.select("BestItem", "WorstItem").rows() == chosen


def test_a_wrong_gold_answer_is_explained_and_stops_the_person(browser, start):
    with visit(browser, start(gold=GOLD)) as page:
        begin(page)
        choose(page, "ant", "cat")
        assert "not the answer we expected" in page.inner_text("h1")
        assert page.locator("tbody td").all_inner_texts() == ["ant", "whale", "cat", "ant"]
        press(page, "Enter")
        assert "We have to stop here" in page.inner_text("h1")


def test_it_works_by_touch_at_phone_width(browser, start):
    study = start()
    with visit(browser, study, viewport=PHONE, has_touch=True, color_scheme="dark") as page:
        assert fits(page)
        begin(page)
        for _ in range(3):
            assert fits(page)
            page.locator("label.best").first.tap()
            page.locator("label.worst").first.tap()
            assert page.locator(":checked").count() == 1
            page.locator("label.best").last.tap()
            with page.expect_navigation():
                page.get_by_role("button").tap()
        page.goto(f"/owner/{study.owner}")
        assert "3 of 96" in page.inner_text("#live")
        assert fits(page)


def test_an_answer_waits_on_the_page_while_the_server_is_away(browser, start):
    study = start()
    with visit(browser, study) as page:
        begin(page)
        page.context.set_offline(True)
        for key in ("1", "2", "Enter"):
            page.keyboard.press(key)
        page.wait_for_selector("#unsent")
        page.context.set_offline(False)
        press(page, "Enter")
        assert len(Results(study).answers) == 1


def test_phrases_are_rated_beside_their_examples(browser, space, tmp_path):
    study = rating_study(["red tape"], tmp_path / "r.sqlite", space=space)
    with visit(browser, study, viewport=PHONE) as page:
        begin(page)
        assert page.locator(".examples mark").all_inner_texts() == ["red tape"] * 5
        assert fits(page)
        press(page, "1", "0", "5", "Enter")
        assert Results(study).answers.row(0)[:4] == ("red tape", 1, 0, 5)
        page.goto(f"/owner/{study.owner}")
        assert "too few answers" in page.inner_text("#reliability")


def test_the_owner_sees_reliability_arrive_and_exports_text(browser, start):
    study = start()
    with visit(browser, study) as page:
        page.clock.install()
        page.goto(f"/owner/{study.owner}")
        page.get_by_placeholder("Name").fill("=Ann <i>")
        press(page, "Enter")
        assert "=Ann <i>" in page.inner_text("#live")
        for token in (page.inner_text("td .link").split("/")[-1], study.invite()):
            study.start(token)
            while (turn := study.turn(token)).question:
                ranked = sorted(range(4), key=turn.question.items.__getitem__)
                study.answer(token, turn.number, [ranked[-1], ranked[0]])
        page.clock.run_for(6000)
        page.wait_for_selector("#reliability >> text=1.000")
        for name in ("scores", "answers", "all-answers", "annotators"):
            with page.expect_download() as download:
                page.get_by_role("link", name=f"{name}.csv", exact=True).click()
            text = download.value.path().read_text("utf-8-sig")
            cells = [cell for row in csv.reader(io.StringIO(text)) for cell in row]
            assert any(cell.startswith("'=") for cell in cells)
            assert not any(cell.startswith("=") for cell in cells)


def test_only_the_right_link_opens_a_page(start):
    with start(consent="Terms") as study:
        client, own = TestClient(create_app(study), base_url="http://localhost"), study.invite()
        for path in [
            f"/owner/{own}",
            f"/owner/{study.invitation}/answers.csv",
            f"/annotate/{study.owner}",
            "/join/é",
        ]:
            assert client.get(path).status_code == 404
        assert client.post(f"/owner/{own}", data={"name": "x"}).status_code == 404
        assert study.invitation not in client.get("/").text
        for path in (f"/join/{study.invitation}", f"/annotate/{own}"):
            assert "only if you agree" in client.post(path).text
        assert client.post(f"/annotate/{own}", data={"question": "9" * 30}).status_code == 422
        assert client.post(f"/annotate/{own}", data={"comment": "x" * 99_999}).status_code == 413
        assert Results(study).annotators["status"].to_list() == ["invited"]


def test_a_public_address_is_answered_and_other_names_are_not(start):
    with start() as study:
        client = TestClient(create_app(study, Address(public_url="https://lab.example/rate/")))
        path = f"/owner/{study.owner}"
        assert client.get(path, headers={"Host": "other.example"}).status_code == 400
        text = client.get(path, headers={"Host": "lab.example"}).text
        assert f"https://lab.example/rate/join/{study.invitation}" in text
        assert 'href="/' not in text
    with pytest.raises(InputError, match="must be like https"):
        Address(public_url="lab.example")
