"""A command that serves a page, as a process on a free port."""

import re
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass


@dataclass
class Server:
    url: str
    printed: str


@contextmanager
def serving(command, **options):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
    with subprocess.Popen([*command, "--port", "0"], **streams, **options) as process:
        try:
            printed = ""
            while not (found := re.search(r" at (http://127\.0\.0\.1:\d+)", printed)):
                line = process.stdout.readline()
                assert line, printed
                printed += line
            yield Server(found[1], printed)
        finally:
            process.terminate()
