"""From a name such as "weighted:alpha=0.6" to a model."""

from collections.abc import Callable, Sequence
from functools import partial
from inspect import Parameter, signature
from typing import Any

from phrasespace.composition import prototypes
from phrasespace.composition.composed import Composed
from phrasespace.composition.dual_space import DualSpace
from phrasespace.composition.functions import FUNCTIONS
from phrasespace.composition.grammar import Grammar
from phrasespace.composition.learned import forms
from phrasespace.composition.learned.fitting import fit_now
from phrasespace.composition.tensor import TensorProduct
from phrasespace.composition.tree_tensors import ClarkPulman, Relational
from phrasespace.encoder import Encoder, PairScorer
from phrasespace.errors import InputError, check_choice
from phrasespace.vectors.words import EncodedWords

MODELS: dict[str, Callable[..., PairScorer]] = {
    "tensor": TensorProduct,
    "dual-space": DualSpace,
    "clark-pulman": ClarkPulman,
    "relational": Relational,
    "grammar": Grammar,
    "static": prototypes.Static,
    "dynamic": prototypes.Dynamic,
    "senses": prototypes.Senses,
    "guided": prototypes.GuidedSenses,
    **{name: partial(fit_now, name) for name in forms.NAMES},
}

_OTHER_NAMES = {
    "addition": "add",
    "weighted-addition": "weighted",
    "multiplication": "multiply",
    "mult": "multiply",
    "tensor-product": "tensor",
    "circular-convolution": "convolution",
    "head-only": "head",
    "modifier-only": "modifier",
    "predication": "kintsch",
    "gdg": "grammar",
    "dual": "dual-space",
    **forms.OTHER_NAMES,
}


def compose(model: PairScorer, how: str, *, also: Sequence[str] = ()) -> PairScorer:
    """A model's word vectors under another composition: NAME, NAME:VALUE or NAME:KEY=VALUE:...

    `also` has the caller's own names, for the message that a wrong one gets.
    """
    name, *settings = how.strip().lower().split(":")
    name = name.replace("_", "-").replace(" ", "-")
    name = _OTHER_NAMES.get(name, name)
    check_choice("composition", name, dict.fromkeys([*also, *FUNCTIONS, *MODELS]))
    words = getattr(model, "words", None)
    if words is None:
        assert isinstance(model, Encoder)
        words = EncodedWords(model)
    if name in MODELS:
        return MODELS[name](words, **_options(name, MODELS[name], settings))
    return Composed(words, partial(FUNCTIONS[name], **_options(name, FUNCTIONS[name], settings)))


def _options(name: str, function: Callable[..., Any], settings: list[str]) -> dict[str, Any]:
    parameters = signature(function).parameters.values()
    defaults = {
        each.name: each.default for each in parameters if each.kind is Parameter.KEYWORD_ONLY
    }
    options: dict[str, Any] = {}
    for setting in settings:
        key, _, value = setting.rpartition("=")
        # A bare value goes to the first option that is still free and of its kind.
        is_word = value[:1].isalpha()
        free = (
            k for k, v in defaults.items() if k not in options and isinstance(v, str) == is_word
        )
        key = key or next(free, "")
        try:
            options[key] = type(defaults[key])(value)
        except (KeyError, ValueError):
            usage = ":".join([name, *(f"{key}={value}" for key, value in defaults.items())])
            raise InputError(f"Cannot use {setting!r} here. The form is {usage}") from None
    return options
