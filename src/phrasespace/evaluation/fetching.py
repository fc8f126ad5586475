"""Downloading the sets that their authors publish at a stable address."""

import hashlib
import io
import tarfile
import zipfile
import zlib
from collections.abc import Iterable
from http.client import HTTPException
from pathlib import PurePosixPath
from typing import NamedTuple
from urllib.parse import urlsplit
from urllib.request import urlopen

import polars as pl

from phrasespace.encoder import Texts, as_texts
from phrasespace.errors import InputError
from phrasespace.evaluation.datasets import DATASETS, data_folder, is_present, known_names, locate
from phrasespace.files import PathLike, open_bytes, replacing
from phrasespace.work import Crew

MOST_BYTES = 200_000_000


class Download(NamedTuple):
    """Where a file, or the archive that holds it, is published, and the file's own SHA-256."""

    url: str
    sha256: str


_GITHUB = "https://raw.githubusercontent.com"
_TURNEY = (
    f"{_GITHUB}/Gorov/FCT_PhraseSim_TACL/642c12aa178fee036a5415b43130f12d638f427a/data/Turney2012"
)
_SST = "https://nlp.stanford.edu/sentiment/trainDevTestTrees_PTB.zip"

DOWNLOADS = {
    "bird2019/BiRD.txt": Download(
        f"{_GITHUB}/sasaadi/BiRD/5423c393d09f67274a8628cb9fad9fad77f5b1e9/data.zip",
        "3ff0481c6c9b0060a53e441b2b4726f155b114184c4f7b8bc604c599e8a5d23c",
    ),
    "farahmand2015/nonComp-judgments.csv": Download(
        f"{_GITHUB}/meghdadFar/en_ncs_noncompositional_conventionalized/"
        "294656746018ee0bf1bd212842800de83fb4e5f5/nonComp-judgments.csv",
        "c1d044854a8e54a41525cf2208c5c07065443098e9aed75fb22c6b6eaa7ce178",
    ),
    "gs2011/GS2011data.txt": Download(
        "https://arxiv.org/src/1106.4058v1/anc/GS2011data.txt",
        "e733f60f0a10d9bd6feabe76470445f8baf2aa2c07e804eac9ea26cf8537e961",
    ),
    "paws-wiki/dev.tsv": Download(
        "https://storage.googleapis.com/paws/english/paws_wiki_labeled_final.tar.gz",
        "ea2ac6cfbd1eec4788504576a710856d713e9fa244f108f49755453a40acebdb",
    ),
    "reddy2011/MeanAndDeviations.clean.txt": Download(
        "http://www.dianamccarthy.co.uk/files/ijcnlp_compositionality_data.tgz",
        "7554f410a4898bd5c49ea42a3514751d234d37a7968da4c1af17c9bed055a516",
    ),
    "simlex999/SimLex-999.txt": Download(
        "https://fh295.github.io/SimLex-999.zip",
        "ca00ff8515a36cde32d13c2b83def23f5a167b67db93ebfcfb7dae039ba22c0b",
    ),
    "snli/snli_1.0_test.jsonl.gz": Download(
        "https://nlp.stanford.edu/projects/snli/snli_1.0.zip",
        "1147550151ca8b16ddb31d8dc0e739a670a65f7c3e64aac5951eaeff103fb220",
    ),
    "sst/train.txt": Download(
        _SST, "e2f3f41b0b1e6d4dddc0effe3bfc2d27ed8928079aa9a03d652311614fc5feb7"
    ),
    "sst/dev.txt": Download(
        _SST, "0e9336aed6e4730e19f58d00a77b3f0297efdb755f7b5e598c98a05e3f97ea40"
    ),
    "sst/test.txt": Download(
        _SST, "6e54806dee95cf80cd918e7dfb3f6770f6df24bf826f289a4d1f709e1c8f6761"
    ),
    "turney2012/jair.train": Download(
        f"{_TURNEY}/jair.train", "cc221ccaab7538a443860af8d13823e24105ee89dcbf06ec047c8ae9a7615f2c"
    ),
    "turney2012/jair.test": Download(
        f"{_TURNEY}/jair.test", "949c16e21b6ddf08ebc3f13660c5625894e39e78a6cd37e2b7d0e470a0b587ee"
    ),
    "wordsim353/combined.tab": Download(
        "https://gabrilovich.com/resources/data/wordsim353/wordsim353.zip",
        "1edf400ed472e796b3be562cf7970b10d749a07874a96ddc77e75fd1006b446c",
    ),
}


