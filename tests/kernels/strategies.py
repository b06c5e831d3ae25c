"""Computing on the CPU in the way that a GPU does."""

from contextlib import contextmanager

import pytest

from explorer.kernels import strategy
from explorer.kernels.strategy import CPU, GPU

BOTH = [pytest.param(CPU, id="as a CPU"), pytest.param(GPU, id="as a GPU")]


@contextmanager
def computing_as(how):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(strategy, "_strategy", lambda device: how)
        yield
