"""Reaching a cluster, or starting one on this machine, and checking that it runs this code."""

import logging
import os
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import dask
import torch
from dask.system import CPU_COUNT
from distributed import Client, Nanny, Scheduler, Security, SpecCluster
from distributed.versions import VersionMismatchWarning

from explorer.cluster.dask_executor import DaskExecutor
from explorer.cluster.worker import versions
from explorer.errors import InputError
from explorer.kernels.devices import choose_device

LOOPBACK = "127.0.0.1"
CONNECT_SECONDS = 4
FIRST_WORKER_SECONDS = 8
MOST_LOCAL_WORKERS = 8
# Ctrl-C reaches every process of a terminal. It is for the parent, which then closes the workers.
_IGNORE_INTERRUPTS = "import signal\nsignal.signal(signal.SIGINT, signal.SIG_IGN)\n"


@contextmanager
def connect(scheduler: str, device: str = "auto") -> Iterator[DaskExecutor]:
    with ExitStack() as stack:
        # A lost scheduler is reported in a sentence; Dask would add a traceback.
        logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
        security = None  # Dask's own configuration then decides.
        if scheduler == "local":
            security = Security.temporary()  # Other accounts lack its key, so cannot run code.
            scheduler = stack.enter_context(local_cluster(device, security)).scheduler_address
        client = stack.enter_context(_client(scheduler, security))
        try:
            client.wait_for_workers(1, timeout=FIRST_WORKER_SECONDS)
        except TimeoutError as error:
            raise InputError(
                f"The scheduler at {scheduler} has no workers. Start one with: "
                f"dask worker {scheduler} --nthreads 1 --memory-limit 0"
            ) from error
        _check_versions(client)
        yield DaskExecutor(client)


@contextmanager
def local_cluster(
    device: str, security: Security | None, workers: int | None = None
) -> Iterator[SpecCluster]:
    """A scheduler and worker processes on loopback: one for each GPU in use, or for each core."""
    gpus = torch.cuda.device_count() if choose_device(device).type == "cuda" else 0
    workers = workers or gpus or min(CPU_COUNT, MOST_LOCAL_WORKERS)
    # Each part opens an HTTP port even without a dashboard, by default on every interface.
    private = {"host": LOOPBACK, "dashboard": False, "dashboard_address": f"{LOOPBACK}:0"}
    private |= {"security": security}
    # TLS does not cover those ports, and the scheduler's would show its logs and act as a proxy.
    no_pages = dask.config.set({"distributed.scheduler.http.routes": []})
    with no_pages, tempfile.TemporaryDirectory() as scratch:
        options = private | {"nthreads": 1, "memory_limit": 0, "local_directory": scratch}
        options |= {"silence_logs": logging.CRITICAL, "preload": [_IGNORE_INTERRUPTS]}
        nannies = {
            number: {
                "cls": Nanny,
                "options": options | {"env": _environment(number, workers, gpus)},
            }
            for number in range(workers)
        }
        with SpecCluster(
            scheduler={"cls": Scheduler, "options": private | {"port": 0}},
            workers=nannies,
            security=security,
            silence_logs=logging.CRITICAL,
        ) as cluster:
            yield cluster


def _environment(number: int, workers: int, gpus: int) -> dict[str, str]:
    """One worker's share of the cores, and its own GPU."""
    threads = str(max(1, CPU_COUNT // workers))
    environment = {"OMP_NUM_THREADS": threads, "MKL_NUM_THREADS": threads}
    if gpus:
        allowed = os.environ.get("CUDA_VISIBLE_DEVICES") or ",".join(map(str, range(gpus)))
        environment["CUDA_VISIBLE_DEVICES"] = allowed.split(",")[number % gpus]
    return environment


class _TidyClient(Client):
    def start(self, **options: Any) -> None:
        try:
            super().start(**options)
        except BaseException:
            # Left to the garbage collector, it could deadlock the next attempt to connect.
            self.close()
            self._loop_runner.stop()
            raise


def _client(address: str, security: Security | None) -> Client:
    try:
        with warnings.catch_warnings(action="ignore", category=VersionMismatchWarning):
            return _TidyClient(
                address, timeout=CONNECT_SECONDS, set_as_default=False, security=security
            )
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address}. Check that it is running, and give its "
            'address as tcp://HOST:8786, or "local".'
        ) from error


def _check_versions(client: Client) -> None:
    here = versions()
    try:
        found = {"The scheduler": client.run_on_scheduler(versions)}
    except Exception as error:
        found = {"The scheduler": error}
    workers = client.run(versions, on_error="return")
    found |= {f"The worker at {address}": answer for address, answer in workers.items()}
    for who, theirs in found.items():
        if not isinstance(theirs, dict):
            raise InputError(
                f"{who} cannot run LightGCN Explorer ({theirs}). Install the same version there."
            )
        for name, version in here.items():
            if theirs.get(name) != version:
                raise InputError(
                    f"{who} has {name} {theirs.get(name)}, and this machine has {version}. "
                    "Install the same versions on every machine."
                )
