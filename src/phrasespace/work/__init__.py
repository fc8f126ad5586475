"""Running long work: crews of threads, and compiled kernels."""

from phrasespace.work.crew import Crew, Item, Portable, Result, blocks, give_back_memory, in_order
from phrasespace.work.kernels import (
    COMPILING,
    Kernel,
    compiled,
    prefetch,
    reproducible,
    square,
    worth_compiling,
)

__all__ = [
    "COMPILING",
    "Crew",
    "Item",
    "Kernel",
    "Portable",
    "Result",
    "blocks",
    "compiled",
    "give_back_memory",
    "in_order",
    "prefetch",
    "reproducible",
    "square",
    "worth_compiling",
]
