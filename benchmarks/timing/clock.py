"""Timing the ways of doing some work against each other."""

import json
import sys
import tempfile
from contextlib import ExitStack
from functools import partial

from measuring import PHRASESPACE, run, timed
from numba.core.event import install_recorder

from timing import peers
from timing.cases import Absent, Work

# A way is repeated until it has had this many seconds and two turns, or the most turns.
ENOUGH, MOST_TURNS = 0.5, 20
# A turn of more seconds than this is the last. One in which Numba first compiles is taken again.
LONG = 3


def best_of_turns(ways, once):
    """The shortest time of each function. They take turns, so that any drift falls on all."""
    times, waiting, compiled = {name: [] for name in ways}, list(ways), set()
    while waiting:
        name = waiting.pop(0)
        with install_recorder("numba:compile") as compiling:
            seconds = timed(ways[name])[1]
        if compiling.buffer and name not in compiled:
            compiled.add(name)
            waiting.insert(0, name)
            continue
        (turns := times[name]).append(seconds)
        enough = len(turns) == MOST_TURNS or (len(turns) > 1 and sum(turns) > ENOUGH)
        if not (once or enough or seconds > LONG):
            waiting.append(name)
    return {name: min(turns) for name, turns in times.items()}


def measure(work, inputs):
    """A row: the seconds that each way took, the peer's name, and anything that was missing."""
    if not isinstance(work, Work):
        return work
    row, ways = {"note": work.note}, {"python": work.python}
    with ExitStack() as stack:
        if peer := work.peer:
            row["peer"] = peer.name
            try:
                arguments = [each(inputs) if callable(each) else each for each in peer.arguments]
                ways["peer python"] = peer.opening(*arguments)
                row["scaled"] = peer.share != 1
                if peer.script and work.command:
                    given = json.dumps([peer.opening.__name__, *arguments], default=str)
                    script = [sys.executable, "-P", peers.__file__, given, inputs.output(".npy")]
                    ways["peer command"] = partial(run, script)
            except (ImportError, Absent) as error:
                row["missing"] = f"{peer.name}: {error}"
        if work.command:
            cache = stack.enter_context(tempfile.TemporaryDirectory()) if work.cold else None
            environment = {"NUMBA_CACHE_DIR": cache} if cache else {}
            ways["command"] = partial(run, [*PHRASESPACE, *work.command], **environment)
        if work.page:
            try:
                ways["page"] = partial(work.page, inputs.explorer)
            except Absent as error:
                row["missing"] = f"the page: {error}"
        times = best_of_turns({name: way for name, way in ways.items() if way}, work.once)
    for name, seconds in times.items():
        row[name] = seconds / work.calls / (peer.share if name.startswith("peer") else 1)
    return row
