"""Text as search terms, in any script."""

import re
import zlib
from collections.abc import Iterable

from hardwon.text.vocabulary import COMMON_WORDS, STOP_WORDS


def fold(text: str) -> str:
    """Drop the differences that typing makes: case, width and accents."""
    if text.isascii():
        return text.lower()
    import unicodedata

    letters = unicodedata.normalize("NFKD", text).casefold()
    return unicodedata.normalize("NFC", "".join(letter for letter in letters if not "\u0300" <= letter <= "\u036f"))


def plain_case(text: str) -> str:
    """Folded, but for options: `-d` is not `-D`."""
    return " ".join(word if word.lstrip("`")[:1] == "-" else fold(word) for word in text.split(" "))


def is_unspaced(letter: str) -> bool:
    """Whether its script does not put spaces around each word: Thai, kana, Han and Hangul."""
    return "\u0e00" <= letter <= "\u0e7f" or "\u3040" <= letter <= "\u9fff" or "\uac00" <= letter <= "\ud7af"


def split_scripts(text: str) -> str:
    """Put a space wherever spaced and unspaced scripts meet, as in `用pnpm`."""
    if text.isascii():
        return text
    pieces, inside = [], False
    for letter in text:
        if is_unspaced(letter) != inside:
            pieces.append(" ")
            inside = not inside
        pieces.append(letter)
    return "".join(pieces)


def words(text: str) -> list[str]:
    """Folded words, in order. Unspaced text gives overlapping pairs of characters, which need no dictionary."""
    found = []
    # `\w` leaves out the vowel signs of Indic scripts and Thai.
    for word in re.findall(r"\w+" if text.isascii() else r"[\w\u0900-\u0963\u0981-\u0e4e]+", split_scripts(fold(text))):
        if len(word) > 2 and is_unspaced(word[0]):
            found += [word[start : start + 2] for start in range(len(word) - 1)]
        else:
            found.append(word)
    return found


def stem(word: str) -> str:
    """Strip the commonest endings. Crude, but the same for the lesson and the query, which is all that matters."""
    if len(word) < 4 or not word.isalpha():
        return word
    if not word.isascii():
        return word[:6] if "а" <= word[0] <= "я" else word
    if word.endswith(("ies", "ied")) and len(word) > 4:
        return word[:-3] + "y"
    if word.endswith("s") and not word.endswith(("ss", "us", "is")):
        word = word[:-1]
    for ending in ("ing", "ed", "en", "e"):
        root = word.removesuffix(ending)
        if root != word and len(root) >= 3 and root[-1] != "e" and any(vowel in root for vowel in "aeiouy"):
            doubled = len(root) > 3 and root[-1] == root[-2] and root[-1] not in "lsfz"
            return root[:-1] if doubled else root
    return word


def terms(text: str) -> dict[str, str]:
    """Each search term in the text, with the word that it came from. An identifier also gives its parts."""
    found: dict[str, str] = {}
    for word in words(text):
        for piece in (word, *word.split("_")) if "_" in word else (word,):
            says_something = len(piece) > 2 or (not piece.isdigit() and (len(piece) == 2 or is_unspaced(piece[:1])))
            if says_something and piece not in STOP_WORDS:
                found.setdefault(stem(piece), piece)
    return found


def search_terms(text: str) -> dict[str, str]:
    """`terms`, and the parts of names in camel case: a person says "surface descriptor" of `SurfaceDescriptor`."""
    humped = [word for word in re.findall(r"\w+", text) if not word[1:].islower() and not word.isupper()]
    return terms(" ".join([text, *map(_unhumped, humped)]))


def _unhumped(word: str) -> str:
    letters = zip(f" {word}", word, f"{word[1:]} ", strict=False)
    return "".join(
        " " * (this.isupper() and (before.islower() or (before.isupper() and after.islower()))) + this
        for before, this, after in letters
    )


def holds_any(text: str, signs: Iterable[str]) -> bool:
    """Twice as fast as `any` over a generator, and a step asks this some twenty times."""
    for sign in signs:  # noqa: SIM110
        if sign in text:
            return True
    return False


def is_common(term: str) -> bool:
    return any(term + ending in COMMON_WORDS for ending in ("", "e", "en")) or term.isdigit()


def fingerprint(text: str) -> int:
    """A checksum, for telling whether two texts are the same without keeping either."""
    return zlib.crc32(text.encode(errors="replace"))


def clip(text: str, length: int) -> str:
    """At most `length` characters. Cuts between words where it can, so that no half of a token is left."""
    if len(text) <= length:
        return text
    kept = text[: length - 1]
    space = max(kept.rfind(" "), kept.rfind("\n"))
    return (kept[:space] if space > length // 2 else kept) + "…"


def code_span(text: str) -> str:
    """The text as inline Markdown code that nothing in it can close."""
    text = " ".join(text.split())
    fence = "`"
    while fence in text:
        fence += "`"
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"
