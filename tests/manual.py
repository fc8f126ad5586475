"""The examples in the manual's pages, and running them as a reader would."""

import io
import re
import shlex
import subprocess
import sys
from contextlib import ExitStack, redirect_stdout
from dataclasses import dataclass
from pathlib import Path

import pytest
from running import serving

from phrasespace.annotation.opening import open_study
from phrasespace.cli import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(
    r"^(?:<!-- (needs|not run): ([^\n]+) -->\n)?```(sh|python)\n(.*?)^```\n"
    r"(?:\n```text\n(.*?)^```\n)?",
    re.MULTILINE | re.DOTALL,
)
_COMMAND = re.compile(r"^[^\n]*<<END\n.*?^END$|^[^#\n][^\n]*", re.MULTILINE | re.DOTALL)
_USUAL_ADDRESS = "http://127.0.0.1:8000"
_REMOTE = ("--scheduler", "fetch", "distill")
_SHELL = f"""set -eo pipefail
phrasespace() {{ {shlex.quote(sys.executable)} -m phrasespace "$@"; }}
curl() {{ command curl --fail --silent --show-error --noproxy '*' "$@"; }}
"""


@dataclass
class Example:
    mark: str
    note: str
    language: str
    code: str
    output: str

    def commands(self):
        """Each shell command's text, and its words."""
        joined = self.code.replace("\\\n", " ") if self.language == "sh" else ""
        for text in _COMMAND.findall(joined):
            yield text, shlex.split(text.split("\n")[0], comments=True)


def examples(page):
    return [Example(*found) for found in BLOCK.findall(page.read_text("utf-8"))]


class Reader(ExitStack):
    """Runs one page's examples in the current folder. Its servers last until it is closed."""

    def __init__(self):
        super().__init__()
        self.names, self.url = {}, None

    def follow(self, example):
        printed = ""
        if example.language == "python":
            with redirect_stdout(io.StringIO()) as stream:
                exec(example.code, self.names)
            printed = stream.getvalue()
        for text, words in example.commands():
            printed = self._run(text, words)
        if example.output:
            assert _words(printed) == pytest.approx(_words(example.output), abs=0.05), printed

    def _run(self, text, words):
        program, *arguments = words
        if self.url:
            text = text.replace(_USUAL_ADDRESS, self.url)
        addresses = [word for word in words if "://" in word or word in _REMOTE]
        elsewhere = any(not (self.url and word.startswith(_USUAL_ADDRESS)) for word in addresses)
        if elsewhere or program not in ("phrasespace", "cat", "printf", "curl"):
            pytest.fail(f"Put <!-- not run: REASON --> above the example with: {text}")
        if program != "phrasespace" or {">", "|"} & set(arguments):
            return subprocess.check_output(["bash", "-c", _SHELL + text], encoding="utf-8")
        if "serve" in arguments[:2]:
            server = self.enter_context(serving([sys.executable, "-m", *words]))
            self.url = server.url
            if store := re.search(r"saved in (\S+\.sqlite)", server.printed):
                _answer_everything(store[1])
            return server.printed
        # Starting a process for each command would take most of the time.
        with redirect_stdout(io.StringIO()) as stream:
            assert not app(arguments, standalone_mode=False), text
        return stream.getvalue()


def _words(text):
    return [float(word) if re.fullmatch(r"-?\d+\.\d+", word) else word for word in text.split()]


def _answer_everything(store):
    """Stands in for the annotators, who get gold right and otherwise go by a text's length."""
    with open_study(store) as study:
        for _ in range(study.settings.answers):
            study.start(token := study.invite())
            while question := (turn := study.turn(token)).question:
                if question.accepted:
                    answer = [right[0] for right in question.accepted]
                elif question.is_tuple:
                    ranked = sorted(question.items, key=len)
                    answer = [question.items.index(ranked[end]) for end in (0, -1)]
                else:
                    answer = [len(part) % 6 for part in question.parts]
                study.answer(token, turn.number, answer)
