"""How long each view of the explorer takes, and whether its memory grows. For Linux.

python benchmarks/explorer.py SPACE [MODEL...] --data GOLD_DIR [--requests 10000]

The requests are those of someone who types four letters, with a completion for each, and then
opens a view. Half of the terms are among the 100 commonest, and half are rare.
"""

import argparse
import itertools
import random
import re
import subprocess
from pathlib import Path

import httpx2
import polars as pl
from measuring import PHRASESPACE, report, timed

import phrasespace


def visits(space, kinds):
    """An endless run of views: name, whether its term is frequent, address and parameters."""
    rng, every = random.Random(0), space.index.words["word"][: space.model.size].to_list()
    listed = space.phrases().sort("count", descending=True)["phrase"].to_list()
    for frequency in itertools.cycle(["frequent", "rare"]):
        word, other, phrase, second = (
            rng.choice(terms[:100] if frequency == "frequent" else terms[len(terms) // 2 :])
            for terms in (every, every, listed, listed)
        )
        views = {
            "idioms": (
                "idioms",
                {"page": rng.randint(1, 50), "sort": rng.choice(["score", "-count"])},
            ),
            "idioms with a word": ("idioms", {"containing": word}),
            "phrase": ("phrase", {"q": phrase, "page": rng.randint(1, 3)}),
            "word": ("word", {"q": word}),
            "word beside another": ("word", {"q": word, "beside": other}),
            "lines": ("lines", {"q": word, "sort": "right"}),
            "neighbours": ("similar", {"q": phrase}),
            "compare": ("compare", {"a": phrase, "b": second}),
            "unknown term": ("word", {"q": f"{word}qz"}),
        }
        if "sentiment" in kinds:
            views["sentiment"] = "sentiment", {"q": f"not a very good {phrase}"}
        if "rated set" in kinds:
            views["rated set"] = "pairs", {"term": word[:2], "sort": "-error"}
        for name, (address, parameters) in views.items():
            for letters in range(1, 5):
                yield "completion", frequency, "api/complete", {"q": phrase[:letters]}
            yield name, frequency, address, parameters


def megabytes(process):
    """Memory of the process's own, without the space's mapped files."""
    return (
        int(re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{process}/status").read_text())[1]) // 1000
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+")
    parser.add_argument("--data", required=True)
    parser.add_argument("--requests", type=int, default=10_000)
    options = parser.parse_args()
    command = [*PHRASESPACE, "serve", *options.paths, "--data", options.data, "--port", "0"]
    server, times, memory = subprocess.Popen(command, stdout=subprocess.PIPE, text=True), [], {}
    try:
        url, start = timed(lambda: server.stdout.readline().split()[4])
        client = httpx2.Client(base_url=url, trust_env=False, timeout=60)
        kinds = {row["kind"] for row in client.get("api/models").json()}
        run = itertools.islice(visits(phrasespace.load(options.paths[0]), kinds), options.requests)
        for number, (name, frequency, address, parameters) in enumerate(run, 1):
            reply = client.get(address, params=parameters)
            assert reply.status_code < 500, reply.url
            times.append((name, frequency, reply.elapsed.total_seconds() * 1000))
            if number % (options.requests // 10) == 0:
                memory[f"after {number:,}"] = megabytes(server.pid)
    finally:
        server.terminate()
    table, ms = pl.DataFrame(times, ["view", "terms", "ms"], orient="row"), pl.col("ms")
    figures = {f"p95 {each}": ms.filter(terms=each).quantile(0.95) for each in ("frequent", "rare")}
    report(table.group_by("view", maintain_order=True).agg(pl.len(), median=ms.median(), **figures))
    print(f"\nStarted in {start:.1f} s. Megabytes:")
    report([memory])


if __name__ == "__main__":
    main()
