"""The rated sets that phrasespace knows. It ships none of them: each is read from a data folder."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import polars as pl

from phrasespace.errors import InputError, check_choice, warn
from phrasespace.evaluation.readers import answers, compounds, own, pairs, sentiment
from phrasespace.files import PathLike

DATA_VARIABLE = "PHRASESPACE_DATA"


@dataclass(frozen=True)
class Dataset:
    """`task` names its protocol, and `metric` is the one that its literature leads with."""

    task: str
    files: tuple[str, ...]
    reader: Callable[..., pl.DataFrame]
    credit: str
    published: str
    size: int | None = None
    metric: str = "spearman"
    # The rating of a wholly literal phrase.
    highest: float | None = None


def _reddy_plus(reddy: Path, ramisch: Path) -> pl.DataFrame:
    return pl.concat([compounds.read_reddy(reddy), compounds.read_ramisch(ramisch)])


def _sst(*paths: Path) -> pl.DataFrame:
    return pl.concat(sentiment.read_sst(p).with_columns(split=pl.lit(p.stem)) for p in paths)


def _mitchell_lapata(kind: str) -> Dataset:
    return Dataset(
        "pairs",
        ("mitchell-lapata2010/mitchell_data.txt",),
        partial(pairs.read_mitchell_lapata, kind=kind),
        "Mitchell and Lapata 2010",
        "homepages.inf.ed.ac.uk/s0453356",
        108,
    )


_REDDY = "reddy2011/MeanAndDeviations.clean.txt"
_REDDY_AT = "dianamccarthy.co.uk/files/ijcnlp_compositionality_data.tgz"
_RAMISCH = "ramisch2016/en.unfiltered.csv"
_RAMISCH_BY = "Ramisch et al. 2016", "pageperso.lis-lab.fr/carlos.ramisch/?page=downloads/compounds"
_RUDDIT_BY = "Hada et al. 2021", "github.com/hadarishav/Ruddit"
_SCL_BY = "Kiritchenko and Mohammad 2016", "saifmohammad.com/WebPages/SCL.html"

# fmt: off
DATASETS: dict[str, Dataset] = {
    "bird": Dataset(
        "pairs", ("bird2019/BiRD.txt",), pairs.read_bird,
        "Asaadi, Mohammad and Kiritchenko 2019", "github.com/sasaadi/BiRD", 3345, "pearson"),
    "ml-nn": _mitchell_lapata("compoundnouns"),
    "ml-an": _mitchell_lapata("adjectivenouns"),
    "ml-vo": _mitchell_lapata("verbobjects"),
    "gs2011": Dataset(
        "pairs", ("gs2011/GS2011data.txt",), pairs.read_gs2011,
        "Grefenstette and Sadrzadeh 2011", "arxiv.org/src/1106.4058v1/anc/GS2011data.txt", 199),
    "wordsim353": Dataset(
        "words", ("wordsim353/combined.tab",), pairs.read_wordsim,
        "Finkelstein et al. 2002", "gabrilovich.com/resources/data/wordsim353", 353),
    "simlex999": Dataset(
        "words", ("simlex999/SimLex-999.txt",), pairs.read_simlex,
        "Hill et al. 2015", "cl.cam.ac.uk/~fh295/SimLex-999.zip", 999),
    "sts": Dataset(
        "sts", ("sts",), pairs.read_sts,
        "Agirre et al. 2012-2016, in SentEval's layout", "ixa2.si.ehu.es/stswiki", 12544),
    "paws": Dataset(
        "labels", ("paws-wiki/dev.tsv",), pairs.read_paws,
        "Zhang, Baldridge and He 2019", "github.com/google-research-datasets/paws", 8000, "auc"),
    "snli": Dataset(
        "labels", ("snli/snli_1.0_test.jsonl.gz",), pairs.read_snli,
        "Bowman et al. 2015", "nlp.stanford.edu/projects/snli", 9824, "auc"),
    "turney": Dataset(
        "choices", ("turney2012/jair.train", "turney2012/jair.test"), pairs.read_turney,
        "Turney 2012, as cut by Yu and Dredze 2015", "github.com/Gorov/FCT_PhraseSim_TACL",
        7 * 1932, "accuracy"),
    "reddy": Dataset(
        "phrases", (_REDDY,), compounds.read_reddy,
        "Reddy, McCarthy and Manandhar 2011", _REDDY_AT, 90, highest=5),
    "ramisch": Dataset("phrases", (_RAMISCH,), compounds.read_ramisch, *_RAMISCH_BY, 90, highest=5),
    "reddy++": Dataset(
        "phrases", (_REDDY, _RAMISCH), _reddy_plus,
        "the sets reddy and ramisch together", f"{_REDDY_AT} and {_RAMISCH_BY[1]}", 180, highest=5),
    "ramisch-fr": Dataset(
        "phrases", ("ramisch2016/fr.unfiltered.csv",), compounds.read_ramisch,
        *_RAMISCH_BY, 180, highest=5),
    "farahmand": Dataset(
        "phrases", ("farahmand2015/nonComp-judgments.csv",), compounds.read_farahmand,
        "Farahmand, Smith and Nivre 2015",
        "github.com/meghdadFar/en_ncs_noncompositional_conventionalized", 1042, highest=1),
    "disco": Dataset(
        "phrases", ("disco2011/disco.txt",), own.read_own,
        "Biemann and Giesbrecht 2011", "no known address; ask its authors", highest=100),
    "sst": Dataset(
        "sentiment", ("sst/train.txt", "sst/dev.txt", "sst/test.txt"), _sst,
        "Socher et al. 2013", "nlp.stanford.edu/sentiment", 11855, "pearson"),
    "scl-opp": Dataset(
        "sentiment", ("scl-opp/SCL-OPP.txt",), sentiment.read_scl, *_SCL_BY, metric="pearson"),
    "scl-nma": Dataset(
        "sentiment", ("scl-nma/SCL-NMA.txt",), sentiment.read_scl, *_SCL_BY, metric="pearson"),
    "mpqa": Dataset(
        "sentiment", ("mpqa",), sentiment.read_mpqa,
        "Wiebe, Wilson and Cardie 2005", "mpqa.cs.pitt.edu", metric="pearson"),
    "ruddit": Dataset("raw", ("ruddit-bws/Ruddit.csv",), answers.read_item_scores, *_RUDDIT_BY),
    "ruddit-answers": Dataset(
        "raw", ("ruddit-bws/Ruddit_individual_annotations.csv",), answers.read_best_worst,
        *_RUDDIT_BY, 78639),
    "ramisch-answers": Dataset(
        "raw", ("ramisch2016/en.answers.csv",), answers.read_literality_answers, *_RAMISCH_BY),
}
# fmt: on

_GROUPS = {
    "ml": ["ml-nn", "ml-an", "ml-vo"],
    "ml2010": ["ml-nn", "ml-an", "ml-vo"],
    "mitchelllapata": ["ml-nn", "ml-an", "ml-vo"],
    "reddypp": ["reddy++"],
    "ws353": ["wordsim353"],
    "simlex": ["simlex999"],
}


def _plain(name: str) -> str:
    return re.sub(r"[-_ ]", "", name.lower())


def names_for(name: str) -> list[str]:
    """The sets that a name stands for: its own, its folder's or a group's. Empty if none."""
    wanted = _plain(name)
    own_name = [key for key in DATASETS if _plain(key) == wanted]
    in_folder = [
        key for key, each in DATASETS.items() if _plain(Path(each.files[0]).parts[0]) == wanted
    ]
    return own_name or _GROUPS.get(wanted) or in_folder[: 3 if wanted.startswith("mitchell") else 1]


def known_names(name: str) -> list[str]:
    if not (names := names_for(name)):
        check_choice("set", name, DATASETS)
    return names


def data_folder(data: PathLike | None) -> Path:
    """The folder that was named, else the one in the environment, else ~/phrasespace-data."""
    return Path(data or os.environ.get(DATA_VARIABLE) or "~/phrasespace-data").expanduser()


def locate(file: str, data: PathLike | None) -> Path | None:
    """A set's file, which may be compressed or not."""
    path = data_folder(data) / file.removesuffix(".gz")
    return next((each for each in (path, Path(f"{path}.gz")) if each.exists()), None)


