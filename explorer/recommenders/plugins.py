"""Plug-ins: Python files that register models. Only a file that the user names is ever run."""

import hashlib
import sys
import traceback
from dataclasses import dataclass, field
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import module_from_spec
from pathlib import Path
from threading import Lock

from explorer.errors import InputError, note
from explorer.recommenders.registry import MODELS
from explorer.shell import command_line

_loaded: dict[str, "Plugin"] = {}  # by module
_installing = Lock()


@dataclass(frozen=True)
class Plugin:
    """A file's text travels with it, so that a worker needs no copy of the file."""

    file: str
    source: bytes = field(repr=False)

    @property
    def module(self) -> str:
        # The file's own name might shadow a library, so the module gets a made-up one.
        return f"explorer_plugin_{hashlib.sha256(self.file.encode()).hexdigest()[:12]}"

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.source.replace(b"\r\n", b"\n")).hexdigest()[:16]

    def install(self) -> None:
        """Run the file, unless this text has run already. A failure registers nothing."""
        if _loaded.get(self.module) == self:
            return
        before, earlier = dict(MODELS), sys.modules.get(self.module)
        spec = ModuleSpec(self.module, SourceFileLoader(self.module, self.file))
        module = sys.modules[self.module] = module_from_spec(spec)
        module.__file__ = self.file
        try:
            exec(compile(self.source, self.file, "exec", dont_inherit=True), vars(module))
        except Exception as error:
            MODELS.clear()
            MODELS.update(before)
            sys.modules[self.module] = earlier or module
            raise InputError(self._fault(error)) from error
        _loaded[self.module] = self

    def _fault(self, error: Exception) -> str:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == self.file]
        where = f", at line {lines[-1]}" if lines else ""
        kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
        return f"The plug-in {self.file} failed{where}. {kind}{error}"


def load_plugin(file: str | Path) -> list[str]:
    """Run a Python file that calls `register`, as `--plugin` does, and name its models.

    Args:
        file: The plug-in. Modules in its folder can be imported from it.
    """
    path = Path(file).expanduser().resolve()
    if not path.is_file():
        raise InputError(f"There is no plug-in file {path}.")
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    plugin = Plugin(str(path), path.read_bytes())
    before = set(MODELS)
    plugin.install()
    names = [name for name in MODELS if name not in before or plugin_of(name) == plugin]
    if not names:
        raise InputError(f"{path} registers no model. Put @explorer.register above its class.")
    return names


def plugin_of(model: str) -> Plugin | None:
    """Return the file that a model came from, or None if it did not come from a file."""
    return _loaded.get(MODELS[model].__module__) if model in MODELS else None


def require_model(model: str, file: str | None, digest: str | None, run: Path) -> None:
    """Refuse a saved run whose model is not loaded. The file that the run names is never read."""
    if model not in MODELS:
        how = (
            f"It came from the plug-in {file}. If you trust that file, add "
            f"--plugin {command_line([file])}"
            if file
            else "Register its class first, or add --plugin with a file that does."
        )
        raise InputError(f'The run in {run} is of the model "{model}", which is not loaded. {how}')
    if digest and (plugin := plugin_of(model)) and plugin.digest != digest:
        note(
            f"{plugin.file} has changed since the run in {run} was trained. If the model's "
            "arithmetic changed, its results are no longer those that were scored."
        )


def loaded_plugins() -> list[Plugin]:
    return list(_loaded.values())


def install_plugins(plugins: list[Plugin]) -> None:
    """Give a worker these plug-ins, in place of any that an earlier job left there."""
    with _installing:
        if loaded_plugins() == plugins:
            return
        for name in list(filter(plugin_of, MODELS)):
            del MODELS[name]
        _loaded.clear()
        for plugin in plugins:
            plugin.install()
