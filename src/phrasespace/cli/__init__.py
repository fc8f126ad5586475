"""The command line. Each command parses, calls one function, and formats its answer."""

import gc
import os
import signal
import sys
import warnings
from importlib import import_module
from io import TextIOWrapper

from typer import Typer

from phrasespace.cli.common import app, say
from phrasespace.errors import PhrasespaceError

__all__ = ["app", "main"]

# Importing a module adds its commands, and the help lists them in this order.
for _module in "spaces words models training sentiment automata studies pairs bws serve".split():
    import_module(f"phrasespace.cli.{_module}")


def _summarise(group: Typer) -> None:
    """List each command with its whole first sentence, which Typer would cut to fit one line."""
    for command in group.registered_commands:
        command.short_help = (command.callback.__doc__ or "").split(". ")[0].rstrip(".") + "."
    for inner in group.registered_groups:
        if inner.typer_instance:
            _summarise(inner.typer_instance)


_summarise(app)


def _cause(error: Exception) -> str:
    """An error's message, without the system's "[Errno 13]"."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else error.strerror
    return str(error)


def main() -> None:
    if sys.getfilesystemencoding() == "ascii" and not sys.flags.utf8_mode:
        # Accents in arguments and in file names would reach the libraries as broken text.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    # Collecting garbage among freshly imported modules, and again at exit, only delays a query.
    gc.set_threshold(200_000)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    warnings.showwarning = lambda message, *_, **__: say(f"Warning: {message}")
    # Being told to stop unwinds like Ctrl-C, so that a half-written folder is removed.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))
    try:
        app(prog_name="phrasespace")
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except (PhrasespaceError, OSError) as error:
        say(f"Error: {_cause(error)}")
        sys.exit(1)
    finally:
        gc.freeze()
