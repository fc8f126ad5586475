import html
import re
import sqlite3
import subprocess
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import httpx2
import polars as pl
import pytest

from phrasespace.annotation import bws
from phrasespace.annotation.opening import best_worst_study, open_study, rating_study
from phrasespace.annotation.results import Results
from phrasespace.errors import InputError

# An item's number is its worth.
TUPLES = bws.tuples([str(n) for n in range(40)], factor=0.5)
NAMES = [*TUPLES.columns, "BestItem", "WorstItem"]
GOLD = pl.DataFrame(
    [[*range(n, n + 4), n + 3, n] for n in range(100, 140, 4)], NAMES, orient="row"
).cast(pl.String)


@pytest.fixture
def start(tmp_path):
    return lambda **options: best_worst_study(TUPLES, tmp_path / "study.sqlite", **options)


def join(study, name=""):
    token = study.invite(name)
    study.start(token)
    return token


def choice(items, right=True):
    worth = [int(item) for item in items]
    return [worth.index(max(worth)), worth.index(min(worth))][:: 1 if right else -1]


def work(study, token, most=999, right=lambda gold_seen: True):
    asked = []
    while len(asked) < most and (turn := study.turn(token)).question:
        asked.append(turn.question)
        good = turn.question.accepted is None or right(turn.annotator["gold_seen"])
        study.answer(token, turn.number, choice(turn.question.items, good))
    return asked


def per_tuple(answers):
    return Counter(frozenset(row) for row in answers.select(TUPLES.columns).rows())


def test_each_tuple_gets_its_answers_and_nobody_gets_one_twice(start):
    with start(answers=3) as study:
        done = [work(study, join(study), most) for most in (999, 7, 999, 999, 999)]
        assert [len(each) for each in done] == [20, 7, 20, 13, 0]
        assert all(len({q.identity for q in each}) == len(each) for each in done)
        assert per_tuple(Results(study).answers) == {frozenset(row): 3 for row in TUPLES.rows()}


def test_a_break_resumes_at_the_same_question_with_the_same_rules(start):
    with start(answers=2, consent="Read this.") as study:
        token, owner = join(study), study.owner
        work(study, token, 5)
        held = study.turn(token)
    with start() as study:
        assert (study.turn(token).number, study.turn(token).left) == (held.number, 15)
        assert (study.owner, study.settings.answers, study.settings.consent) == (
            owner,
            2,
            "Read this.",
        )


def test_an_answer_sent_again_or_not_asked_for_does_not_count(start):
    with start() as study:
        token = join(study)
        turn = study.turn(token)
        for bad in ([0, 0], [0, 4], [0]):
            with pytest.raises(InputError, match="Please"):
                study.answer(token, turn.number, bad)
        with pytest.raises(InputError, match="not given to you"):
            study.answer(token, turn.number + 1, [0, 1])
        study.answer(token, turn.number, [0, 1])
        study.answer(token, turn.number, [2, 3])
        assert Results(study).all_answers["BestItem"].to_list() == turn.question.items[:1]


@pytest.mark.parametrize(("minutes", "others", "late"), [(15, 19, "counted"), (0, 20, "surplus")])
def test_a_question_waits_for_a_while(start, minutes, others, late):
    with start(answers=1, hold_minutes=minutes) as study:
        slow = join(study, "slow")
        turn = study.turn(slow)
        assert len(work(study, join(study))) == others
        study.answer(slow, turn.number, [0, 1])
        results = Results(study)
        assert results.all_answers.filter(annotator="slow")["status"].item() == late
        assert set(per_tuple(results.answers).values()) == {1}


def test_under_seventy_percent_stops_a_person_and_frees_their_tuples(start):
    with start(answers=1, gold=GOLD, gold_every=1) as study:
        asked = work(study, join(study, "poor"), right=lambda seen: seen < 4)
        assert sum(q.accepted is not None for q in asked) == 6  # 4 of 5 passes, and 4 of 6 fails.
        assert len(work(study, join(study, "just"), right=lambda seen: seen not in (0, 6, 9))) == 30
        results = Results(study)
    assert results.annotators.select("status", "accuracy").rows() == [
        ("stopped", pytest.approx(4 / 6)),
        ("started", 0.7),
    ]
    assert results.all_answers.filter(annotator="poor")["status"].to_list() == ["stopped"] * 11
    assert per_tuple(results.answers) == {frozenset(row): 1 for row in TUPLES.rows()}
    with pytest.warns(UserWarning, match="left out"):
        assert bws.score(results.all_answers).equals(bws.score(results.answers))


def test_the_qualifying_round_comes_first(start):
    with start(gold=GOLD, qualify=4, per_annotator=6) as study:
        passed = work(study, join(study))
        assert [q.scored for q in passed] == [False] * 4 + [True] * 2
        assert len(work(study, join(study), right=lambda seen: False)) == 2


