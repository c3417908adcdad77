"""Importing modules of BFCL's package in private: nothing enters sys.modules, and `eval` is withheld."""

import builtins
import importlib.util
import threading
from collections.abc import Callable, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

PACKAGE = "bfcl_eval"


class PrivateImporter:
    def __init__(self, root: Path, stand_ins: Mapping[str, Callable[[], Mapping[str, Any]]]) -> None:
        """`stand_ins` gives, by module name, the contents to use in place of that module."""
        self._root = root
        self._stand_ins = stand_ins
        self._modules: dict[str, ModuleType] = {}
        self._lock = threading.RLock()
        kept = {name: value for name, value in vars(builtins).items() if name not in ("eval", "exec")}
        self._builtins = kept | {"__import__": self._import}

    def module(self, name: str) -> Any:
        with self._lock:
            if name not in self._modules:
                self._modules[name] = self._load(name)
            return self._modules[name]

    def _load(self, name: str) -> ModuleType:
        if name in self._stand_ins:
            module = ModuleType(name)
            vars(module).update(self._stand_ins[name]())
            return module
        spec = importlib.util.spec_from_file_location(name, self._root.joinpath(*name.split(".")).with_suffix(".py"))
        assert spec is not None and spec.loader is not None
        module = importlib.util.module_from_spec(spec)
        vars(module)["__builtins__"] = self._builtins
        spec.loader.exec_module(module)
        return module

    def _import(self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> Any:
        if name in self._stand_ins or name.partition(".")[0] == PACKAGE:
            return self.module(name)
        return builtins.__import__(name, globals, locals, fromlist, level)
