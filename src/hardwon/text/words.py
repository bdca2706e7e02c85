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
    """Fold every word except command-line options, since `-d` is not `-D`."""
    return " ".join(word if word.lstrip("`")[:1] == "-" else fold(word) for word in text.split(" "))


def is_unspaced(letter: str) -> bool:
    """Whether its script does not put spaces around each word: Thai, kana, Han and Hangul."""
    return "\u0e00" <= letter <= "\u0e7f" or "\u3040" <= letter <= "\u9fff" or "\uac00" <= letter <= "\ud7af"


def split_scripts(text: str) -> str:
    """Put a space wherever spaced and unspaced scripts meet, as in `用pnpm`."""
    if text.isascii():
        return text
    pieces = []
    in_unspaced = False
    for letter in text:
        if is_unspaced(letter) != in_unspaced:
            pieces.append(" ")
            in_unspaced = not in_unspaced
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
        pieces = (word, *word.split("_")) if "_" in word else (word,)
        for piece in pieces:
            says_something = len(piece) > 2 or (not piece.isdigit() and (len(piece) == 2 or is_unspaced(piece[:1])))
            if says_something and piece not in STOP_WORDS:
                found.setdefault(stem(piece), piece)
    return found


def search_terms(text: str) -> dict[str, str]:
    """The text's `terms`, and those of the parts of its camel-case names.

    A person says "surface descriptor" of `SurfaceDescriptor`.
    """
    camel_case = [word for word in re.findall(r"\w+", text) if not word[1:].islower() and not word.isupper()]
    return terms(" ".join([text, *map(_split_camel_case, camel_case)]))


def _split_camel_case(word: str) -> str:
    """`parseHTTPHeader` becomes `parse HTTP Header`."""
    pieces = []
    for before, letter, after in zip(f" {word}", word, f"{word[1:]} ", strict=False):
        if letter.isupper() and (before.islower() or (before.isupper() and after.islower())):
            pieces.append(" ")
        pieces.append(letter)
    return "".join(pieces)


def holds_any(text: str, substrings: Iterable[str]) -> bool:
    """Whether the text contains any of the substrings."""
    # Twice as fast as `any` over a generator, and a step asks this some twenty times.
    for substring in substrings:  # noqa: SIM110
        if substring in text:
            return True
    return False


def is_common(term: str) -> bool:
    """Whether a stemmed term is a number or an everyday word, which says little about a subject."""
    return any(term + ending in COMMON_WORDS for ending in ("", "e", "en")) or term.isdigit()


def fingerprint(text: str) -> int:
    """A checksum, for telling whether two texts are the same without keeping either."""
    return zlib.crc32(text.encode(errors="replace"))


def clip(text: str, length: int) -> str:
    """Cut the text to at most `length` characters, between words where possible, so that no half token is left."""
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


def counted(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"
