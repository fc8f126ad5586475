"""Batched PyTorch versions of COSMo, CMOW and Grad-GMSM, as a researcher would write them."""

from contextlib import closing

import numpy as np
import torch
from torch.nn.functional import logsigmoid

from phrasespace.matrices.training import methods
from phrasespace.matrices.training.text import Text
from phrasespace.work import Crew

# The rows of a Grad-GMSM matrix.
SIZE = 5


def chain_product(matrices):
    first, *others = matrices.unbind(1)
    for matrix in others:
        first = first @ matrix
    return first


def cosmo_loss(rows, chains, negatives, words):
    matrices = rows(chains)
    wrong = (matrices[:, 2] @ rows(negatives + words).sum(1)).sum((1, 2))
    return -(logsigmoid(chain_product(matrices).sum((1, 2))) + logsigmoid(-wrong)).mean()


def cmow_loss(rows, chains, targets, words):
    product = chain_product(rows(torch.where(chains < 0, 2 * words, chains)))
    scores = (rows(targets).flatten(2) @ product.flatten(1)[..., None])[..., 0]
    return -(logsigmoid(scores[:, 0]) + logsigmoid(-scores[:, 1:]).mean(1)).mean()


def steps(method, space, options, folder):
    """The work of one step on a ready-made batch, and the share of the words that it has."""
    _, kind, settings = methods.choose(method, options)
    text, random = (
        Text(space.index, settings.vocabulary, settings.words, 0),
        np.random.default_rng(0),
    )
    with closing(kind(text, settings, folder, Crew.of())) as objective:
        table = torch.from_numpy(objective.start()["table"])
        table[objective.outside] = torch.eye(settings.size)
        sentences = next(iter(objective.batches(objective.examples(0, 0))))
        batch = [torch.from_numpy(each).long() for each in objective.batch(sentences, random)]
    table = torch.nn.Embedding.from_pretrained(table.flatten(1), freeze=False)
    loss = cosmo_loss if method == "cosmo" else cmow_loss
    optimiser = (torch.optim.SGD if method == "cosmo" else torch.optim.Adam)(
        table.parameters(), 3e-4
    )

    def rows(ids):
        return table(ids).unflatten(-1, (settings.size, settings.size))

    def step():
        optimiser.zero_grad()
        loss(rows, *batch, objective.size).backward()
        optimiser.step()

    step()
    return step, len(sentences.values) / text.training_words


def padded(phrases):
    """Word ids in a rectangle, with an identity matrix's id as the padding."""
    texts = phrases.texts
    ids = np.full((len(texts), texts.sizes.max()), len(phrases.words))
    ids[texts.rows, np.arange(len(texts.values)) - texts.offsets[texts.rows]] = texts.values
    return torch.from_numpy(ids), torch.from_numpy(phrases.gold).float()


def gmsm_scores(matrices, ids):
    gathered = torch.cat([matrices, torch.eye(SIZE)[None]])[ids]
    state = gathered[:, 0, :1]
    for step in range(1, ids.shape[1]):
        state = state @ gathered[:, step]
    return state[:, 0, -1]


def gmsm_folds(phrases, folds, count, iterations=500):
    """The same two stages, each keeping the matrices that do best on its validation rows."""
    for fold in range(count):
        parts = phrases.take(np.flatnonzero(folds != fold)).compact().holding_out(9, 0)
        best = torch.eye(SIZE) + 0.01 * torch.randn(len(parts[0].words), SIZE, SIZE)
        best[:, 0, -1] = torch.from_numpy(np.nan_to_num(parts[0].lexicon))
        for longest, rate in ((2, 0.01), (99, 0.001)):
            train, held = (padded(p.take(np.flatnonzero(p.texts.sizes <= longest))) for p in parts)
            matrices, lowest = best.clone().requires_grad_(), np.inf
            for _ in range(iterations):
                (((gmsm_scores(matrices, train[0]) - train[1]) ** 2).sum() / 2).backward()
                with torch.no_grad():
                    matrices -= rate * (matrices.grad + 0.01 * matrices)
                    matrices.grad = None
                    if (error := (gmsm_scores(matrices, held[0]) - held[1]).abs().sum()) < lowest:
                        best, lowest = matrices.clone(), error
