"""Changes that make an error go away by switching off what raised it, or by destroying something.

They work, so they would verify as recoveries. Whether one is right is for a person to decide each time.
"""

_OPTION_STEMS = (
    *("force", "skip", "no-verify", "no_verify", "insecure", "unsafe", "ignore", "disable", "allow", "deselect"),
    *("break-system", "trusted-host", "no-check", "no-gpg", "no-sandbox", "privileged", "admin", "hard", "snapshot"),
    *("unauthorized", "awarnings", "cap-lints", "passwithnotests", "husky", "sslverify", "verify=", "strict"),
)
_WORDS = frozenset(
    "sudo doas kill killall pkill fuser prune reset clean drop dropdb flush flushall purge destroy truncate 777 "
    "strict-ssl http.sslverify setenforce --updatesnapshot".split()
)
# One-letter options that mean "force", "unverified" or "accept the new snapshot", by the program that takes them.
_LETTERS = {"git": "fDn", "curl": "k", "jest": "u", "vitest": "u", "rm": "f", "npm": "fu", "pytest": "k", "docker": "f"}
_STRICTNESS = ("warnings", "werror", "strict", "frozen", "locked", "--check")


def bypasses(failed: str, later: str) -> bool:
    """Whether the later command gets round a safeguard, or destroys something, where the failed one did not."""
    before, after = failed.split(), later.replace("`", " ").split()
    for position, word in enumerate(after):
        if word not in before and _is_bypass(word, after[:position], after[position + 1 : position + 2]):
            return True
    same_program = before[:1] == after[:1]
    return same_program and any(sign in word.lower() for word in set(before) - set(after) for sign in _STRICTNESS)


def _is_bypass(word: str, earlier: list[str], following: list[str]) -> bool:
    if word.lower() in _WORDS:
        return True
    if word.startswith("-") and word[1:].isalpha() and len(word) <= 5:
        names_a_file = any("." in value for value in following) and word == "-f"
        return not names_a_file and any(set(word) & set(_LETTERS.get(program, "")) for program in earlier)
    return (word.startswith("-") or "=" in word) and any(stem in word.lower() for stem in _OPTION_STEMS)