def test_a_gold_tuple_from_the_set_is_asked_once(start):
    items = TUPLES.row(0)
    gold = pl.DataFrame([[*items, *(items[n] for n in choice(items))]], NAMES, orient="row")
    with start(answers=2, gold=gold) as study:
        assert [len(work(study, join(study), most)) for most in (3, 3, 99)] == [3, 3, 20]
        assert per_tuple(Results(study).answers)[frozenset(items)] == 2


def test_other_files_are_left_alone(start, tmp_path, write):
    with pytest.raises(InputError, match="needs that many gold"):
        start(qualify=3)
    assert not (tmp_path / "study.sqlite").exists()
    start().store.close()
    with pytest.raises(InputError, match="other questions"):
        best_worst_study(TUPLES[1:], tmp_path / "study.sqlite")
    with pytest.raises(InputError, match="other gold"):
        start(gold=GOLD)
    sqlite3.connect(tmp_path / "study.sqlite").execute("PRAGMA user_version = 2").connection.close()
    with pytest.raises(InputError, match="format version 2"):
        start()
    sqlite3.connect(tmp_path / "other.db").execute("CREATE TABLE a (b)").connection.close()
    for path in (tmp_path / "other.db", write("notes.txt", "Some notes of mine.\n" * 20)):
        before = path.read_bytes()
        with pytest.raises(InputError, match="study"):
            best_worst_study(TUPLES, path)
        assert path.read_bytes() == before


def test_ratings_use_the_same_store(space, tmp_path, command):
    gold = pl.DataFrame({"phrase": ["swimming pool"], "score": [5]})
    path, phrases = tmp_path / "r.sqlite", ["red tape", "night owl"]
    with rating_study(phrases, path, space=space, gold=gold) as study:
        for name, rating in [("a", 4), ("b", 5), ("careless", 3)]:
            token = join(study, name)
            while (turn := study.turn(token)).question:
                assert len(turn.question.examples) == 5
                study.answer(token, turn.number, [rating, 0, 1], "=note")
    assert "red tape,4.5,0.707" in command("ratings", "export", path, "--format", "csv").stdout
    assert (
        "'=note"
        in command("ratings", "export", path, "--table", "answers", "--format", "csv").stdout
    )
    assert "4.500" in command("ratings", "score", path).stdout
    with open_study(path) as study:
        people = Results(study).export("annotators")
    assert people.select("status", "kept").rows() == [("started", True)] * 2 + [("stopped", None)]


def launch(*arguments):
    command = [sys.executable, "-m", "phrasespace", "bws", "serve", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)


def test_no_acknowledged_answer_is_lost_when_the_server_is_killed(write):
    people, each = 50, 10
    tuples = write("tuples.csv", bws.tuples([str(n) for n in range(40)]).write_csv())
    names = write("names.txt", "\n".join(f"p{n}" for n in range(people)))
    servers = [launch(tuples, "--port", 0, "--answers", each, "--invite", names)]
    acknowledged, midway, deadline = [], threading.Event(), time.monotonic() + 120

    def annotate(name, link):
        def persist(method, **options):
            while time.monotonic() < deadline:
                try:
                    return client.request(method, link, **options)
                except httpx2.TransportError:
                    time.sleep(0.2)
            raise TimeoutError

        with httpx2.Client(timeout=30, trust_env=False) as client:
            persist("POST")
            while asked := re.search(r'name="question" value="(\d+)"', text := persist("GET").text):
                shown = dict(re.findall(r'name="0" value="(\d)".*?"best: (.*?)"', text))
                items = [html.unescape(shown[place]) for place in "0123"]
                best, worst = choice(items)
                reply = persist("POST", data={"question": asked[1], "0": best, "1": worst})
                assert reply.status_code == 303
                acknowledged.append((*items, items[best], items[worst], name))
                if len(acknowledged) >= 300:
                    midway.set()

    try:
        links = [servers[0].stdout.readline().strip().split(": ") for _ in range(people + 2)][2:]
        with ThreadPoolExecutor(people) as pool:
            working = [pool.submit(annotate, *link) for link in links]
            assert midway.wait(60)
            servers[0].kill()
            servers[0].wait()
            before = set(acknowledged)
            with open_study(tuples.with_suffix(".sqlite")) as study:
                saved = Results(study).all_answers.select(*NAMES, "annotator").rows()
            servers.append(launch(tuples, "--port", httpx2.URL(links[0][1]).port))
            for job in working:
                job.result()
    finally:
        for server in servers:
            server.kill()
            server.communicate()
    assert before <= set(saved)
    assert len(saved) < 80 * each
    with open_study(tuples.with_suffix(".sqlite")) as study:
        answers = Results(study).all_answers
    assert Counter(answers.select(*NAMES, "annotator").rows()) == Counter(set(acknowledged))
    assert len(acknowledged) == 80 * each
    assert set(per_tuple(answers).values()) == {each}
