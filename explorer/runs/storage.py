"""A run on disk: a folder of JSON and safetensors, with nothing that executes.

    run.json                   the format's version, settings, record, and each file's sha256
    nodes-ID.json              user ids, item ids and the item table
    tensors-ID.safetensors     the edges, their events and split, the weights, the test's lists

A save is staged in a hidden folder, and takes effect with one rename.
"""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from threading import Lock
from typing import Any, Literal
from uuid import uuid4

import torch
from pydantic import BaseModel, ConfigDict, model_validator
from safetensors.torch import load, save
from torch import Tensor

from explorer.errors import InputError
from explorer.formats.drafts import claiming, draft_in, is_draft
from explorer.formats.exports import cause_of, reaching, write_file
from explorer.graph.graph import Graph
from explorer.graph.plain import graph_from_plain, graph_to_plain
from explorer.graph.split import Split
from explorer.kernels.devices import on_device
from explorer.recommenders.plugins import require_model
from explorer.recommenders.registry import model_class
from explorer.runs.run import Record, Run
from explorer.training.recipes import checked

FORMAT = 3
MANIFEST = "run.json"
_OWN_FILE = re.compile(r"nodes-[0-9a-f]{8}\.json|tensors-[0-9a-f]{8}\.safetensors")
_MODEL = "model."
_saving = Lock()

Packed = tuple[dict[str, Any], dict[str, Tensor]]  # what JSON can hold, and what safetensors can


