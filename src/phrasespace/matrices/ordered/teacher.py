"""A sentence-transformers teacher, whose answers are kept on disk as they come."""

import copy
import hashlib
import threading
from pathlib import Path

import numpy as np
import torch

from phrasespace.encoder import unit
from phrasespace.encoder.external import External
from phrasespace.errors import InputError
from phrasespace.files import replacing
from phrasespace.work import Crew

_TEXTS_IN_A_FILE = 10_000
_CHARACTERS_IN_A_BATCH = {"cpu": 3_000, "other": 60_000}


class Teacher:
    def __init__(self, name: str, device: torch.device) -> None:
        self.name, self.device, self._own = name, device, threading.local()
        self.model = External.sentence_transformer(name).model.to(device)
        # Its weights name the cached answers, since a folder or a hub name can change hands.
        digest = hashlib.sha256(repr(self.model).encode())
        for weights in self.model.state_dict().values():
            digest.update(weights.float().cpu().numpy().tobytes())
        self.fingerprint = digest.hexdigest()
        # Half precision is three times as fast where the hardware has it, and agrees to 0.0001.
        if device.type == "cuda":
            self.model.half()
        elif device.type == "cpu" and torch.ops.mkldnn._is_mkldnn_bf16_supported():
            self.model.bfloat16()

    def answers(self, texts: list[str], cache: Path, crew: Crew, description: str) -> np.ndarray:
        """A float16 unit vector for each text. A file of the cache is named by what it answers."""

        def answer(start: int) -> np.ndarray:
            part = texts[start : start + _TEXTS_IN_A_FILE]
            name = hashlib.sha256("\n".join([self.fingerprint, *part]).encode()).hexdigest()
            path = cache / f"{name[:32]}.npy"
            if not path.exists():
                with replacing(path) as scratch, scratch.open("wb") as file:
                    np.save(file, self._encode(part))
            return np.load(path)

        starts = range(0, len(texts), _TEXTS_IN_A_FILE)
        if self.device.type != "cpu":
            crew = Crew(1, crew.progress)
        # A file for each core is faster than all cores on one small batch.
        threads = torch.get_num_threads()
        torch.set_num_threads(1)
        try:
            return np.concatenate(list(crew.track(description, answer, starts)))
        finally:
            torch.set_num_threads(threads)

    def _encode(self, texts: list[str]) -> np.ndarray:
        budget = _CHARACTERS_IN_A_BATCH["cpu" if self.device.type == "cpu" else "other"]
        size = budget * len(texts) // sum(len(text) + 10 for text in texts) + 1
        if not hasattr(self._own, "model"):  # A tokenizer cannot be shared between threads.
            self._own.model = copy.deepcopy(self.model)
        vectors = self._own.model.encode(texts, batch_size=size, show_progress_bar=False)
        if not np.isfinite(vectors).all():
            raise InputError(f"The teacher {self.name} gave a vector with NaN or infinity in it.")
        return unit(np.asarray(vectors, np.float32)).astype(np.float16)
