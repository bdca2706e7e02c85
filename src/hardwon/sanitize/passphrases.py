"""Tell "the password is purple monkey dishwasher lamp" from "the password is stored in the vault".

A statement has grammar: small words, participles, the vocabulary of logging in. A passphrase has none.
"""

from hardwon.sanitize.values import PREDICATES

_MIN_WORDS, _MAX_WORDS = 4, 8
_CONNECTIVES = frozenset("and but so for because if when now".split())
_GRAMMAR = frozenset(
    "a an the this that these those my your our his her its their i you we he she it they me us them in on at by to of "
    "from with without into inside under over via per as like than then or nor not no never always also only just very "
    "too still again already yet either both each every all any some same other another more most less least is are "
    "was were be been has have had do does did can cannot will would should must may might what whatever which who "
    "where how why while until unless since after before during between across within through here please anyway "
    "set sent kept held read made put left lost built taken hidden gone use try ask see check enter run need needs "
    "password passphrase user username login field value string text file vault env environment variable default "
    "hash case characters chars letters digits words long minimum maximum min max plus required optional empty".split()
)


def passphrase_length(line: str) -> int:
    """The length of the passphrase that `line` opens with, or 0."""
    words: list[str] = []
    for piece in line.split(" ", _MAX_WORDS + 1):
        if piece in _CONNECTIVES:
            break
        word = piece.rstrip(".,;!\r")
        words.append(word)
        if not (word.isascii() and word.isalpha() and word.islower()) or word in _GRAMMAR:
            return 0
        if word != piece:  # punctuation ends it
            break
    if not _MIN_WORDS <= len(words) <= _MAX_WORDS or words[0].endswith(("ed", "ing", "ly")):
        return 0
    # The best-known passphrase happens to open with a word that is said of passwords.
    if words[:2] != ["correct", "horse"] and PREDICATES.intersection(words):
        return 0
    return len(" ".join(words))
