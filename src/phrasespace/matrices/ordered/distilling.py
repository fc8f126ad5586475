"""The ordered model from a teacher. The words' sums are fitted first, and then the order part."""

import hashlib
import math
import shutil
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from phrasespace.corpus.sampling import sample_texts
from phrasespace.corpus.sources import Sources
from phrasespace.encoder import unit
from phrasespace.errors import InputError
from phrasespace.files import PathLike
from phrasespace.matrices.ordered.lessons import SHARES, Lessons, prepare
from phrasespace.matrices.ordered.recurrence import Shape
from phrasespace.matrices.ordered.saving import KIND, quantise, save_ordered
from phrasespace.matrices.ordered.start import OWN, commonness, sketch_pairs, whitened
from phrasespace.matrices.ordered.student import Student
from phrasespace.matrices.ordered.teacher import Teacher
from phrasespace.matrices.ordered.vocabulary import choose_pieces
from phrasespace.matrices.training.checkpoints import Arrays, Checkpoint
from phrasespace.matrices.training.descent import seeded
from phrasespace.matrices.training.settings import Run
from phrasespace.storage import check_target, writing
from phrasespace.work import Crew

FAR_GATE = 0.8
ADDITIVE_EPOCHS = 3
# The order part corrects this many of the strongest coordinates.
_CORRECTED = 128
_LARGEST_BATCH, _FEWEST_STEPS = 4096, 100
_HELD_OUT = 1000


@dataclass(frozen=True)
class DistillSettings(Run):
    learning_rate: float = 0.004
    texts: int = 560_000
    vector_size: int = 256
    order: bool = True
    order_weight: float = 0.55


def choose_device(name: str | None) -> torch.device:
    try:
        device = torch.device(name or ("cuda" if torch.cuda.is_available() else "cpu"))
        torch.zeros(1, device=device)
    except (RuntimeError, AssertionError) as error:
        raise InputError(f"The device {name!r} cannot be used: {error}") from error
    return device


