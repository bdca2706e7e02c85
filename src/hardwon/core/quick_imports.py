"""Finds hardwon's own modules without searching for them.

A hook imports some seventy small modules and then exits. Python lists each package's folder and tries every kind of
file for each module, which comes to a tenth of what hardwon adds to the interpreter's start.
"""

import os
import sys

# `importlib.machinery` has these by name, and importing it would cost a third of what this saves.
_ModuleSpec = type(__spec__)
_SourceLoader = type(__spec__.loader)


class _OwnModules:
    @staticmethod
    def find_spec(name: str, path: list[str] | None, target: object = None) -> object:
        """Say where the module is, or return None to leave it to the usual search."""
        if not path or not name.startswith("hardwon."):
            return None
        stem = f"{path[0]}{os.sep}{name.rpartition('.')[2]}"
        for file, folders in ((f"{stem}.py", None), (f"{stem}{os.sep}__init__.py", [stem])):
            if os.access(file, os.F_OK):
                spec = _ModuleSpec(name, _SourceLoader(name, file), origin=file)  # type: ignore[call-arg]
                spec.submodule_search_locations = folders
                return spec
        return None


def enable() -> None:
    """Call this only in a process that just answers a hook: the modules that it finds have no `__file__`."""
    if _SourceLoader.__name__ == "SourceFileLoader":  # not from a zip file, nor under a tool that rewrites code
        sys.meta_path.insert(0, _OwnModules)  # type: ignore[arg-type]
