"""The product as a user installs it: in a clean environment, outside the checkout, read-only.

The tests share one environment, and run in order. `make test-install` runs them.
"""

import os
import re
import shutil
import subprocess
import sys
import tarfile
import venv
from pathlib import Path
from urllib.request import urlopen

import pytest
from running import serving

pytestmark = pytest.mark.install
ROOT = Path(__file__).parents[1]
CLEAN = {
    name: value
    for name, value in os.environ.items()
    if not name.startswith(("PYTHON", "PHRASESPACE_", "NUMBA_", "XDG_CACHE"))
}
# Root ignores permissions, unless it gives up that right.
IS_ROOT = hasattr(os, "geteuid") and os.geteuid() == 0
ORDINARY = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-all"] * IS_ROOT


class Install:
    def __init__(self, folder):
        self.env, self.work = folder / "env", folder / "work"
        self.python, self.command = self.env / "bin/python", self.env / "bin/phrasespace"
        venv.create(self.env, with_pip=True)
        self.work.mkdir()
        # Compiling every module of every package would double the time.
        self.options = {"cwd": self.work, "env": CLEAN | {"PIP_NO_COMPILE": "0"}}

    def run(self, *arguments, code=0):
        result = subprocess.run(arguments, capture_output=True, encoding="utf-8", **self.options)
        assert result.returncode == code, result.stderr
        assert "Traceback" not in result.stderr
        return result

    def advice(self, extra, *arguments):
        """The install command that a command prints for want of an extra."""
        (message,) = self.run(self.command, *arguments, code=1).stderr.splitlines()
        assert f"the [{extra}] extra" in message
        return message.split("run: ")[1]

    def package_files(self):
        (package,) = self.env.glob("lib/*/site-packages/phrasespace")
        files = (path for path in package.rglob("*") if path.is_file() and path.suffix != ".pyc")
        return {f"src/phrasespace/{path.relative_to(package)}" for path in files}


def git(*arguments):
    return set(subprocess.check_output(["git", *arguments, "src"], cwd=ROOT, text=True).split())


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    """An sdist, and the wheel that is built from it."""
    folder = tmp_path_factory.mktemp("dist")
    subprocess.run([sys.executable, "-m", "build", "-o", folder, ROOT], check=True, env=CLEAN)
    return folder


@pytest.fixture(scope="module")
def install(dist, tmp_path_factory):
    """A base install from the wheel, which is then deleted."""
    folder = tmp_path_factory.mktemp("install")
    install, (wheel,) = Install(folder), dist.glob("*.whl")
    install.run(install.python, "-m", "pip", "install", wheel)
    wheel.unlink()
    yield install
    subprocess.run(["chmod", "-R", "u+w", folder], check=True)
    shutil.rmtree(folder)


def test_the_sdist_has_the_sources_and_nothing_stray(dist):
    with tarfile.open(*dist.glob("*.tar.gz")) as sdist:
        top = {name.split("/")[1] for name in sdist.getnames()} - {".gitignore", "PKG-INFO"}
    assert top == {"src", "tests", "docs", "benchmarks", "Makefile", "pyproject.toml"} | {
        "README.md",
        "CHANGELOG.md",
        "LICENSE",
    }


def test_the_wheel_has_every_file_and_brings_no_extra(install):
    assert install.package_files() == git("ls-files", "--cached", "--others", "--exclude-standard")
    listed = install.run(install.python, "-m", "pip", "freeze").stdout
    assert re.search(r"^numba==", listed, re.MULTILINE)
    assert not re.search(r"^(torch|gensim|spacy|fastapi|nltk|dask|nvidia)", listed, re.MULTILINE)


def test_each_missing_extra_prints_its_command(install, space, write):
    text, pairs = write("text.txt", "An owl."), write("pairs.tsv", "owl\thawk\t1\n")
    before = set(install.work.iterdir())
    for extra, package, arguments in [
        ("gensim", "gensim", ["train", "skipgram", space.path, "-o", "model"]),
        ("train", "torch", ["distill", "teacher", text, "-o", "model"]),
        ("parse", "spacy", ["build", text, "-o", "space", "--parse", "en_core_web_sm"]),
        ("cluster", "distributed", ["build", text, "-o", "space", "--scheduler", "127.0.0.1:0"]),
        ("web", "altair", ["evaluate", space.path, "--on", pairs, "--plot", "plot.png"]),
        ("wordnet", "nltk", ["pairs", space.path, "--wordnet", write("index.noun", "").parent]),
    ]:
        advice = install.advice(extra, *arguments)
        assert advice.startswith(f"{install.env}/bin/python")
        assert f'"{package}>=' in advice
        assert '"phrasespace' not in advice
    assert set(install.work.iterdir()) == before


def test_python_needs_an_extra_only_for_the_call_that_uses_it(install, space):
    script = f"""
from phrasespace import *
space = load({str(space.path)!r})
assert space.explain("red tape")._repr_html_() is None
for call in [lambda: serve(space), lambda: space.encode("owl", convert_to_tensor=True)]:
    try:
        call()
    except PhrasespaceError as error:
        print(error)
"""
    printed = install.run(install.python, "-c", script).stdout
    assert re.findall(r"\[(\w+)\] extra.* pip install", printed) == ["web", "train"]


def test_the_printed_commands_install_the_demo_and_the_page(install):
    for extra, arguments in [("demo", ["demo"]), ("web", ["serve", "space"])]:
        install.run("sh", "-c", install.advice(extra, *arguments))
    install.run(install.python, "-m", "pip", "check")


def test_the_demo_and_the_page_run_read_only_without_a_home(install, tmp_path, monkeypatch):
    def run(*arguments, code=0):
        return install.run(*ORDINARY, install.command, *arguments, code=code)

    homeless = CLEAN | {"HOME": str(install.work), "TMPDIR": str(tmp_path)}
    monkeypatch.setitem(install.options, "env", homeless)
    subprocess.run(["chmod", "-R", "a-w", install.env, install.work], check=True)
    assert "red tape: idiomatic" in run("demo", "-o", tmp_path / "demo").stdout
    assert not list(install.env.rglob("*.nbi")), "Numba could write to the install"

    subprocess.run(["chmod", "-R", "a-w", tmp_path], check=True)
    refusal = run("export", tmp_path / "demo", "-o", "vectors.txt", code=1).stderr
    assert re.fullmatch(r"Error: [^[]*vectors.txt.*Permission denied.\n", refusal)
    command = [*ORDINARY, install.command, "serve", tmp_path / "demo", tmp_path / "demo-ordered"]
    with serving(command, **install.options) as server:
        for path, expected in [
            ("phrase?q=red+tape", "paperwork"),
            ("compare?a=law+school&b=college", "demo-ordered"),
            ("static/explorer.css", "{"),
            ("charts.js", "vega"),
        ]:
            with urlopen(f"{server.url}/{path}") as reply:
                assert expected in reply.read().decode()
    subprocess.run(["chmod", "-R", "u+w", install.env, tmp_path], check=True)


def test_a_git_url_installs_every_committed_file(install):
    pip = [install.python, "-m", "pip", "install", "--no-deps", "--force-reinstall"]
    install.run(*pip, f"git+{ROOT.as_uri()}")
    assert install.package_files() == git("ls-tree", "-r", "--name-only", "HEAD")
    assert '"torch>=' in install.advice("train", "info", "st:teacher")
