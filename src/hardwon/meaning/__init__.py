"""Matching by meaning. Only this file may be imported without the `semantic` extra."""

import logging
import threading
from functools import cache
from importlib.util import find_spec

from hardwon.core.errors import HardwonError
from hardwon.store.workspace import Workspace

# Without all of these, the others are probably there for some other package's sake, and nobody asked for a download.
_EXTRA = ("onnxruntime", "tokenizers", "numpy", "huggingface_hub", "pgvector")
_failed: set[str] = set()
_loading = threading.Lock()


def is_wanted(workspace: Workspace) -> bool:
    return workspace.settings.semantic and workspace.settings.retrieval and _is_installed()


@cache
def _is_installed() -> bool:
    return all(map(find_spec, _EXTRA))


def switch_on(workspace: Workspace) -> None:
    """Load the embedder, which takes a second. If that fails it is said once, and recall goes on by words."""
    name = workspace.settings.embedder
    if workspace.meanings or name in _failed or not is_wanted(workspace):
        return
    from hardwon.meaning.embedder import load
    from hardwon.meaning.search import Meanings

    with _loading:
        if workspace.meanings or name in _failed:
            return
        try:
            workspace.meanings = Meanings(workspace, load(name))
        except HardwonError as error:
            _failed.add(name)
            logging.getLogger("hardwon").warning("%s Lessons are matched by their words alone.", error)
