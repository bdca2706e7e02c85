"""Read a log file as text, whether or not it is compressed."""

import codecs
import gzip
import io
import json
import lzma
import sys
import zlib
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

COMPRESSIONS = ("", ".gz", ".xz", ".zst")
_CHUNK_BYTES = 1 << 16
MAX_EXPANSION = 300
_ALWAYS_READ = 32 * 2**20


def read_text(
    path: Path, on_damage: Callable[[str], None], on_progress: Callable[[int], None] | None = None
) -> Iterator[str]:
    """The file's text in chunks, as far as it can be read. Windows PowerShell's `>` writes UTF-16, with its mark."""
    chunks = _read_bytes(path, on_damage, on_progress)
    first = next(chunks, b"")
    yield from codecs.iterdecode(chain([first], chunks), json.detect_encoding(first), errors="replace")


def expands_too_far(packed: int, unpacked: int) -> bool:
    return unpacked > max(_ALWAYS_READ, MAX_EXPANSION * packed)


def _read_bytes(
    path: Path, on_damage: Callable[[str], None], on_progress: Callable[[int], None] | None
) -> Iterator[bytes]:
    try:
        with path.open("rb") as file, _unpacked(file) as content:
            consumed = unpacked = 0
            while True:
                try:
                    # read() would throw away the start of a chunk that ends in damage.
                    chunk = content.read1(_CHUNK_BYTES)
                finally:
                    if on_progress and file.seekable() and (position := file.tell()) > consumed:
                        on_progress(position - consumed)
                        consumed = position
                if not chunk:
                    return
                unpacked += len(chunk)
                if file.seekable() and expands_too_far(file.tell(), unpacked):
                    on_damage(f"the archive unpacks to over {MAX_EXPANSION} times its size; unpack it first")
                    return
                yield chunk
    except EOFError:
        on_damage("the archive is truncated")
    except (gzip.BadGzipFile, lzma.LZMAError, zlib.error, zstd.ZstdError) as error:
        on_damage(f"the archive is damaged ({error})")
    except MemoryError:  # an xz header may ask for gigabytes
        on_damage("the archive needs more memory than there is; unpack it first")
    except OSError as error:
        on_damage(f"cannot be read ({error.strerror})")


def _unpacked(file: io.BufferedReader) -> io.BufferedIOBase:
    magic = file.peek(6)
    if magic.startswith(b"\x1f\x8b"):
        return gzip.GzipFile(fileobj=file)
    if magic.startswith(b"\xfd7zXZ\x00"):
        return lzma.LZMAFile(file)
    if magic.startswith(b"\x28\xb5\x2f\xfd"):
        return zstd.ZstdFile(file)
    return file