def can_fetch(name: str) -> bool:
    return all(file in DOWNLOADS for file in DATASETS[name].files)


def list_datasets(data: PathLike | None = None) -> pl.DataFrame:
    """Every known set: its task, whether it is present or can be fetched, its place and credit."""
    return pl.DataFrame(
        {
            "set": name,
            "task": dataset.task,
            "present": is_present(name, data),
            "fetchable": can_fetch(name),
            "files": " ".join(dataset.files),
            "credit": dataset.credit,
            "published": dataset.published,
        }
        for name, dataset in DATASETS.items()
    )


def fetch_datasets(
    names: Texts = (),
    data: PathLike | None = None,
    *,
    mirror: str | None = None,
    progress: bool = True,
) -> pl.DataFrame:
    """Download some sets, or all that can be: set, file, status, and the reason for a failure.

    A file is kept only if its checksum is right, and none is ever replaced. `mirror` is a base
    URL that has the published files under their own names.
    """
    chosen = [each for name in as_texts(names) for each in known_names(name)]
    for name in chosen:
        if not can_fetch(name):
            dataset = DATASETS[name]
            raise InputError(
                f"{name} has no stable address to download from. Get it from {dataset.published}, "
                f"and put it at {data_folder(data) / dataset.files[-1]}."
            )
    wanted = [(n, f) for n in chosen or filter(can_fetch, DATASETS) for f in DATASETS[n].files]
    downloaded: dict[str, bytes] = {}

    def fetch(item: tuple[str, str]) -> tuple[str, str, str, str | None]:
        try:
            return *item, _fetch(item[1], data, mirror, downloaded), None
        except InputError as error:
            return *item, "failed", str(error)

    rows = list(Crew(progress=progress).track("Fetching", fetch, wanted))
    return pl.DataFrame(
        rows, dict.fromkeys(["set", "file", "status", "reason"], pl.String), orient="row"
    )


def _fetch(
    file: str, data: PathLike | None, mirror: str | None, downloaded: dict[str, bytes]
) -> str:
    url, sha256 = DOWNLOADS[file]
    if path := locate(file, data):
        with open_bytes(path) as stream:
            if hashlib.sha256(stream.read()).hexdigest() == sha256:
                return "present"
        raise InputError(f"{path} differs from the published file. Move it away to fetch that.")
    if mirror:
        url = f"{mirror.rstrip('/')}/{url.rsplit('/', 1)[1]}"
    if url not in downloaded:
        downloaded.clear()
        downloaded[url] = _download(url)
    name = PurePosixPath(file.removesuffix(".gz")).name
    try:
        content = next(
            (
                c
                for c in _candidates(downloaded[url], url, name)
                if hashlib.sha256(c).hexdigest() == sha256
            ),
            None,
        )
    except (zipfile.BadZipFile, tarfile.TarError, EOFError, zlib.error) as error:
        raise InputError(f"{url} is not a whole archive: {error}") from error
    if content is None:
        raise InputError(f"{url} has no {name} with the expected checksum, so nothing was saved.")
    with replacing(data_folder(data) / file.removesuffix(".gz")) as scratch:
        scratch.write_bytes(content)
    return "fetched"


def _download(url: str) -> bytes:
    if urlsplit(url).scheme not in ("http", "https"):
        raise InputError(f"{url} is not an http or https address.")
    try:
        with urlopen(url, timeout=60) as response:
            content = response.read(MOST_BYTES + 1)
    except (OSError, HTTPException) as error:
        raise InputError(f"{url} cannot be downloaded: {error}") from error
    if len(content) > MOST_BYTES:
        raise InputError(f"{url} has over {MOST_BYTES:,} bytes, more than any known set.")
    return content


def _candidates(content: bytes, url: str, name: str) -> Iterable[bytes]:
    """The download itself, or its members of that name. No path in an archive is ever written."""
    if url.endswith(".zip"):
        with zipfile.ZipFile(io.BytesIO(content)) as zipped:
            for member in zipped.namelist():
                if PurePosixPath(member).name == name:
                    yield zipped.open(member).read(MOST_BYTES)
    elif url.endswith((".tgz", ".tar.gz")):
        with tarfile.open(fileobj=io.BytesIO(content)) as tarred:
            for entry in tarred:
                if PurePosixPath(entry.name).name == name and (found := tarred.extractfile(entry)):
                    yield found.read(MOST_BYTES)
    else:
        yield content
