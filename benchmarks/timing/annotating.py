"""Best-worst scaling, and its page under many annotators at once."""

import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from measuring import timed

from phrasespace.annotation import bws
from timing import peers
from timing.cases import Peer, Work, case

PEOPLE, ANSWERS_EACH, ANSWERS_TO_A_TUPLE = 50, 20, 6
COUNTS = 100, 6000


def _items(inputs, count):
    return inputs.listed(f"items-{count}.txt", lambda: (f"item {n}" for n in range(count)))


def _answers(inputs, count):
    """Those of people who see each item's true score with noise."""

    def write(path):
        random = np.random.default_rng(0)
        table = bws.tuples(_items(inputs, count))
        table = table[np.arange(len(table)).repeat(ANSWERS_TO_A_TUPLE)]
        shown, rows = table.to_numpy(), np.arange(len(table))
        numbers = np.unique(shown, return_inverse=True)[1]
        seen = random.normal(size=count)[numbers] + random.normal(size=shown.shape)
        picks = {"BestItem": seen.argmax(axis=1), "WorstItem": seen.argmin(axis=1)}
        chosen = {name: shown[rows, at].astype(str) for name, at in picks.items()}
        table.with_columns(**chosen).write_csv(path)

    return inputs.kept(f"answers-{count}.csv", write)


@case("bws", "`tuples`, {count:,} items", count=(100, 100_000))
def tuples(inputs, count):
    file = _items(inputs, count)
    return Work(lambda: bws.tuples(file), ["bws", "tuples", file, "-o", inputs.output(".csv")])


@case("bws", "`reliability`, {count:,} items", count=COUNTS, name=["reliability"])
@case("bws", "`score`, {count:,} items", count=COUNTS, name=["score"])
def scaling(inputs, count, name):
    file = _answers(inputs, count)
    return Work(lambda: getattr(bws, name)(file), ["bws", name, file])


@case("bws", "`score` by Bradley-Terry, {count:,} items", count=(100, 1500))
def bradley_terry(inputs, count):
    file = _answers(inputs, count)
    return Work(
        lambda: bws.score(file, method="bradley-terry"),
        ["bws", "score", file, "--method", "bradley-terry"],
        peer=Peer("choix", peers.choix_scores, (file,)),
    )


def _annotate(client, link):
    """The seconds from sending each answer to having the next question."""
    page, waits = client.post(link).text, []
    for _ in range(ANSWERS_EACH):
        form = {"question": re.search(r'"question" value="(\d+)"', page)[1], "0": 0, "1": 1}
        reply, seconds = timed(lambda form=form: client.post(link, data=form).raise_for_status())
        page = reply.text
        waits.append(seconds)
    return waits


@case("bws", "`serve`, 3,345 items, {people} answering without a pause", people=(1, PEOPLE))
def crowd(inputs, people):
    bws.tuples(_items(inputs, 3345)).write_csv(file := inputs.output(f"-{people}.csv"))
    names = inputs.listed(f"names-{people}.txt", lambda: (f"person {n}" for n in range(people)))
    client = inputs.client(follow_redirects=True)
    server = inputs.start("bws", "serve", file, "--invite", names)
    lines, start = timed(lambda: [server.stdout.readline() for _ in range(people + 2)])
    owner, _, *links = (line.split()[-1] for line in lines)
    client.get(owner)
    with ThreadPoolExecutor(people) as pool:
        waits, seconds = timed(lambda: list(pool.map(_annotate, [client] * people, links)))
    server.terminate()
    note = f"The 95th percentile, at {people * ANSWERS_EACH / seconds:,.0f} answers a second"
    return {"command": start, "page": np.percentile(waits, 95), "note": note}
