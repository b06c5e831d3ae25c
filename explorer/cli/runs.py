"""The `runs` command."""

import json
import sys

from explorer.cli.options import AsJson


def runs(as_json: AsJson = False) -> None:
    """List the saved runs and their folders, newest first."""
    from explorer.locations import runs_folder
    from explorer.runs.library import describe, read_library, saved_name

    kept = read_library()
    for problem in kept.problems.values():
        print(f"Note: {problem}", file=sys.stderr)
    listed = [
        {"run": str(folder), "name": saved_name(manifest), "about": describe(manifest)}
        for folder, manifest in kept.runs.items()
    ]
    if as_json:
        print(json.dumps({"runs": listed}))
    else:
        entries = ["{name}\n  {about}\n  {run}".format(**entry) for entry in listed]
        print("\n".join(entries) or f"No run is kept in {runs_folder()} yet.")
