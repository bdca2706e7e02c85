"""The files named in text that a command is handed inline: a patch, or a few lines of Python or JavaScript.

Only a path that is written out, or held in a variable that is, can be seen.
"""

import re

_MAX_LENGTH = 20_000
_PATCHED = r"(?m)^(?:(?:\+\+\+|---) (?:[ab]/)?|\*\*\* (?:(?:Update|Add|Delete) File|Move to): )([^\t\n]+)"
# A literal or a variable, perhaps made into a `Path`.
_PATH = r"""(?:(?:pathlib\.)?Path\()?+(?P<path>["'][^"'\n]{1,300}+["']|\b\w{1,40}+)\)?+"""
_WRITES = (
    rf"""\bopen\({_PATH}, *+(?:mode=)?["'][wax]""",
    rf"""(?<![\w"']){_PATH}\.(?:write_text|write_bytes|unlink|touch|rename|open\(["'][wax])""",
    rf"\b(?:(?:write|append)File|unlink|rm|rmtree|os\.remove|rename|File\.write|Bun\.write)(?:Sync)?\({_PATH}",
)
_READS = (
    rf"\b(?:open|readFile|readFileSync|require|File\.read|load_dotenv|dotenv_values)\({_PATH}",
    rf"""(?<![\w"']){_PATH}\.(?:read_text|read_bytes)""",
)


def patched_files(patch: str) -> list[tuple[str, str]]:
    return [("write", path) for path in re.findall(_PATCHED, patch[:_MAX_LENGTH]) if path != "/dev/null"]


def files_in_code(code: str) -> list[tuple[str, str]]:
    code = code[:_MAX_LENGTH]
    assigned = re.findall(r"""\b(\w{1,40}+) *+= *+(?:(?:pathlib\.)?Path\()?+["']([^"'\n]{1,300}+)["']""", code)
    variables = dict(assigned)
    files = []
    for role, patterns in (("write", _WRITES), ("read", _READS)):
        for found in (found for pattern in patterns for found in re.finditer(pattern, code)):
            given = found["path"]
            if path := given[1:-1] if given[0] in "\"'" else variables.get(given):
                files.append((role, path))
    return files
