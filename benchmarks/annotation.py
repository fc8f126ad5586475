"""Whole-process times of the best-worst commands, and the page under 50 annotators.

python benchmarks/annotation.py --data GOLD_DIR
"""

import argparse
import re
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx2
import numpy as np
from measuring import PHRASESPACE, report, run, timed

PEOPLE, ANSWERS_EACH = 50, 40


def annotate(client, link):
    """The seconds from sending each answer to having the next question."""
    page, waits = client.post(link).text, []
    for _ in range(ANSWERS_EACH):
        form = {"question": re.search(r'"question" value="(\d+)"', page)[1], "0": 0, "1": 1}
        reply, seconds = timed(lambda form=form: client.post(link, data=form).raise_for_status())
        page = reply.text
        waits.append(seconds)
    return waits


def crowd(tuples):
    names = tuples.with_name("names.txt")
    names.write_text("\n".join(f"person {n}" for n in range(PEOPLE)))
    command = [*PHRASESPACE, "bws", "serve", tuples, "--port", "0", "--invite", names]
    server = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
    try:
        owner, _, *links = (server.stdout.readline().split()[-1] for _ in range(PEOPLE + 2))
        client = httpx2.Client(follow_redirects=True, trust_env=False, timeout=60)
        client.get(owner)
        with ThreadPoolExecutor(PEOPLE) as pool:
            waits, seconds = timed(lambda: list(pool.map(annotate, [client] * PEOPLE, links)))
        return {
            "answers a second": PEOPLE * ANSWERS_EACH / seconds,
            "95th percentile wait": np.percentile(waits, 95),
            "owner's page": timed(lambda: client.get(owner).raise_for_status())[1],
        }
    finally:
        server.terminate()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", required=True)
    ruddit = Path(parser.parse_args().data, "ruddit-bws/Ruddit_individual_annotations.csv")
    with tempfile.TemporaryDirectory() as scratch:
        commands = {}
        for size in (3345, 100_000):
            items, tuples = Path(scratch, f"{size}.txt"), Path(scratch, f"{size}.csv")
            items.write_text("\n".join(f"item {n}" for n in range(size)))
            commands[f"tuples, {size:,} items"] = ["tuples", items, "-o", tuples]
        commands |= {
            "score, Ruddit": ["score", ruddit],
            "score, Bradley-Terry": ["score", ruddit, "--method", "bradley-terry"],
            "reliability, 100 trials": ["reliability", ruddit],
        }
        runs = {name: run([*PHRASESPACE, "bws", *each]) for name, each in commands.items()}
        report([{"command": name, **each._asdict()} for name, each in runs.items()])
        report([crowd(Path(scratch, "3345.csv"))])


if __name__ == "__main__":
    main()