class Cut(BaseModel):
    """The stored facts of a split. Which part each edge is in is stored as a tensor."""

    model_config = ConfigDict(defer_build=True)

    kind: Literal["time", "random", "date"]
    seed: int
    asked: str
    cuts: tuple[int, ...] = ()
    notes: tuple[str, ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _from_format_1(cls, stored: Any) -> Any:
        if not isinstance(stored, list):
            return stored
        kind, seed = stored
        return {"kind": kind, "seed": seed, "asked": kind}


class Manifest(BaseModel):
    model_config = ConfigDict(defer_build=True)

    format: int
    settings: dict[str, Any]
    record: Record
    sizes: dict[str, int]
    split: Cut | None
    files: dict[str, str]

    def file(self, folder: Path, kind: str) -> Path:
        return next(folder / Path(name).name for name in self.files if name.startswith(kind))


def save_run(run: Run, folder: str | Path) -> Path:
    """Write a run to a new or empty folder, or over an earlier run. A failure changes nothing.

    Args:
        run: It is saved with all of its data, so that it can be served without the data's file.
        folder: Where to put it.
    """
    folder = Path(folder).resolve()
    check_destination(folder)
    # A folder that exists may be a mounted volume, or the only place that can be written to.
    place = folder if folder.exists() else folder.parent
    with _saving, claiming(folder), draft_in(place) as stage:
        try:
            stage.mkdir(0o700, parents=True)  # a run holds every id and edge
            names = _write(run, stage, uuid4().hex[:8])
            if folder.exists():
                for name in (*names, MANIFEST):
                    (stage / name).replace(folder / name)
            else:
                stage.rename(folder)
        except OSError as error:
            raise InputError(
                f"The run could not be saved to {folder}: {cause_of(error)}"
            ) from error
        for path in folder.iterdir():  # the earlier run's files, and those of a killed save
            if _OWN_FILE.fullmatch(path.name) and path.name not in names:
                with suppress(OSError):  # Windows cannot delete an open file. The next save will.
                    path.unlink()
    return folder


def check_destination(folder: Path) -> Manifest | None:
    """Refuse a place that holds anything but a readable run. Returns that run's manifest."""
    with reaching(folder):
        if (folder / MANIFEST).is_file():
            return read_manifest(folder)
        is_free = not folder.exists() or (folder.is_dir() and all(map(is_draft, folder.iterdir())))
    if not is_free:
        raise InputError(f"{folder} exists and is not a run. Choose a new or an empty folder.")
    return None


def read_manifest(folder: Path) -> Manifest:
    """A run's facts, without reading its weights."""
    with reaching(folder):
        if not (folder / MANIFEST).is_file():
            raise InputError(f"{folder} is not a saved run: it has no {MANIFEST}.")
    with _reporting_damage(folder):
        content = json.loads((folder / MANIFEST).read_bytes())
        if content["format"] > FORMAT:
            raise InputError(
                f"The run in {folder} has format {content['format']}, from a newer version. "
                "Upgrade LightGCN Explorer to open it."
            )
        return Manifest(**content)


def write_manifest(manifest: Manifest, folder: Path) -> None:
    # Earlier formats' files are valid in today's format, so only the manifest needs rewriting.
    manifest = manifest.model_copy(update={"format": FORMAT})
    write_file(manifest.model_dump_json(indent=1).encode(), folder / MANIFEST, private=True)


def open_run(folder: str | Path, device: str | torch.device = "auto") -> Run:
    """Read a saved run. Nothing in it is executed.

    Args:
        folder: What `save_run` or the `train` command wrote.
        device: "auto", "cpu" or "cuda".
    """
    folder = Path(folder)
    manifest = read_manifest(folder)
    with _reporting_damage(folder):
        for name, digest in manifest.files.items():
            if _sha256(folder / Path(name).name) != digest:
                raise ValueError(f"{name} has changed since it was saved")
        # The file is not memory-mapped: overwriting a mapped file would kill the process.
        tensors = load(manifest.file(folder, "tensors").read_bytes())
        data = unpack_graph(json.loads(manifest.file(folder, "nodes").read_bytes()), tensors)
        return unpack_run(dict(manifest), tensors, data, device, folder)


def pack_graph(graph: Graph) -> Packed:
    facts, arrays = graph_to_plain(graph)
    return facts, {name: torch.tensor(array) for name, array in arrays.items()}


def unpack_graph(facts: Mapping[str, Any], tensors: Mapping[str, Tensor]) -> Graph:
    """Raises ValueError if the tensors do not make a graph."""
    arrays = {k: v.numpy() for k, v in tensors.items() if not k.startswith(_MODEL)}
    return graph_from_plain(facts, arrays)


def pack_run(run: Run) -> Packed:
    """Pack a run's settings, record, split and weights. Its graph is packed separately."""
    tensors = {_MODEL + k: v.cpu().contiguous() for k, v in run.model.state_dict().items()}
    facts = {"settings": run.settings.model_dump(), "record": run.record.model_dump(mode="json")}
    if run.test_lists is not None:
        tensors["test_lists"] = torch.tensor(run.test_lists, dtype=torch.int32)
    if run.split is None:
        return facts | {"split": None}, tensors
    split = Cut(**{name: getattr(run.split, name) for name in Cut.model_fields})
    return facts | {"split": split.model_dump()}, tensors | {"parts": torch.tensor(run.split.parts)}


def unpack_run(
    facts: Mapping[str, Any],
    tensors: Mapping[str, Tensor],
    data: Graph,
    device: str | torch.device = "auto",
    where: Path = Path("run"),
    split: Split | None = None,
) -> Run:
    """Rebuild a run. `where` names it in messages, and a given `split` saves rebuilding that."""
    record = Record.model_validate(facts["record"])
    if not facts["split"]:
        split = None
    elif split is None:
        parts = tensors["parts"].numpy()
        if parts.shape != (data.n_edges,):
            raise ValueError("the split is of other edges")
        split = Split(data, parts, **dict(Cut.model_validate(facts["split"])))
    fitted_on = data
    if split and not record.refitted:
        fitted_on = split.before_test if record.saw_validation else split.train
    require_model(facts["settings"]["model"], record.plugin, record.plugin_digest, where)
    settings = checked(facts["settings"])
    model = on_device(device, partial(model_class(settings.model), fitted_on, settings)).eval()
    model.load_state_dict(
        {k.removeprefix(_MODEL): v for k, v in tensors.items() if k.startswith(_MODEL)}
    )
    lists = tensors["test_lists"].numpy() if "test_lists" in tensors else None
    if lists is not None and (lists.ndim != 2 or ((lists < -1) | (lists >= data.n_items)).any()):
        raise ValueError("the test's lists are of other items")
    return Run(model, data, split, record, lists)


def _write(run: Run, folder: Path, tag: str) -> list[str]:
    data = run.data
    (plain, edges), (facts, tensors) = pack_graph(data), pack_run(run)
    nodes, weights = folder / f"nodes-{tag}.json", folder / f"tensors-{tag}.safetensors"
    write_file(json.dumps(plain).encode(), nodes, private=True)
    write_file(save(edges | tensors), weights, private=True)
    manifest = Manifest(
        format=FORMAT,
        sizes={"users": data.n_users, "items": data.n_items, "edges": data.n_edges},
        files={path.name: _sha256(path) for path in (nodes, weights)},
        **facts,
    )
    write_manifest(manifest, folder)
    return list(manifest.files)


@contextmanager
def _reporting_damage(folder: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (OSError, ValueError, LookupError, TypeError, RuntimeError, StopIteration) as error:
        cause = str(error).partition("\n")[0]
        if type(error) is not ValueError and not isinstance(error, OSError):  # a parser's own words
            cause = "its files are incomplete, or not as they were saved."
        raise InputError(
            f"The run in {folder} is damaged, and was left as it is: {cause}"
        ) from error


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
