"""What the cases work on. Anything that was not given is made once, in the work folder."""

import os
import platform
import re
import shutil
import subprocess
from contextlib import ExitStack
from functools import cached_property
from importlib import import_module
from itertools import cycle, islice
from pathlib import Path

from measuring import PHRASESPACE

import phrasespace
from phrasespace.corpus.readers.pieces import ReadOptions
from phrasespace.corpus.sampling import sample_texts
from phrasespace.corpus.sources import Sources
from phrasespace.evaluation.datasets import DATASETS, is_present, locate
from phrasespace.files import read_lines, replacing
from phrasespace.work import Crew
from timing.cases import Absent

SMALL_WORDS = 2_000_000
SAMPLED = {"sentences": 100_000, "pairs": 300_000, "phrases": 0, "words": 0}


def needs(module):
    try:
        return import_module(module)
    except ImportError:
        raise Absent(f"{module} is not installed") from None


class Inputs:
    def __init__(self, options):
        self.options, self.work = options, options.work
        self.workers, self._stack, self._opened = Crew.of().workers, ExitStack(), {}
        self._outputs = self.work / "outputs"
        self._outputs.mkdir(parents=True, exist_ok=True)
        self._stack.callback(shutil.rmtree, self._outputs)
        if options.data:
            os.environ["PHRASESPACE_DATA"] = options.data
        self._models = {
            self.load(path).info()["settings"]["method"]: path for path in options.model
        }

    def close(self):
        self._stack.close()

    def described(self):
        info = Path("/proc/cpuinfo")
        name = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
        text = f"{self.workers} cores of {name[1] if name else platform.machine()}."
        for size, path in ("small", self.work / "small"), ("large", self.options.space):
            if path and Path(path).exists():
                words = self.load(path).info()["corpus"]["words"]
                text += f" The {size} space has {words / 1e6:.3g} million words."
        return text

    def output(self, name):
        """Where a case may write. It is removed at the end."""
        return self._outputs / f"out{name}"

    def kept(self, name, write):
        """A file, which `write(path)` makes if no earlier run did."""
        if not (path := self.work / name).exists():
            with replacing(path) as scratch:
                write(scratch)
        return path

    def listed(self, name, lines):
        """A text file of what the function `lines` gives."""
        return self.kept(name, lambda path: path.write_text("\n".join(lines()) + "\n", "utf-8"))

    def load(self, path):
        if path not in self._opened:
            self._opened[path] = phrasespace.load(path)
        return self._opened[path]

    def _paragraphs(self):
        for file in self.options.corpus:
            yield from read_lines(file)
        if not self.options.corpus:
            sotu = needs("sotu")
            yield from (line for i in sorted(sotu.fileids()) for line in sotu.raw(i).splitlines())

    def text(self, words):
        """A file with the start of the corpus, which is read again if it is too short."""

        def lines():
            done = 0
            for line in cycle(self._paragraphs()):
                yield line
                if (done := done + len(line.split())) >= words:
                    return

        return self.listed(f"text-{words}.txt", lines)

    def texts(self, kind, count):
        """A file of so many "sentences" of up to 24 tokens, or "pairs" of words."""
        return self.listed(f"{kind}-{count}.txt", lambda: islice(cycle(self._sample[kind]), count))

    @cached_property
    def _sample(self):
        sources = Sources(self.options.corpus or [self.text(SMALL_WORDS)], ReadOptions())
        sample = sample_texts(sources, SAMPLED, language="en", seed=1, crew=Crew.of())
        return sample | {"sentences": [text.capitalize() for text in sample["sentences"]]}

    def dataset(self, name):
        """The first file of a rated set."""
        if not is_present(name, None):
            raise Absent(f"the data folder lacks {name}")
        return locate(DATASETS[name].files[0], None)

    def path(self, name):
        """The "small" or "large" space, or a model by its method's name."""
        if name == "large":
            if not self.options.space:
                raise Absent("no --space was given")
            return self.options.space
        given = self._models.get("default" if name == "sentiment" else name)
        if not (path := Path(given or self.work / name)).exists():
            if name == "small":
                phrasespace.build([self.text(SMALL_WORDS)], path)
            elif name == "sentiment":
                phrasespace.fit_sentiment(self.dataset("sst"), path)
            elif name == "distill":
                phrasespace.distill(self.teacher, [self.text(SMALL_WORDS)], path, texts=5000)
            else:
                phrasespace.train(name, self.path("small"), path)
        return path

    def model(self, name):
        """Its path, and the loaded model."""
        return (path := self.path(name)), self.load(path)

    @cached_property
    def teacher(self):
        """A folder, so that no time goes to asking the hub."""
        needs("sentence_transformers")
        if not Path(name := self.options.teacher).exists():
            if not (path := self.work / "teacher").exists():
                try:
                    phrasespace.load(f"st:{name}").model.save(str(path))
                except phrasespace.PhrasespaceError:
                    raise Absent(f"{name} cannot be loaded") from None
            return str(path)
        return name

    def start(self, *arguments):
        """A server on a free port of this machine, which runs until the end."""
        needs("fastapi")
        command = [*PHRASESPACE, *map(str, arguments), "--port", "0"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        server = self._stack.enter_context(subprocess.Popen(command, text=True, **pipes))
        self._stack.callback(server.terminate)
        return server

    def client(self, **options):
        client = needs("httpx2").Client(trust_env=False, timeout=120, **options)
        return self._stack.enter_context(client)

    def explore(self, *names):
        """An explorer of the spaces and models that are here: its process, and a client."""
        paths = []
        for name in names:
            try:
                paths.append(self.path(name))
            except Absent:
                continue
        server = self.start("serve", *paths)
        return server, self.client(base_url=server.stdout.readline().split()[4])

    @cached_property
    def explorer(self):
        return self.explore("small", "large", "distill", "ordered", "sentiment")[1]


def view(address, path, **parameters):
    """A request to the explorer, about the space or model at a path."""
    name = Path(path).resolve().name
    is_space = (Path(path) / "tokens.npy").exists()
    parameters = {"space" if is_space else "model": name} | parameters

    def ask(client):
        if "json" in parameters:
            reply = client.post(address, json=parameters["json"] | {"model": name})
        else:
            reply = client.get(address, params=parameters)
        reply.raise_for_status()

    return ask