class Course:
    """The stages of training. Each takes the state and gives the next, so it can be resumed."""

    def __init__(
        self,
        lessons: Lessons,
        names: list[str],
        settings: DistillSettings,
        device: torch.device,
        crew: Crew,
    ) -> None:
        self.lessons, self.names, self.settings, self.device, self.crew = (
            lessons,
            names,
            settings,
            device,
            crew,
        )
        added, own = lessons.targets.shape[1], OWN * settings.order
        self.shape = Shape(added, (min(_CORRECTED, added) + own) * settings.order, added + own)
        sentences = lessons.rows["sentences"]
        self.held, self.sentences = np.split(sentences, [min(_HELD_OUT, len(sentences) // 20)])
        self.others = np.concatenate(
            [rows for rows in lessons.rows.values() if rows is not sentences]
        )
        counts = np.bincount(lessons.texts.take(sentences).values, minlength=len(names)) + 1
        self.frequencies = counts / counts.sum()
        self.steps = max((2 * len(sentences) + len(self.others)) // _LARGEST_BATCH, _FEWEST_STEPS)

    def start(self) -> Arrays:
        table = self.lessons.singles * np.sqrt(1e-3 / (1e-3 + self.frequencies))[:, None]
        return {"table": table.astype(np.float32), "gates": np.ones((len(table), 2), np.float32)}

    def student(self, state: Arrays) -> Student:
        added = self.shape.added
        ordered = state["table"].shape[1] > added
        return Student(state, self.shape if ordered else Shape(added, 0, added), self.device)

    def held_out_loss(self, state: Arrays) -> float:
        return self.student(state).copying_loss(self.lessons, self.held).item()

    def fit_sums(self, state: Arrays) -> Arrays:
        student, random = self.student(state), np.random.default_rng([self.settings.seed, 1])
        rows = np.concatenate([self.sentences, self.sentences, self.others])
        losses = (
            student.copying_loss(self.lessons, batch)
            for _ in range(ADDITIVE_EPOCHS)
            for batch in np.array_split(random.permutation(rows), self.steps)
        )
        self._descend("Training the sums", student, losses, ADDITIVE_EPOCHS * self.steps, 1.0)
        return self._with_order(student.state()["table"])

    def _with_order(self, added: np.ndarray) -> Arrays:
        lengths, shape = np.linalg.norm(added, axis=1), self.shape
        typical = np.median(lengths[self.frequencies > np.median(self.frequencies) * 0.99])
        is_word = np.array([any(map(str.isalnum, name)) for name in self.names])
        weights = np.minimum(lengths / typical, 1) ** 0.5 * is_word
        table = np.zeros((len(added), shape.row), np.float32)
        b, u, _ = shape.parts(table)
        b[:] = added / typical
        if self.settings.order:
            u[:] = weights[:, None]
            own = weights * (commonness(self.frequencies, 0.15) * self.settings.order_weight) ** 0.5
            spread = whitened(unit(added), self.frequencies * own)
            sketch_pairs(table, shape, spread, own, 0 * own, self.settings.seed)
        gates = np.column_stack([1 - weights, 1 - (1 - FAR_GATE) * weights])
        return {"table": table, "gates": gates.astype(np.float32)}

    def fit_all(self, state: Arrays, epoch: int) -> Arrays:
        student, random = self.student(state), np.random.default_rng([self.settings.seed, 2, epoch])
        groups = [each for _ in range(2) for each in self.lessons.groups(self.sentences, random)]
        losses = (
            student.full_loss(self.lessons, sentences.ravel(), others, random)
            for sentences, others in zip(
                np.array_split(random.permutation(np.array(groups, np.int64)), self.steps),
                np.array_split(random.permutation(self.others), self.steps),
                strict=True,
            )
            if len(sentences) + len(others)
        )
        left = 1 - epoch / self.settings.epochs
        self._descend(f"Training, epoch {epoch + 1}", student, losses, self.steps, left)
        return student.state()

    def _descend(
        self,
        description: str,
        student: Student,
        losses: Iterator[torch.Tensor],
        steps: int,
        scale: float,
    ) -> None:
        rate = self.settings.learning_rate * scale
        groups: list[dict[str, Any]] = [{"params": [student.added], "lr": rate}]
        if student.shape.memory:
            groups = [{"params": [student.added], "lr": 0.7 * rate}, {"params": [student.order]}]
        optimiser = torch.optim.SparseAdam(groups, rate, betas=(0.9, 0.99), eps=1e-12)
        schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1.0, 0.0, steps)
        with self.crew.bar(description, steps) as show:
            for step, loss in enumerate(losses, 1):
                if not math.isfinite(value := loss.item()):
                    raise InputError("Training diverged. Lower --learning-rate, and add --resume.")
                optimiser.zero_grad()
                loss.backward()
                optimiser.step()
                schedule.step()
                show(step, f"loss {value:.4f}")


def distill(
    teacher_name: str,
    sources: Sources,
    path: PathLike,
    crew: Crew,
    *,
    language: str = "en",
    device: str | None = None,
    cache: PathLike | None = None,
    resume: bool = False,
    **options: Any,
) -> None:
    settings = DistillSettings().changed("distill", options)
    check_target(path, KIND)
    teacher, target = Teacher(teacher_name, choose_device(device)), Path(path).resolve()
    answers = Path(cache or target.with_name(f".{target.name}.teacher"))
    sizes = {kind: round(share * settings.texts) for kind, share in SHARES.items()}
    sample = sample_texts(sources, sizes, language=language, seed=settings.seed, crew=crew)
    run = {"method": "distill", "teacher": teacher_name, **asdict(settings), "language": language}
    digest = hashlib.sha256("\n".join([teacher.fingerprint, *sample["sentences"]]).encode())
    checkpoint = Checkpoint(path, run | {"data": digest.hexdigest()[:16]}, resume=resume)
    with (
        checkpoint.explaining(f"The teacher's answers are kept in {answers}."),
        seeded(settings.seed, crew.workers),
    ):
        pieces, names = choose_pieces(teacher.model.tokenizer, sample["sentences"])
        lessons = prepare(sample, pieces, names, settings.vector_size, teacher, answers, crew)
        course = Course(lessons, names, settings, teacher.device, crew)
        stages: list[Callable[[Arrays], Arrays]] = [course.fit_sums]
        stages += [partial(course.fit_all, epoch=epoch) for epoch in range(settings.epochs)]
        arrays, record = checkpoint.load() or ({"state": course.start()}, {"losses": []})
        state, losses = arrays["state"], record["losses"] or [course.held_out_loss(arrays["state"])]
        for stage in stages[len(losses) - 1 :]:
            state = stage(state)
            losses.append(course.held_out_loss(state))
            checkpoint.save({"state": state}, {"losses": losses})
    with writing(path, KIND) as folder:
        small = quantise(state["table"], state["gates"], course.shape)
        save_ordered(folder, small, course.shape, pieces, names)
        folder.manifest |= {
            "settings": run | {"device": teacher.device.type},
            "training": {
                "texts": len(lessons.texts),
                "held_out_loss": losses[-1],
                "untrained_loss": losses[0],
            },
            "sources": [
                {"name": n, "format": f}
                for n, f in zip(sources.names, sources.formats, strict=True)
            ],
        }
    checkpoint.remove()
    if cache is None:
        shutil.rmtree(answers)
