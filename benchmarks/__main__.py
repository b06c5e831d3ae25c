"""`make bench`: the named benchmarks, or those against the peers, each in a process of its own."""

import subprocess
import sys

for name in sys.argv[1:] or ["steps", "ranking", "accuracy"]:
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
