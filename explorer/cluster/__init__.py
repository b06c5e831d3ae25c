"""The only package that uses Dask. It can be imported even where Dask is not installed."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from explorer.errors import InputError
from explorer.training.executor import Executor


def require_dask() -> None:
    if not (find_spec("distributed") and find_spec("cryptography")):
        raise InputError(
            "--scheduler needs Dask and cryptography, which are an optional extra. "
            'In a clone of the project, install it with: pip install ".[cluster]"'
        )


@contextmanager
def executor_for(scheduler: str | None, device: str = "auto") -> Iterator[Executor]:
    """Run tasks here, on the cluster at an address, or on a temporary "local" cluster."""
    if scheduler is None:
        yield Executor()
        return
    require_dask()
    from explorer.cluster.connection import connect

    with connect(scheduler, device) as executor:
        yield executor
