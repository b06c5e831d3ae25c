"""The runs that a user keeps: one folder each, in their data folder."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from explorer.errors import InputError
from explorer.formats.drafts import clear_leftovers
from explorer.formats.exports import cause_of, reaching
from explorer.locations import runs_folder
from explorer.recommenders.registry import model_title
from explorer.runs.run import Record, Run
from explorer.runs.storage import MANIFEST, Manifest, read_manifest, save_run, write_manifest
from explorer.training.metrics import TOP

MOST_NAME_LENGTH = 100


@dataclass(frozen=True)
class Library:
    runs: dict[Path, Manifest]  # newest first
    problems: dict[Path, str]  # runs that are damaged, or from a newer version


def read_library() -> Library:
    """List the kept runs, without reading their weights."""
    runs, problems = {}, {}
    clear_leftovers(runs_folder())
    # A name that starts with a dot is a save in progress.
    for folder in sorted(runs_folder().glob("[!.]*/")):
        try:
            with reaching(folder):
                if (folder / MANIFEST).exists() or any(folder.glob("*.safetensors")):
                    runs[folder] = read_manifest(folder)
        except InputError as error:
            problems[folder] = str(error)
    newest_first = sorted(runs.items(), key=lambda run: run[1].record.created, reverse=True)
    return Library(dict(newest_first), problems)


def kept_folder(run: Run) -> Path | None:
    """Return the run's folder in the library, or None if it has not been saved there."""
    folder = _folder_for(run)
    return folder if (folder / MANIFEST).is_file() else None


def keep_run(run: Run, name: str = "") -> Path:
    record = run.record.model_copy(update={"name": _clean(name) or run.record.name})
    folder = save_run(replace(run, record=record), _folder_for(run))
    run.record.name = record.name
    with suppress(OSError):
        runs_folder().chmod(0o700)  # This also hides runs that were saved with wider rights.
    return folder


def rename_run(folder: Path, name: str) -> None:
    manifest = read_manifest(folder)
    manifest.record.name = _clean(name)
    write_manifest(manifest, folder)


def delete_run(folder: Path) -> None:
    """Delete a readable run's own files. Anything else that was put in its folder stays."""
    _delete(folder, read_manifest(folder).files)


def delete_unreadable(folder: Path) -> None:
    """Without a manifest to list them, a run's own files are known by their names."""
    own = (*folder.glob("nodes-*.json"), *folder.glob("tensors-*.safetensors"))
    _delete(folder, [file.name for file in own])


def _delete(folder: Path, files: Iterable[str]) -> None:
    try:
        for name in (*files, MANIFEST):
            (folder / Path(name).name).unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"The run in {folder} could not be deleted: {cause_of(error)}") from error
    clear_leftovers(folder)
    with suppress(OSError):
        folder.rmdir()


def data_label(record: Record) -> str:
    return Path(record.source[0]).name if record.source else "a built graph"


def run_name(record: Record, model: str, layers: int) -> str:
    """The name that the user gave, or else one that says what the run is."""
    return record.name or f"{model_title(model, layers)} on {data_label(record)}"


def saved_name(manifest: Manifest) -> str:
    return run_name(manifest.record, *_model_of(manifest))


def describe(manifest: Manifest) -> str:
    """A saved run's model, data, score and date, in a line."""
    record, recall = manifest.record, (manifest.record.test or {}).get(f"recall@{TOP}")
    facts = [
        model_title(*_model_of(manifest)),
        f"{data_label(record)}, {manifest.sizes.get('edges', 0):,} edges",
        "refitted" if record.refitted else "",
        "" if recall is None else f"{record.test_title.lower()} Recall@{TOP} {recall:.4f}",
        f"{record.created.astimezone():%d %b %Y, %H:%M}",
    ]
    return " · ".join(filter(None, facts))


def _model_of(manifest: Manifest) -> tuple[str, int]:
    return str(manifest.settings.get("model")), manifest.settings.get("layers", 0)


def _folder_for(run: Run) -> Path:
    # The id of an opened run comes from a file, so it may be anything.
    return runs_folder() / ("".join(filter(str.isalnum, run.record.id)) or "run")


def _clean(name: str) -> str:
    return " ".join(name.split())[:MOST_NAME_LENGTH]
