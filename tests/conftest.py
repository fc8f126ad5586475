import os
import random
import subprocess
import sys
import warnings
from pathlib import Path

import pytest
from hypothesis import settings

import phrasespace

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")

SHARED = Path(os.environ.get("PHRASESPACE_SHARED", Path(__file__).parents[2] / "shared"))

TOPICS = {
    "colour": "red crimson scarlet paint shade dye tint pigment canvas brush hue palette",
    "craft": "tape glue scissors ribbon paper string staple parcel wrap cardboard sticker twine",
    "office": "permit clerk licence ministry regulation paperwork bureau stamp delay official fee",
    "dark": "night moon star sleep dusk lamp dream midnight bed shadow evening lantern",
    "birds": "owl hawk nest feather beak wing talon perch falcon egg sparrow heron",
    "water": "swimming pool lane diving towel lifeguard splash goggle float lap stroke chlorine",
}
TOPICS = {name: words.split() for name, words in TOPICS.items()}
# Each phrase is planted among the words of one topic, and never comes about by chance.
PLANTED = {
    "red tape": "office",
    "night owl": "dark",
    "swimming pool": "water",
    "Hawk Ribbon": "office",
}


def topical_sentence(rng, topic, phrase=None):
    words = []
    for word in rng.sample(TOPICS[topic], 6):
        words += [rng.choice(["the", "a", "of the", "with", "and"]), word]
    if phrase:
        at = 2 * rng.randint(1, 5)
        words[at:at] = [rng.choice(["the", "a", "with"]), phrase]
    text = " ".join(words)
    return f"{text[0].upper()}{text[1:]}."


def planted_documents(seed=0):
    rng = random.Random(seed)
    documents = [
        " ".join(topical_sentence(rng, topic) for _ in range(3))
        for topic in TOPICS
        for _ in range(450)
    ]
    for phrase, topic in PLANTED.items():
        documents += [topical_sentence(rng, topic, phrase) for _ in range(70)]
    documents += ["The falcon glue of the moon is a dye for the pool."] * 60
    rng.shuffle(documents)
    return documents


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def differences(first, second):
    """The names of the files that two folders do not have alike."""
    first, second = contents(first), contents(second)
    return sorted(name for name in first | second if first.get(name) != second.get(name))


@pytest.fixture(scope="session")
def space(tmp_path_factory):
    """A space where the right answers are known, because they were planted."""
    path = tmp_path_factory.mktemp("planted") / "space"
    return phrasespace.build(planted_documents(), path, vector_size=12, progress=False)


@pytest.fixture
def build(tmp_path):
    """Builds a small space, keeping every word, without the warning that it is small."""
    made = []

    def build(corpus, **options):
        made.append(tmp_path / f"space-{len(made)}")
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The corpus is small")
            return phrasespace.build(
                corpus, made[-1], **{"min_count": 1, "progress": False} | options
            )

    return build


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture(scope="session")
def shared():
    def shared(name):
        if not (SHARED / name).exists():
            pytest.skip(f"{name} is not in the repository; set PHRASESPACE_SHARED to its folder")
        return SHARED / name

    return shared


@pytest.fixture(scope="session")
def parser():
    spacy = pytest.importorskip("spacy")
    if not spacy.util.is_package("en_core_web_sm"):
        pytest.skip("the spaCy model is not installed: python -m spacy download en_core_web_sm")
    return "en_core_web_sm"


@pytest.fixture(scope="session")
def command():
    def command(*arguments, code=0, **environment):
        result = subprocess.run(
            [sys.executable, "-m", "phrasespace", *map(str, arguments)],
            capture_output=True,
            encoding="utf-8",
            env=os.environ | environment,
        )
        assert result.returncode == code, result.stderr
        assert "Traceback" not in result.stderr
        return result

    return command
