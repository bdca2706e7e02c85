"""Write conversations in the shapes that a library gives them: `make.py SOURCE FOLDER MODULE.FUNCTION…`."""

import importlib
import sys
from pathlib import Path

from conversations import load

if __name__ == "__main__":
    source, folder, *makers = sys.argv[1:]
    for maker in makers:
        module, function = maker.split(".")
        getattr(importlib.import_module(module), function)(load(source), Path(folder))
