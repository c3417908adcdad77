"""BFCL's Java and JavaScript parsers were written for tree-sitter 0.21, which has no wheel for Python 3.13."""

import threading
import warnings
from types import SimpleNamespace
from typing import Any


class _Root:
    def __init__(self, node: Any) -> None:
        self._node = node

    def sexp(self) -> str:
        return str(self._node)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._node, name)


def old_interface() -> dict[str, Any]:
    """The part of 0.21's interface that those parsers use, on top of the installed version."""
    import tree_sitter

    def language(pointer: int, name: str) -> Any:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)  # these grammars hand over a bare pointer
            return tree_sitter.Language(pointer)

    class Parser:
        def set_language(self, grammar: Any) -> None:
            self._parser, self._lock = tree_sitter.Parser(grammar), threading.Lock()

        def parse(self, source: bytes) -> Any:
            with self._lock:
                return SimpleNamespace(root_node=_Root(self._parser.parse(source).root_node))

    return {"Language": language, "Parser": Parser}
