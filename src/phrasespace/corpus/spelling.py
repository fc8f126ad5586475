"""How a phrase is usually written and tagged."""

import polars as pl

from phrasespace.corpus import tokens
from phrasespace.corpus.candidates import Phrases
from phrasespace.corpus.index import Index
from phrasespace.corpus.vocabulary import commonest
from phrasespace.ragged import Ragged


def usual_forms(index: Index, phrases: Phrases) -> pl.DataFrame:
    """Each phrase's commonest spelling, universal tags (`pattern`) and own tags (`tags`)."""
    if phrases.governors is not None:
        return _of_gapped(index, phrases)
    occurrences, slots = phrases.occurrences, [str(slot) for slot in range(phrases.length)]
    forms = {slot: index.forms_at(occurrences.values + int(slot)) for slot in slots}
    variants = pl.DataFrame({"row": occurrences.rows, **forms}).group_by(pl.all()).len("count")

    def column(name: str) -> list[pl.Series]:
        return [index.forms.gather(name, variants[slot].to_numpy()).alias(slot) for slot in slots]

    first, *rest = column("text")
    joined = {"phrase": pl.concat_str(tokens.bare(first), *rest)}
    if "pos" in index.annotations:
        joined["pattern"] = pl.concat_str(column("pos"), separator=" ")
        joined["tags"] = pl.concat_str(column("tag"), separator=" ")
    variants = variants.with_columns(**joined)
    usual = pl.DataFrame({"row": pl.int_range(len(phrases), eager=True)})
    for name in joined:
        usual = usual.join(commonest(variants, "row", name), "row", "left", maintain_order="left")
    return usual.drop("row")


def _of_gapped(index: Index, phrases: Phrases) -> pl.DataFrame:
    """A phrase with gaps is shown by its verb, its usual fillers and its last word's usual form."""
    # "a decision" and "the decisions" must not be mixed, so the form comes with those fillers.
    lists, first = phrases.occurrences, phrases.at(0)
    usual = lists.values - first == phrases.length - 1
    for slot in range(1, phrases.length - 1):
        usual &= index.words_at(first + slot) == phrases.words[lists.rows, slot]
    shown = phrases.keep(usual | (lists.sums(usual) == 0)[lists.rows])
    ends = (Ragged(shown.at(n), shown.occurrences.offsets) for n in (0, phrases.length - 1))
    verb, last = (usual_forms(index, Phrases(phrases.words[:, :1], each)) for each in ends)
    before = [
        index.words.gather("word", each).alias(str(n))
        for n, each in enumerate(phrases.words.T[:-1])
    ]
    phrase = pl.concat_str(*before, last["phrase"], separator=" ").str.replace(" 's", "'s")
    columns = {"phrase": phrase}
    for name in last.columns[1:]:
        columns[name] = pl.concat_str(
            verb[name].alias("verb"), last[name], separator=" " + "DET " * (phrases.length - 2)
        )
    return pl.select(each.alias(name) for name, each in columns.items())
