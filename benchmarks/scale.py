"""Build one corpus, with the time and memory of each stage, and time queries on its space.

    python benchmarks/scale.py SPACE [CORPUS...] [options of `phrasespace build`]

Without a corpus, SPACE is only queried. Resident memory counts the pages of mapped files, which
the system can take back at any time. Private memory is what the build itself holds. Linux only.
"""

import re
import subprocess
import sys
import threading
import time
from pathlib import Path

import polars as pl

import phrasespace
from phrasespace.corpus.lexicon import Flag
from phrasespace.output import as_text


def build(path, arguments):
    command = [sys.executable, "-m", "phrasespace", "build", *arguments, "-o", path]
    process = subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8")
    peaks, rows = dict.fromkeys(["VmRSS", "RssAnon", "VmHWM"], 0), []

    def watch():
        while process.poll() is None:
            status = Path(f"/proc/{process.pid}/status").read_text()
            for name, size in re.findall(r"(VmRSS|RssAnon|VmHWM):\s+(\d+)", status):
                peaks[name] = max(peaks[name], int(size) * 1024 / 1e9)
            time.sleep(0.05)

    threading.Thread(target=watch, daemon=True).start()
    first = last = time.perf_counter()
    for line in process.stderr:  # A progress bar is printed when its stage ends.
        print(line.rstrip(), *(f"{size:.2f}" for size in peaks.values()), file=sys.stderr)
        if "━" in line:
            now = time.perf_counter()
            rows.append((line[:22].strip(), now - last, peaks["VmRSS"], peaks["RssAnon"]))
            last, peaks["VmRSS"], peaks["RssAnon"] = now, 0, 0
    if process.wait():
        sys.exit("The build failed.")
    rows.append(("All", time.perf_counter() - first, peaks["VmHWM"], max(row[3] for row in rows)))
    print(
        as_text(pl.DataFrame(rows, ["stage", "seconds", "resident GB", "private GB"], orient="row"))
    )
    print(f"On disk: {sum(file.stat().st_size for file in Path(path).iterdir()) / 1e9:.2f} GB")


def queries(space):
    """Each kind of query, on the commonest word and phrase and on middling ones."""
    content = space.index.words["word"].gather(space.index.with_flag(Flag.CONTENT, 3000))
    phrases = space.index.folder.table("vector_phrases").sort("count", descending=True)["phrase"]
    if len(phrases) <= 2000:  # Words drawn at random make no phrases that attract.
        phrases = space.phrases(top=3000)["phrase"]
    yield "phrases", {"top": 20}
    yield "phrases", {"top": 20, "measure": "npmi", "min_count": 50}
    yield "phrases", {"top": 20, "containing": content[0]}
    yield "idioms", {"top": 20}
    yield "idioms", {"top": 20, "containing": content[0]}
    yield "idioms", {"phrases": phrases.gather_every(len(phrases) // 20).to_list()}
    for term in filter(space.count, ("the", "of the")):
        yield "concordance", {"term": term, "top": 20}
    for word, other, phrase in ((content[n], content[n + 1], phrases[n]) for n in (0, 100, 2000)):
        yield "explain", {"phrase": phrase}
        yield "concordance", {"term": phrase, "top": 20, "sort": "literality"}
        yield "concordance", {"term": word, "top": 20, "sort": "right"}
        yield "concordance", {"term": word, "top": 20, "collocate": other}
        yield "sketch", {"word": word, "per_relation": 10}
        yield "sketch", {"word": word, "versus": other, "per_relation": 10}
        yield "thesaurus", {"word": word}
        yield "senses", {"word": word}
        yield "senses", {"word": word, "beside": other, "top": 20}
        yield "most_similar", {"text": phrase}
        yield "similarity", {"first": phrase, "second": f"{other} {word}"}


def ask(path):
    for file in Path(path).iterdir():  # The disk's speed is not what is measured.
        with file.open("rb", buffering=0) as stream:
            while stream.read(2**24):
                pass
    rows, space = [], phrasespace.load(path)
    print(space.info()["corpus"], space.info()["contents"])
    for name, options in list(queries(phrasespace.load(path))):
        seconds = []
        for _ in range(2):
            start = time.perf_counter()
            getattr(space, name)(**options)
            seconds.append(time.perf_counter() - start)
        shown = ", ".join(f"{key}={value}" for key, value in options.items())
        rows.append((f"{name}({shown:.55})", *seconds))
    print(as_text(pl.DataFrame(rows, ["query", "first time", "again"], orient="row")))


if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[1].startswith("-"):
        sys.exit(__doc__)
    if sys.argv[2:]:
        build(sys.argv[1], sys.argv[2:])
    ask(sys.argv[1])
