"""`make bench-gpu`: the tests marked `gpu`, then the step and accuracy tables, on the GPU."""

import subprocess
import sys

import torch

from benchmarks import accuracy, steps


def main() -> None:
    if not torch.cuda.is_available():
        sys.exit("PyTorch finds no CUDA device here.")
    print(torch.cuda.get_device_name(), "with torch", torch.__version__, flush=True)
    tests = subprocess.run([sys.executable, "-m", "pytest", "-m", "gpu", "tests/recommenders"])
    steps.main()
    accuracy.main([])
    sys.exit(tests.returncode)


if __name__ == "__main__":
    main()
