"""`apply_patch`, with which OpenAI's models edit files. One patch may touch many of them."""

from hardwon.core.step import Step

TOOL = "apply_patch"
_HEADERS = ("*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ")


def files_in(patch: str) -> dict[str, str]:
    """Each file's part of the patch. A file that moves is there under both of its names."""
    parts: dict[str, list[str]] = {}
    lines: list[str] = []
    for line in patch.split("\n"):
        if line.startswith(_HEADERS):
            lines = parts.setdefault(line.partition(": ")[2].strip(), [])
        lines.append(line)
    return {path: "\n".join(lines) for path, lines in parts.items()}


def per_file(call: Step, files: dict[str, str]) -> list[Step]:
    """One step for each file. Their ids differ, because results that share one count once."""
    ids = [f"{call.call}#{number}" if number and call.call else call.call for number in range(len(files))]
    steps = [
        call._replace(tool=TOOL, args={"file_path": path, "patch": part}, call=id)
        for (path, part), id in zip(files.items(), ids, strict=True)
    ]
    return steps or [call._replace(tool=TOOL, args={})]


def results(result: Step, files: dict[str, str]) -> list[Step]:
    """A patch that fails is one failure, of the file that the error names."""
    if not result.ok:
        blamed = sorted(files, key=lambda path: -len(path) if path in result.text else 0)[:1]
        files = {path: files[path] for path in blamed}
    return per_file(result, files)
