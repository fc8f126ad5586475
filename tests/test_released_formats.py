"""What an earlier release stored must open, and give the answers that it gave then."""

import json
import shutil
import tarfile
from pathlib import Path

import numpy as np
import pytest
from fixtures import answers

import phrasespace
from phrasespace import loading
from phrasespace.annotation.opening import open_study
from phrasespace.annotation.results import Results
from phrasespace.errors import InputError

STORED = Path(__file__).parent / "fixtures" / "format-1"
RECORDED = json.loads((STORED / "answers.json").read_bytes())

pytestmark = pytest.mark.filterwarnings("ignore::phrasespace.PhrasespaceWarning")


@pytest.fixture
def stored(tmp_path):
    """A copy, since opening a study and resuming a run both write."""
    folder = shutil.copytree(STORED, tmp_path / "stored")
    with tarfile.open(folder / "ordered.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder


def leaves(value):
    if isinstance(value, list | tuple):
        return [leaf for each in value for leaf in leaves(each)]
    return leaves(list(value.items())) if isinstance(value, dict) else [value]


@pytest.mark.parametrize("name", RECORDED)
def test_it_opens_and_answers_as_before(stored, name):
    found = answers.of(stored / name)
    for question, answer in RECORDED[name].items():
        assert leaves(found[question]) == pytest.approx(leaves(answer), abs=1e-4, nan_ok=True)


def test_every_kind_has_a_fixture():
    assert set(loading._KINDS) <= {each.get("kind") for each in RECORDED.values()}


def test_a_checkpoint_resumes_on_its_space(stored):
    with pytest.raises(InputError, match="--resume"):
        phrasespace.load(stored / "unfinished.checkpoint")
    record = json.loads((stored / "unfinished.checkpoint" / "manifest.json").read_bytes())["record"]
    resumed, whole = (
        phrasespace.train("cmow", stored / "space", stored / name, **answers.RUN, resume=resume)
        for name, resume in (("unfinished", True), ("whole", False))
    )
    assert resumed.info()["training"]["untrained_loss"] == record["losses"][0]
    np.testing.assert_allclose(resumed.matrices, whole.matrices, atol=1e-4)


def test_a_study_takes_more_answers(stored):
    with open_study(stored / "best-worst.sqlite") as study:
        study.start(token := study.invite("cy"))
        study.answer(token, study.turn(token).number, [0, 1])
        before = RECORDED["best-worst.sqlite"]["progress"]["counted"]
        assert Results(study).progress()["counted"] == before + 1
