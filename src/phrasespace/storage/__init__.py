"""The folder format: `manifest.json` beside `.npy` arrays and Parquet tables."""

from phrasespace.storage.folder import (
    FORMAT_VERSION,
    MANIFEST,
    Columns,
    Folder,
    read_manifest,
    write_array,
)
from phrasespace.storage.saving import check_target, writing

__all__ = [
    "FORMAT_VERSION",
    "MANIFEST",
    "Columns",
    "Folder",
    "check_target",
    "read_manifest",
    "write_array",
    "writing",
]
