"""Write an invented corpus of any size, whose vocabulary never stops growing.

    python benchmarks/synthetic.py FOLDER --words 1000000000

Two words in five are English stop words. The others are invented, and their ranks follow a power
law without an end, so the number of distinct words grows as the size to the power 2/3. A document
has a topic, which gives words their company, and some words bring a partner, which makes phrases.
"""

import argparse
from pathlib import Path

import numba
import numpy as np

WORDS_IN_A_FILE = 10_000_000
STOP_WORDS = (
    "the of and to a in is that for it was on with as by at from be this are or an which not "
    "have has but were they their its he his had been can also into up out"
).split()
_CONSONANTS, _VOWELS = (np.frombuffer(each, np.uint8) for each in (b"bdfgklmnprstvz", b"aeiou"))


@numba.njit(inline="always")
def _content_rank(random, topic):
    kind = random.random()
    if kind < 0.25:
        return int(10 * 100 ** random.random()) - 10
    rank = int(700 * (max(random.random(), 1e-7) ** -2 - 1))
    return rank - rank % 50 + topic if kind < 0.55 and rank > 500 else rank


@numba.njit(inline="always")
def _spell(text, at, rank):
    """The rank's digits in base 70, as syllables. Every word has at least two."""
    rank += 70
    while rank:
        text[at], text[at + 1] = _CONSONANTS[rank % 14], _VOWELS[rank // 14 % 5]
        at, rank = at + 2, rank // 70
    return at


@numba.njit
def _text(words, random, stop_words):
    text, at = np.empty(words * 22, np.uint8), 0
    topic, partner, opens = 0, -1, True
    for _ in range(words):
        start = at
        if partner < 0 and random.random() < 0.45:
            for letter in stop_words[int((len(stop_words) + 1) ** random.random()) - 1]:
                text[at] = letter
                at += letter > 0
        else:
            rank = partner if partner >= 0 else _content_rank(random, topic)
            at, partner = _spell(text, at, rank), -1
            if random.random() < 0.15:
                choice = int(30 ** random.random())
                partner = (rank % 1_000_003 * 7919 + choice * 104_729) % (rank + 3000)
        if opens:
            text[start] -= 32
        chance = random.random()
        opens = chance < 0.05
        if chance < 0.11:
            text[at] = ord(".") if opens else ord(",")
            at += 1
        text[at] = ord("\n") if opens else ord(" ")
        at += 1
        if chance < 0.002:
            text[at] = ord("\n")
            at, topic = at + 1, random.integers(0, 50)
    return text[:at]


def write(folder, words, seed=0):
    folder.mkdir(parents=True, exist_ok=True)
    stop_words = np.array(STOP_WORDS, "S8").view(np.uint8).reshape(-1, 8)
    for number, start in enumerate(range(0, words, WORDS_IN_A_FILE)):
        random = np.random.default_rng([seed, number])
        text = _text(min(WORDS_IN_A_FILE, words - start), random, stop_words)
        text.tofile(folder / f"{number:04}.txt")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--words", type=int, default=1_000_000_000)
    parser.add_argument("--seed", type=int, default=0)
    write(**vars(parser.parse_args()))
