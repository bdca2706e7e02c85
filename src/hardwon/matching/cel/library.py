"""The CEL library."""

import sys
from _thread import allocate_lock
from functools import lru_cache
from importlib.machinery import PathFinder
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cel.cel import Program

FAILURE = object()
"""A function that returns this fails. One that raises does too, but then the library logs what it raised."""

_EXTENSION = "cel.cel"
_loading = allocate_lock()


def extension() -> Any:
    """Load its extension module alone. Its package imports a command line too, which would cost a hook 0.3 s.

    The extension can be started only once, so it is put where an application's own `import cel` will find it.
    """
    with _loading:
        package = None if _EXTENSION in sys.modules else PathFinder.find_spec("cel")
        spec: Any = package and PathFinder.find_spec(_EXTENSION, package.submodule_search_locations)
        if spec:
            sys.modules[_EXTENSION] = spec.loader.create_module(spec)
            spec.loader.exec_module(sys.modules[_EXTENSION])
        elif _EXTENSION not in sys.modules:  # another kind of importer has it, as in a frozen application
            __import__(_EXTENSION)
        return sys.modules[_EXTENSION]


@lru_cache(maxsize=512)
def compiled(expression: str) -> "Program":
    """Raises ValueError if it is not CEL."""
    program: Program = extension().compile(expression)
    return program
