import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from phrasespace.corpus import tokens
from phrasespace.corpus.readers import pieces
from phrasespace.corpus.readers.plain import is_wrapped
from phrasespace.corpus.tags import universal
from phrasespace.errors import InputError


def split(text, language="en"):
    return tokens.tokenise(tokens.series([text]), language)[0]


@given(st.text("aZé9 \t\n.,-_'’s\"(—", max_size=40))
def test_tokens_lose_nothing_but_spare_spaces(text):
    assert re.sub(r"\s", "", "".join(split(text))) == re.sub(r"\s", "", text)
    assert "".join(split(text)).split() == text.split()


@pytest.mark.parametrize(
    ("text", "language", "words"),
    [
        ("Red-Tape, red_tape", "en", ["red", "tape", None, "red", "tape"]),
        ("Don’t O'Brien's", "en", ["don't", "o'brien", "'s"]),
        ("U.S. 3,000.5", "en", ["u.s", None, "3,000.5"]),
        ("cafe\u0301 ﬁne soft\xadware", "en", ["café", "fine", "software"]),
        ("red - tape--worm", "en", ["red", None, "tape", None, "worm"]),
        ("l'eau d’été", "fr", ["l'", "eau", "d'", "été"]),
        ("हिन्दी भाषा", "hi", ["हिन्दी", "भाषा"]),
    ],
)
def test_spellings(text, language, words):
    assert tokens.fold(split(text, language)).to_list() == words


def test_sentence_ends():
    flat = split('Dr. Who met J. Smith at 3.5 km. "Really?" Yes! See a.com now.')
    ends = tokens.sentence_ends(*tokens.number(flat))
    assert ["".join(flat[: end + 1])[-4:] for end in ends] == [" km.", 'ly?"', "Yes!", "now."]


@given(st.lists(st.text("ab \n", max_size=8)))
def test_cutting_keeps_words_and_blank_lines_whole(blocks):
    parts = list(pieces.cut_at_spaces(blocks, "x"))
    assert "".join(parts) == "".join(blocks)
    assert all(part[0].isspace() for part in parts[1:] if part)
    assert not any(part[-1].isspace() for part in parts[:-1])


def test_text_without_spaces_is_refused():
    with pytest.raises(InputError, match="without a space"):
        list(pieces.document("1", "x" * 3_000_000, "big.txt"))


def test_wrapped_prose_is_told_from_lists():
    import textwrap

    sentences = [
        f"The clerk number {n} asked for one more form to be filled in." for n in range(40)
    ]
    assert is_wrapped(textwrap.fill(" ".join(sentences), 72))
    assert not is_wrapped("\n".join(sentences))
    assert not is_wrapped("\n".join(sentence.lower()[:-1] for sentence in sentences))


@pytest.mark.parametrize(
    ("universal_tag", "tags"),
    {
        "NOUN": "NN NNS NN1c NNL1cb noun",
        "PROPN": "NNP NP NPS NE NP1s",
        "VERB": "VBD VVFIN VVDv",
        "ADJ": "JJ ADJA",
        "DET": "DT ART AT1 PRP$",
        "ADP": "IN APPR II",
        "PUNCT": ", SENT $. YF",
    }.items(),
)
def test_tag_sets(universal_tag, tags):
    assert {universal(tag) for tag in tags.split()} == {universal_tag}


@given(st.lists(st.from_regex(r"[asSZ09]{1,3}( [asSZ09]{1,3}){0,3}", fullmatch=True), max_size=3))
def test_plain_queries_are_split_as_any_text_is(space, texts):
    def spelt(given):
        lists, spellings = space.index.split(given)
        return [spellings.gather(lists[row]).to_list() for row in range(len(texts))]

    assert spelt(texts) == spelt([*texts, "Not plain!"])
