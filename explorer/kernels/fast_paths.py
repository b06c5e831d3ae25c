"""The GPU's two fast paths, which are used only for as long as they work.

Each is compared with PyTorch's ordinary way before its results count. If it differs or fails, then
or later, the whole process goes on without it.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from torch import Tensor

from explorer.errors import note


@dataclass
class FastPath:
    title: str
    consequence: str
    fault: str | None = None  # why it was given up

    @contextmanager
    def attempt(self, *not_its_fault: type[Exception]) -> Iterator[None]:
        """Give the path up if the block raises, and go on after the block."""
        try:
            yield
        except not_its_fault:
            raise
        except Exception as error:  # a missing compiler, driver or package each has its own kind
            if self.fault is None:
                self.fault = first_line(error)
                note(f"{self.title} does not work here ({self.fault}). {self.consequence}")


TRITON = FastPath(
    "The Triton kernel",
    "cuSPARSE is used instead. It is slower, and a seed's results vary in their last digits.",
)
CAPTURE = FastPath("Replaying a step as a CUDA graph", "Training is the same, but slower.")


def require_same(found: Tensor, expected: Tensor, tolerance: float) -> None:
    """Raise if a row is off by more than this share of its length, or of the mean row's length."""
    lengths = expected.norm(dim=-1)
    is_close = (found - expected).norm(dim=-1) <= tolerance * lengths.maximum(lengths.mean())
    if lengths.isfinite().all() and not is_close.all():  # a diverged training is no path's fault
        raise ArithmeticError("its results differ from PyTorch's own")


def first_line(error: Exception) -> str:
    """CUDA's messages go on with several lines of advice for programmers."""
    return str(error).strip().partition("\n")[0] or type(error).__name__
