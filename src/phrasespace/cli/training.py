"""Commands that train a model."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import phrasespace
from phrasespace.cli.common import Data, Encoding, Seed, SpacePath, Workers, app, say
from phrasespace.files import read_list

METHODS = (
    "ordered; word matrices: cosmo, pmi, joint, cmow, hybrid or lms; word vectors: skipgram, cbow "
    "or fasttext; composition: shared-tensor, quadratic, feedforward, rnn, full-additive or "
    "lexical."
)
Output = Annotated[Path, Option("--output", "-o", metavar="MODEL", help="The folder to write.")]
Epochs = Annotated[int | None, Option(help="Passes over the data.")]
Rate = Annotated[float | None, Option(help="The step size.")]
Resume = Annotated[bool, Option("--resume", help="Go on from the last checkpoint.")]
Dimensions = Annotated[int | None, Option(help="Dimensions.")]
NoOrder = Annotated[bool, Option("--no-order", help="Only add the words, as a control.")]
OrderWeight = Annotated[float | None, Option(help="How much word order counts.")]


def _report(output: Path, model: Any) -> None:
    facts = model.info()
    sizes = ", ".join(f"{name.replace('_', ' ')} {n:,}" for name, n in facts["contents"].items())
    say(f"Wrote {output}: {sizes}.")
    if record := facts.get("training"):
        early = (
            f", and stopped early, at epoch {record['epochs']}"
            if record.get("stopped_early")
            else ""
        )
        say(
            f"The held-out loss went from {record['untrained_loss']:.4g} to "
            f"{record['held_out_loss']:.4g}{early}."
        )


@app.command()
def train(
    method: Annotated[str, Argument(help=METHODS)],
    space: SpacePath,
    output: Output,
    epochs: Epochs = None,
    learning_rate: Rate = None,
    words: Annotated[int | None, Option(help="Train on an even sample of so many words.")] = None,
    vocabulary: Annotated[int | None, Option(help="Keep this many of the commonest words.")] = None,
    size: Annotated[int | None, Option(help="The rows of a word's matrix.")] = None,
    vector_size: Dimensions = None,
    window: Annotated[int | None, Option(help="Words on each side.")] = None,
    negative: Annotated[int | None, Option(help="Negative samples for each positive.")] = None,
    objective: Annotated[str | None, Option(help="cosmo: repaired or published.")] = None,
    context: Annotated[str | None, Option(help="The window: symmetric or asymmetric.")] = None,
    negatives: Annotated[str | None, Option(help="As published: asymmetric or symmetric.")] = None,
    centres: Annotated[int | None, Option(help="Centres drawn from each sentence.")] = None,
    batch_size: Annotated[int | None, Option(help="Sentences, bigrams or pairs in a step.")] = None,
    smoothing: Annotated[
        float | None, Option(help="Negatives follow counts to this power.")
    ] = None,
    sample: Annotated[float | None, Option(help="Thin out words above this frequency.")] = None,
    start: Annotated[str | None, Option(help="The first noise: normal, narrow or uniform.")] = None,
    pmi_weight: Annotated[float | None, Option(help="joint: the regression's weight.")] = None,
    no_order: NoOrder = False,
    order_weight: OrderWeight = None,
    pairs: Annotated[Path | None, Option(metavar="FILE", help="lms: SNLI's JSON Lines.")] = None,
    phrases: Annotated[
        Path | None, Option(metavar="FILE", help="Word vectors: more phrases to keep as tokens.")
    ] = None,
    min_count: Annotated[int | None, Option(help="Word vectors: keep tokens this common.")] = None,
    rank: Annotated[int | None, Option(help="shared-tensor: a low rank, such as 100.")] = None,
    max_phrases: Annotated[int | None, Option(help="Composition: phrases to learn from.")] = None,
    patience: Annotated[int | None, Option(help="Checks without a gain before it stops.")] = None,
    resume: Resume = False,
    data: Data = None,
    encoding: Encoding = "utf-8",
    seed: Seed = 0,
    workers: Workers = None,
) -> None:
    """Train an encoder on a space. Each method has its own defaults, and only some options."""
    options = dict(locals())
    for name in ("method", "space", "output", "no_order", "encoding"):
        del options[name]
    options |= {
        "order": False if no_order else None,
        "resume": resume or None,
        "phrases": read_list(phrases, encoding) if phrases else None,
    }
    _report(output, phrasespace.train(method, space, output, **options))


@app.command()
def distill(
    teacher: Annotated[str, Argument(help="A sentence-transformers hub name or folder.")],
    corpus: Annotated[list[Path], Argument(metavar="CORPUS...", help="Files, folders or globs.")],
    output: Output,
    texts: Annotated[int | None, Option(help="How many to sample. Default: 560,000.")] = None,
    vector_size: Dimensions = None,
    epochs: Epochs = None,
    learning_rate: Rate = None,
    no_order: NoOrder = False,
    order_weight: OrderWeight = None,
    cache: Annotated[
        Path | None, Option(metavar="DIR", help="Keep the teacher's answers here, for other runs.")
    ] = None,
    resume: Resume = False,
    device: Annotated[str | None, Option(help="Default: cuda if there is one, else cpu.")] = None,
    language: Annotated[str, Option(help="An ISO 639 code.")] = "en",
    format: Annotated[str, Option(help="The corpus's format, as for `build`.")] = "auto",
    encoding: Encoding = "utf-8",
    column: Annotated[str | None, Option(help="The CSV column or JSON field.")] = None,
    columns: Annotated[str | None, Option(help="A vertical file's: word,tag,lemma.")] = None,
    seed: Seed = 0,
    workers: Workers = None,
) -> None:
    """Learn an order-aware encoder from a transformer. It then runs without PyTorch."""
    options = dict(locals())
    for name in ("teacher", "corpus", "output", "no_order"):
        del options[name]
    _report(output, phrasespace.distill(teacher, corpus, output, order=not no_order, **options))