def is_present(name: str, data: PathLike | None) -> bool:
    return all(locate(file, data) for file in DATASETS[name].files)


def read_dataset(name: str, data: PathLike | None = None) -> pl.DataFrame:
    """One known set as a table. `datasets list` shows the names."""
    name = known_names(name)[0]
    dataset = DATASETS[name]
    paths = [locate(file, data) for file in dataset.files]
    if None in paths:
        wanted = data_folder(data) / dataset.files[paths.index(None)]
        raise InputError(
            f"The set {name} is missing. It is published at {dataset.published}. Put it at "
            f"{wanted}, or name another folder with --data or {DATA_VARIABLE}. "
            "`phrasespace datasets fetch` downloads some sets."
        )
    table = dataset.reader(*paths)
    if table.is_empty():
        raise InputError(f"{paths[0]} has no rows of {name}.")
    if dataset.size not in (None, len(table)):
        warn(
            f"{paths[0]} gives {len(table):,} rows, and {name} as published has {dataset.size:,}. "
            "If it is cut or changed, results cannot be compared with others'."
        )
    return table


def read_rated_file(path: Path, encoding: str = "utf-8") -> tuple[Dataset, pl.DataFrame]:
    """A user's own table, and the task that its shape and scores imply."""
    table = own.read_own(path, encoding)
    gold = table["gold"].to_numpy()
    task, metric, highest = "pairs", "spearman", None
    if "phrase" not in table.columns:
        task, metric = ("labels", "auc") if set(gold) == {0, 1} else (task, metric)
    elif gold.min() < 0:
        task, metric = "sentiment", "pearson"
    else:
        task, highest = "phrases", 100 if 10 < gold.max() <= 100 else None
    return Dataset(task, (str(path),), own.read_own, "", "", None, metric, highest), table
