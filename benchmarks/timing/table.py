"""The rows, kept on disk as they are measured, and their Markdown."""

import json

from phrasespace.files import replacing

HEADINGS = [
    *("Feature", "Input", "Python", "Command", "Page"),
    *("Peer", "Peer in Python", "Peer as a script", "Note"),
]
START, END = "<!-- benchmarks/speed.py writes from here -->", "<!-- to here -->"


def _figure(number):
    return f"{number:,.0f}" if number >= 100 else f"{number:#.3g}".rstrip(".")


def duration(seconds):
    unit, size = next((u, s) for u, s in (("s", 1), ("ms", 1e-3), ("µs", 0)) if seconds >= s)
    return f"{_figure(seconds / (size or 1e-6))} {unit}"


def line(key, row):
    cells = [duration(row[way]) if way in row else "" for way in ("python", "command", "page")]
    cells.append(row.get("peer", ""))
    for way in ("python", "command"):
        theirs = row.get(f"peer {way}")
        ratio = theirs and theirs / row[way]
        cells.append(f"{duration(theirs)}, **{ratio:,.{int(ratio < 20)}f}×**" if theirs else "")
    notes = [
        row.get("note"),
        row.get("scaled") and "The peer's time is scaled up",
        row.get("missing") and f"Not measured: {row['missing']}",
    ]
    return f"| {' | '.join([key, *cells, '. '.join(filter(None, notes))])} |"


class Rows:
    """`keys` are those of every case, in the table's order."""

    def __init__(self, path, keys):
        self.path, self.keys = path, keys
        self.rows = json.loads(path.read_text("utf-8")) if path.exists() else {}

    def is_whole(self, key):
        return key in self.rows and "missing" not in self.rows[key]

    def save(self, key, row):
        self.rows[key] = row
        with replacing(self.path) as scratch:
            scratch.write_text(json.dumps(self.rows, indent=1), "utf-8")

    def markdown(self):
        lines = [line(key, self.rows[key]) for key in self.keys if key in self.rows]
        return "\n".join([f"| {' | '.join(HEADINGS)} |", "|---" * len(HEADINGS) + "|", *lines])


def fill(page, text):
    before, rest = page.read_text("utf-8").split(START)
    page.write_text(f"{before}{START}\n\n{text}\n\n{END}{rest.split(END)[1]}", "utf-8")
