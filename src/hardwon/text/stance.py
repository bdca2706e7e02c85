"""Read what a rule is for and what it is against, and compare two rules by that.

"Use pnpm, not npm" and "Use npm, not pnpm" have the same words, so counting shared words cannot tell them apart.
"""

import re
from typing import NamedTuple

from hardwon.text.words import is_common, is_unspaced, plain_case, split_scripts, stem, terms


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_FILLER = _set(
    """
    a an the this that these our your my we you i it its they is are be been do does to of and also here please always
    ever just must should shall need needs has have make_sure ensure remember use uses used using prefer preferred run
    runs running execute executing invoke call go_with stick with for in on at by via through repo repository project
    codebase command commands any every each time now will so way standard
    bitte immer hier der die das wir verwende verwenden nutze nutzen benutze benutzen nimm man soll
    请 要 用 使 的 这 里 总 是
    """
)
_NEGATIONS = _set(
    "not no never dont doesnt cannot cant mustnt shouldnt avoid nor nicht nie niemals kein keine nunca jamais pas "
    "不 别 別 勿 禁"
)
_CONTRASTS = _set("instead rather over statt anstatt")  # what follows is the thing to avoid
_BANS = _set("forbidden banned prohibited disallowed verboten")  # what came before is
_ROLES = _set("before after from into onto if unless except without until only or")
_SYNONYMS = {
    **dict.fromkeys(("when", "whenever"), "if"),
    **dict.fromkeys(("prior", "ahead"), "before"),
    **dict.fromkeys(("modify", "change", "modified", "changed", "modifying", "changing", "touch"), "edit"),
    **dict.fromkeys(("remove", "removing"), "delete"),
    **dict.fromkeys(("dependencies", "dependency", "deps", "packages"), "package"),
    **dict.fromkeys(("folder", "dir"), "directory"),
    **dict.fromkeys(("straight", "direct"), "directly"),
    "suite": "test",
}
# They add nothing once both rules agree on "this tool, not that one".
_IMPLIED_BY_CONTRAST = frozenset(map(stem, ("package", "install", "add", "manager", "manage", "management", "tool")))
_PHRASES = {
    "rather than": "rather",
    "make sure": "make_sure",
    "go with": "go_with",
    **dict.fromkeys(("from now on", "any more", "anymore", "dont forget", "do not forget", "never forget"), ""),
    **{f"{no} {must} to": "optionally" for no in ("dont", "do not", "doesnt", "does not") for must in ("have", "need")},
}
_GRAMMAR = _FILLER | _NEGATIONS | _CONTRASTS | _ROLES | set(_SYNONYMS)
RIVALS = [
    frozenset(map(stem, group.split()))
    for group in ("npm pnpm yarn bun", "pip uv poetry pipenv conda", "tabs spaces", "jest vitest", "pytest unittest")
]
"""Things of which a project uses one."""
_CODE_MARK = "`"
_CLAUSE_END = r"[,;:.!](?:\s|$)|[，；。：\n]| - | — | but |\band (?=never|dont|do not|not|always)"


class Claim(NamedTuple):
    """A word of a rule that carries meaning."""

    word: str
    role: str
    """The word that governs it, such as `before` or `unless`. Empty in the main part of a clause."""
    is_for: bool


class Stance(NamedTuple):
    claims: tuple[Claim, ...]
    objects: dict[str, str]
    """The word after each `to`, `with` and `in`, which tells "A to B" from "B to A"."""
    names: frozenset[str]
    """What it says to use, or not to. That is a name even if it is an everyday word, as `requests` is."""


def agree(one: Stance, other: Stance) -> bool:
    """Whether two rules say the same: the same claims, in the same order, about the same objects."""
    first, second = set(one.claims), set(other.claims)
    shared = first & second
    if not shared or any(other.objects.get(word, target) != target for word, target in one.objects.items()):
        return False
    differing = {claim.word for claim in first ^ second}
    if {claim.is_for for claim in shared} == {True, False}:
        differing -= _IMPLIED_BY_CONTRAST
    if differing:
        return False
    for role, is_for in {(claim.role, claim.is_for) for claim in shared}:
        alike = {claim for claim in shared if claim.role == role and claim.is_for == is_for}
        if _order(one, alike) != _order(other, alike):
            return False
    return True


def opposed(one: Stance, other: Stance) -> bool:
    """Whether one rule is for what the other is against, or they pick rival tools or different values for one thing."""
    first, second = _sides(one), _sides(other)
    shared = first.keys() & second.keys()
    clashes = {word for word in shared if first[word] != second[word]}
    specific = {word for word in clashes if _is_specific(word, one, other)}
    # "Never push on Fridays" is against pushing only then, so it leaves "Push after each commit" alone.
    banned = [{word for word, is_for in sides.items() if not is_for} for sides in (first, second)]
    if any(words & specific and words <= clashes for words in banned):
        return True
    is_narrower = any(not is_common(word) for words in banned if words & clashes for word in words - shared)
    if clashes and not is_narrower and len(clashes) >= 0.75 * min(len(first), len(second)):
        return True
    picks = [{word for word, is_for in sides.items() if is_for} - shared for sides in (first, second)]
    if _are_rivals(*picks):
        return True
    differ_by_a_number = all(len(words) == 1 and min(words)[0].isdigit() for words in picks)
    return bool(shared) and not clashes and differ_by_a_number


