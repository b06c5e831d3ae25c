"""On a real scheduler with two worker processes."""

import json
import os
import signal
import socket
import threading
from dataclasses import replace
from pathlib import Path
from threading import Event, Thread

import pandas as pd
import psutil
import pytest
import torch

from explorer import cluster
from explorer.comparison.request import Sweep
from explorer.comparison.sweep import compare
from explorer.comparison.verdict import verdict_of
from explorer.errors import InputError
from explorer.graph.generator import generate
from explorer.progress import SILENT
from explorer.recommenders.plugins import load_plugin
from explorer.runs.make import train
from explorer.runs.serving import everyones_lists, recommend
from explorer.runs.storage import save_run
from explorer.runs.workers import Workers

pytestmark = pytest.mark.slow
SWEEP = Sweep(layers=(1, 2), seeds=2, trials=2, steps=6, device="cpu")


@pytest.fixture(scope="module")
def connection(missing):
    try:
        from explorer.cluster import connection
    except ImportError:
        missing("The cluster extra is not installed")
    return connection


@pytest.fixture(scope="module")
def address(connection):
    with connection.local_cluster("cpu", None, 2) as started:
        yield started.scheduler_address


@pytest.fixture
def executor(address):
    with cluster.executor_for(address) as connected:
        connected.client.wait_for_workers(2)
        yield connected


@pytest.fixture(scope="module")
def graph():
    """One user has no edge, and so is served by popularity."""
    whole = generate(120, 80, 0.1).graph
    return whole.keep_edges(whole.users != 5)


def test_everything_listens_on_loopback(executor):
    own = [psutil.Process(pid) for pid in (os.getpid(), *executor.client.run(os.getpid).values())]
    sockets = [each for process in own for each in process.net_connections()]
    assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}


def test_a_local_cluster_for_the_cpu_uses_the_cores_and_admits_only_its_owner(
    connection, monkeypatch
):
    from distributed import Security

    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(connection, "CPU_COUNT", 2)
    with cluster.executor_for("local", "cpu") as executor:
        addresses = [executor.client.scheduler.address, *executor.client.nthreads()]
        assert [each[:16] for each in addresses] == ["tls://127.0.0.1:"] * 3
        without_tls = addresses[0].replace("tls", "tcp")
        monkeypatch.setattr(connection, "CONNECT_SECONDS", 0.3)
        for address, key in ((without_tls, None), (addresses[0], Security.temporary())):
            with pytest.raises(InputError, match="No Dask scheduler answers"):
                connection._client(address, key)


@pytest.mark.parametrize("model", ["lightgcn", "blend", "ease"])
def test_lists_match_one_process(executor, graph, model):
    run = train(graph, model, refit=False, device="cpu")
    _, pieces = everyones_lists(run, 5, SILENT, Workers(executor, "cpu"))
    lists = pd.concat(pieces, ignore_index=True)
    pd.testing.assert_frame_equal(lists, recommend(run, top=5), atol=1e-5)


def test_the_command_writes_partitioned_parquet(command, address, graph):
    run = train(graph, steps=2, device="cpu")
    words = ("recommend", save_run(run, "run"), "--scheduler", address, "--device", "cpu")
    assert command(*words, "--partitions", 3, "--out", "lists.parquet")[0] == 0
    assert len(list(Path("lists.parquet").glob("part-*.parquet"))) == 3
    pd.testing.assert_frame_equal(pd.read_parquet("lists.parquet"), recommend(run), atol=1e-5)
    listed = json.loads(command(*words, "--json")[1])["recommendations"]
    assert [row["item"] for row in listed] == recommend(run)["item"].tolist()


def test_a_worker_gets_the_shared_data_once_and_drops_it_afterwards(executor):
    class Counted:
        def __reduce__(self):
            return os.urandom, (8,)  # a new value wherever it is unpickled

    tasks = iter(["{}".format] * 12)  # each returns the shared value, as text
    copies = set(executor.run(Counted(), lambda: next(tasks, None), Event()))
    assert len(copies) <= 2
    plugins = executor.client.run(lambda dask_worker: list(dask_worker.plugins))
    assert not any(name.startswith("explorer") for names in plugins.values() for name in names)


