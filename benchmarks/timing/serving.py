"""The explorer under a visitor who types four letters, and then opens a view.

Half of the terms are among the 100 commonest, and half are rare.
"""

import itertools
import random
import re
from collections import defaultdict
from pathlib import Path

import numpy as np
from measuring import timed

from timing.cases import SIZES, case

REQUESTS = 1100


def visits(space, kinds):
    """An endless run of views: name, address and parameters."""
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
                yield "completion", "api/complete", {"q": phrase[:letters]}
            yield name, address, parameters


def _memory(process):
    """Memory of the process's own, without the space's mapped files, where Linux tells it."""
    if not (status := Path(f"/proc/{process}/status")).exists():
        return ""
    kilobytes = int(re.search(r"RssAnon:\s*(\d+)", status.read_text())[1])
    return f", in {kilobytes // 1000:,} MB"


@case("serve", "1,100 mixed requests, {size} space", size=SIZES)
def session(inputs, size):
    space, _ = inputs.model(size)[1], inputs.path("ordered")
    (server, client), start = timed(lambda: inputs.explore(size, "ordered", "sentiment"))
    kinds, times = {row["kind"] for row in client.get("api/models").json()}, defaultdict(list)
    for name, address, parameters in itertools.islice(visits(space, kinds), REQUESTS):
        reply = client.get(address, params=parameters)
        assert reply.status_code < 500, reply.url
        times[name].append(reply.elapsed.total_seconds())
    seconds, name = max((np.percentile(each, 95), name) for name, each in times.items())
    note = f"The 95th percentile of the slowest view ({name}){_memory(server.pid)}"
    server.terminate()
    return {"command": start, "page": seconds, "note": note}
