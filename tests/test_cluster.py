"""Builds on a real Dask scheduler, with worker processes on loopback."""

import os
import signal
import socket

import pytest
from conftest import differences, planted_documents

from phrasespace import cluster
from phrasespace.corpus import candidates, shards
from phrasespace.errors import PhrasespaceError, PhrasespaceWarning
from phrasespace.vectors import links
from phrasespace.work import Crew

distributed = pytest.importorskip("distributed")
LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "memory_limit": "2GB"}
    with (
        distributed.LocalCluster(**LOOPBACK, **options) as started,
        distributed.Client(started, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(autouse=True)
def many_tasks(monkeypatch):
    monkeypatch.setattr(shards, "SHARD_CHARACTERS", 50_000)
    monkeypatch.setattr(candidates, "_OCCURRENCES_AT_ONCE", 5_000)
    monkeypatch.setattr(links, "_COMMON_WORD", 300)


def kill_a_busy_worker(client):
    """SIGKILL, as the system does to a process that takes too much memory."""
    pids = client.run(os.getpid, on_error="ignore")
    busy = client.processing()
    os.kill(pids[max(pids, key=lambda worker: len(busy.get(worker, ())))], signal.SIGKILL)


def test_the_space_is_the_one_machine_build_though_workers_are_killed(client, build, monkeypatch):
    options = {"vector_size": 5, "min_count": 5}
    alone, killed, real = build(planted_documents(), **options), [], Crew.counting

    def texts():
        for number, text in enumerate(planted_documents()):
            if number == 1500:
                killed.append(kill_a_busy_worker(client))
            yield text

    def counting(self, description, results, total):
        for number, result in enumerate(real(self, description, results, total)):
            if description == "Phrases and idioms" and number == 0:
                client.wait_for_workers(2, timeout=60)
                killed.append(kill_a_busy_worker(client))
            yield result

    monkeypatch.setattr(Crew, "counting", counting)
    monkeypatch.setattr(shards, "running_text", None)  # Only the workers can tokenise now.
    shared = build(texts(), scheduler=client.scheduler.address, **options)
    assert len(killed) == 2
    assert differences(alone.path, shared.path) == []


def test_workers_parse(client, build, parser, monkeypatch):
    monkeypatch.setattr(shards, "SHARD_CHARACTERS", 30 * 2_000)
    texts = [*planted_documents()[:25], *["She spilled all the beans."] * 3]
    alone = build(texts, parse=parser, vector_size=5, workers=1)
    monkeypatch.setattr(shards, "parse", None)
    shared = build(texts, parse=parser, vector_size=5, scheduler=client.scheduler.address)
    assert shared.count("spill the beans") == 3
    assert differences(alone.path, shared.path) == []


def test_the_command_and_an_error_on_a_worker(client, command, write, tmp_path):
    text, address = write("a.txt", "\n".join(planted_documents()[:200])), client.scheduler.address
    arguments = ["build", text, "-o", tmp_path / "space", "--scheduler", address]
    assert "spaCy" in command(*arguments, "--parse", "no-such-model", code=1).stderr
    assert "Built" in command(*arguments).stderr


def test_workers_that_would_be_stopped_for_mapped_files_are_spared(client):
    crew = cluster.ClusterCrew(client=client)
    assert crew.mapping(10**6) is crew
    with pytest.warns(PhrasespaceWarning, match="--memory-limit 0"):
        assert crew.mapping(5 * 10**9) == Crew()


def test_workers_with_other_code_or_other_storage_are_refused(client, build, tmp_path, monkeypatch):
    address = client.scheduler.address
    monkeypatch.chdir(tmp_path)  # The workers started elsewhere, so a relative path is not shared.
    with (
        pytest.raises(PhrasespaceError, match="cannot see"),
        cluster.joined(Crew(), address, tmp_path.relative_to(tmp_path), print),
    ):
        pass
    monkeypatch.setattr(cluster, "code_version", lambda: "another")
    with pytest.raises(PhrasespaceError, match="must have the same"):
        build(["red tape"], scheduler=address)


def test_a_missing_scheduler_or_worker_is_named(build, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "_SECONDS_TO_CONNECT", 0.5)
    monkeypatch.setattr(cluster, "_SECONDS_FOR_A_WORKER", 0.5)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(PhrasespaceError, match="No Dask scheduler answers"):
            build(["red tape"], scheduler=f"127.0.0.1:{closed.getsockname()[1]}")
    empty = distributed.LocalCluster(**LOOPBACK, n_workers=0)
    with empty, pytest.raises(PhrasespaceError, match="has no workers"):
        build(["red tape"], scheduler=empty.scheduler_address)
    assert not list(tmp_path.iterdir())


def test_a_lost_scheduler_is_one_error(build):
    lone = distributed.LocalCluster(
        **LOOPBACK, n_workers=1, threads_per_worker=1, processes=False, protocol="tcp"
    )

    def texts():
        yield from planted_documents()[:50]
        lone.close()

    with lone, pytest.raises(PhrasespaceError, match="was lost"):
        build(texts(), scheduler=lone.scheduler_address)
