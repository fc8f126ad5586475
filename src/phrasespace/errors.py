"""What phrasespace raises and warns: each message gives the cause and the next step."""

import importlib
import importlib.util
import re
import sys
import warnings
from collections.abc import Iterable
from pathlib import Path
from types import ModuleType


class PhrasespaceError(Exception):
    """A problem that the user can put right. The command line prints it as one message."""


class InputError(PhrasespaceError, ValueError):
    """A file, text or option that cannot be used."""


class UnknownTermError(PhrasespaceError, LookupError):
    """A word or phrase that a model knows too little about."""


class MissingExtraError(PhrasespaceError, ImportError):
    """An optional dependency that is not installed."""


class PhrasespaceWarning(UserWarning):
    """Something was left out or assumed, and the work went on."""


def warn(message: str) -> None:
    warnings.warn(message, PhrasespaceWarning, stacklevel=3)


def at_line(path: object, line: int, cause: str) -> InputError:
    return InputError(f"{path}, line {line}: {cause}")


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f"This needs the [{extra}] extra ({error}). "
            f"To install it, run: {install_command(extra)}"
        ) from error


def install_command(extra: str) -> str:
    """The command that adds an extra to this very environment, from any folder.

    It names the extra's own packages. The wheel or clone that phrasespace came from may be gone,
    and a package of that name in an index would be a stranger's.
    """
    from importlib import metadata

    try:
        installed = metadata.distribution("phrasespace")
        declared, installer = installed.requires or [], installed.read_text("INSTALLER") or ""
    except metadata.PackageNotFoundError:
        declared, installer = [], ""
    of_extra = re.compile(rf"(.+?)\s*;\s*extra == .{extra}.")
    wanted = [found[1] for line in declared if (found := of_extra.fullmatch(line))]
    # Code that runs from a clone may have no metadata, or an older version's.
    packages = " ".join(f'"{name}"' for name in wanted or [f"{Path(__file__).parents[2]}[{extra}]"])
    python = (
        sys.executable if re.fullmatch(r"[\w./\\:-]+", sys.executable) else f'"{sys.executable}"'
    )
    if importlib.util.find_spec("pip"):
        return f"{python} -m pip install {packages}"
    if installer.strip() == "uv":
        return f"uv pip install --python {python} {packages}"
    return f"{python} -m ensurepip && {python} -m pip install {packages}"


def check_choice(option: str, value: str, choices: Iterable[str]) -> None:
    names = list(choices)
    if value not in names:
        raise InputError(f"Unknown {option} {value!r}. Choose from: {', '.join(names)}.")


def check_options(method: str, given: Iterable[str], known: list[str]) -> None:
    if unknown := [name for name in given if name not in known]:
        raise InputError(f"{method} has no option {unknown[0]}. It has: {', '.join(known)}.")


def check_range(option: str, value: float | None, low: float, high: float = float("inf")) -> None:
    """Refuse a number outside [low, high]. None, an option left unset, passes."""
    if value is not None and not low <= value <= high:
        bounds = f"at least {low}" if high == float("inf") else f"from {low} to {high}"
        raise InputError(f"{option} must be {bounds}, not {value}.")


def some(names: Iterable[object], limit: int = 3) -> str:
    """A short list for a message: 'a, b, c and 4 more'."""
    items = [str(name) for name in names]
    more = f" and {len(items) - limit:,} more" if len(items) > limit else ""
    return ", ".join(items[:limit]) + more


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