def test_another_version_on_a_worker_is_named(executor, address):
    from explorer.cluster.worker import versions

    worker = min(executor.client.nthreads())
    executor.client.run(lambda: versions().update(torch="0.1"), workers=[worker])
    try:
        with (
            pytest.raises(InputError, match=f"{worker} has torch 0.1"),
            cluster.executor_for(address),
        ):
            pass
    finally:
        executor.client.run(lambda right: versions().update(right), versions())


def test_a_sweep_matches_one_process_though_a_worker_is_killed(executor, graph):
    doomed = list(executor.client.run(os.getpid).values())[:1]

    def kill_one(so_far):
        if so_far.done >= 4 and doomed:
            os.kill(doomed.pop(), signal.SIGKILL)

    spread, alone = compare(graph, SWEEP, executor=executor, report=kill_one), compare(graph, SWEEP)
    assert not doomed
    assert spread.complete
    assert verdict_of(spread).sentence == verdict_of(alone).sentence
    for candidate, result in alone.results.items():
        assert spread.results[candidate].recalls.tolist() == result.recalls.tolist()
        lists = recommend(spread.results[candidate].run)
        pd.testing.assert_frame_equal(lists, recommend(result.run), atol=1e-4)


def test_cancelling_stops_the_workers_too(executor, graph):
    stop = Event()
    endless = replace(SWEEP, steps=10**7)

    def stop_once_a_worker_is_busy():
        while not any(executor.client.processing().values()) and not stop.wait(0.05):
            pass
        stop.set()

    Thread(target=stop_once_a_worker_is_busy, daemon=True).start()
    assert not compare(graph, endless, executor=executor, stop=stop).complete
    # This would wait for ever behind the endless fits.
    assert compare(graph, replace(SWEEP, trials=1, seeds=1), executor=executor).complete


def test_an_unreachable_scheduler_is_named(command, connection, monkeypatch):
    monkeypatch.setattr(connection, "CONNECT_SECONDS", 0.3)
    with socket.create_server(("127.0.0.1", 0)) as closed:
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
    threads = set(threading.enumerate())
    status, _, errors = command("compare", "noise", "--scheduler", address)
    assert "IO loop" not in {thread.name for thread in set(threading.enumerate()) - threads}
    assert (status, f"No Dask scheduler answers at {address}" in errors) == (2, True)


def test_a_missing_extra_says_what_to_install(command, monkeypatch):
    monkeypatch.setattr(cluster, "find_spec", lambda name: None)
    status, _, errors = command("compare", "noise", "--scheduler", "local")
    assert (status, ".[cluster]" in errors) == (2, True)


def test_a_plugin_reaches_workers_that_lack_its_file(executor, graph, squashed):
    squashed.write_text(
        squashed.read_text()
        + "\n    class Own(explorer.LightGCN.settings_class):\n        strength: float = 1\n"
        + "\n    settings_class = Own\n"
    )
    load_plugin(squashed)
    squashed.unlink()
    sweep = replace(SWEEP, layers=(1,), models=("squashed",), seeds=1, trials=1)
    spread, alone = (
        {each.model: result for each, result in found.results.items()}["squashed"]
        for found in (compare(graph, sweep, executor=executor), compare(graph, sweep))
    )
    assert spread.recalls.tolist() == alone.recalls.tolist()
    assert spread.run.record.plugin == str(squashed)


def test_paused_workers_are_reported_and_not_waited_for(executor, monkeypatch):
    def set_status(name, dask_worker):
        dask_worker.status = type(dask_worker.status)[name]

    monkeypatch.setattr("explorer.cluster.dask_executor.SECONDS_WITHOUT_WORKERS", 0.5)
    executor.client.run(set_status, "paused")
    try:
        while executor.slots:  # the scheduler hears of it a moment later
            Event().wait(0.02)
        with pytest.raises(InputError, match=r"paused.*--memory-limit"):
            list(executor.run(None, lambda: max, Event()))
    finally:
        executor.client.run(set_status, "running")
