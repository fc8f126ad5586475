"""`load`: open whatever a path holds."""

from phrasespace.errors import InputError
from phrasespace.files import PathLike
from phrasespace.space import Space
from phrasespace.storage import Folder


def load_space(path: PathLike) -> Space:
    folder = Folder.open(path)
    if folder.manifest["kind"] != "space":
        raise InputError(f"{path} holds a {folder.manifest['kind']} model, and a space is needed.")
    return Space(folder)


def load(path: PathLike) -> Space:
    """Open a space. Its arrays stay on disk until they are used."""
    return load_space(path)