def _are_rivals(first: set[str], second: set[str]) -> bool:
    """Whether two rules, each of which alone is for these words, pick rival tools for the same ground."""
    for group in RIVALS:
        if group & first and group & second:
            # "Jest for the frontend" and "Vitest for the backend" each have their own ground.
            have_own_ground = all(any(not is_common(word) for word in words - group) for words in (first, second))
            if not have_own_ground:
                return True
    return False


def favoured_terms(of: Stance) -> set[str]:
    """What the rule is for, as search terms."""
    return set(terms(" ".join(claim.word for claim in of.claims if claim.is_for)))


def names(rule: str) -> frozenset[str]:
    """The stems of the words that follow "use" or "prefer" in the rule."""
    return frozenset(
        stem(word) for word in re.findall(r"\b(?:use|using|prefer) `?(\w+)", rule.lower()) if word not in _GRAMMAR
    )


def _is_specific(word: str, *stances: Stance) -> bool:
    return not is_common(word) or any(word in each.names for each in stances)


def _sides(of: Stance) -> dict[str, bool]:
    """Each word that a rule is only for, or only against. Its conditions are neither."""
    claims = {(word, is_for) for word, role, is_for in of.claims if role in ("", "only", "or")}
    return {word: is_for for word, is_for in claims if (word, not is_for) not in claims}


def _order(of: Stance, claims: set[Claim]) -> list[str]:
    """The names in these claims, as the rule lists them. "Redis calls Kafka" is not "Kafka calls Redis"."""
    listed = [claim.word for claim in of.claims if claim in claims]
    if "first" not in listed:  # a rule that says what comes first orders everyday words too
        listed = [word for word in listed if not is_common(word)]
    return list(dict.fromkeys(listed))


def stance(rule: str) -> Stance:
    """Read what the rule is for and against."""
    claims: list[Claim] = []
    objects: dict[str, str] = {}
    for clause in re.split(_CLAUSE_END, _normalize(rule)):
        claims += _clause_claims(_tokens(clause), objects)
    return Stance(tuple(claims), objects, names(rule))


def _normalize(rule: str) -> str:
    """Fold the rule, and make each stock phrase one word. In code every word counts, so grammar words are marked."""
    pieces = plain_case(re.sub(r"(?<=\w)['’](?=\w)", "", rule)).split("`")
    for index, piece in enumerate(pieces):
        if index % 2:
            piece = " ".join(_CODE_MARK + word if word in _GRAMMAR else word for word in piece.split())
        else:
            for phrase, meaning in _PHRASES.items():
                piece = piece.replace(phrase, meaning)
            if "stop" in piece:
                piece = re.sub(r"\bstop(?= \w+ing\b)", "never", piece)
            if "first" in piece:
                piece = re.sub(r"\bfirst(?=\W*$)", "", piece)
        pieces[index] = piece
    return "".join(pieces)


def _tokens(clause: str) -> list[str]:
    tokens: list[str] = []
    for piece in split_scripts(clause).split():
        word = piece.removeprefix("**").removesuffix("**").strip("\"'()“”?") or piece
        tokens += list(word) if is_unspaced(word[0]) else [_SYNONYMS.get(word, word)]
    return tokens


def _with_negation_first(tokens: list[str]) -> list[str]:
    """Move a passive's negation to the front: "X must never be edited" is against X too, though X comes first."""
    for index, token in enumerate(tokens[:-1]):
        if token in _NEGATIONS and tokens[index + 1] == "be":
            return [token, *tokens[:index], *tokens[index + 1 :]]
    return tokens


def _clause_claims(tokens: list[str], objects: dict[str, str]) -> list[Claim]:
    """The claims of one clause. The object of each of its prepositions is added to `objects`."""
    claims = []
    role = preposition = ""
    tokens = _with_negation_first(tokens)
    favoured = not _BANS.intersection(tokens)
    for position, token in enumerate(tokens):
        if token in _NEGATIONS:
            favoured = not favoured
        elif token in _CONTRASTS:
            # A closing "instead" ("use pnpm instead") turns nothing round.
            favoured = favoured and position == len(tokens) - 1
        elif token in _ROLES:
            role = token
        elif token == "then":
            role = f"then {role}"
        elif token not in _FILLER and token not in _BANS and (token != "all" or not favoured):
            claims.append(Claim(stem(token), role, favoured))
            if preposition and stem(token) not in _IMPLIED_BY_CONTRAST:
                objects.setdefault(preposition, stem(token))
            preposition = ""
        elif token in ("to", "with", "in", "for", "on"):
            preposition = token
    return claims
