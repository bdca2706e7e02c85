"""What a rule is for and what it is against, which resemblance cannot tell."""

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
_CODE = "`"


class Stance(NamedTuple):
    claims: tuple[tuple[str, str, bool], ...]
    """Each word that carries meaning, the role that it plays, and whether the rule is for it."""
    objects: dict[str, str]
    """The word after each `to`, `with` and `in`, which tells "A to B" from "B to A"."""
    names: frozenset[str]
    """What it says to use, or not to. That is a name even if it is an everyday word, as `requests` is."""


def agree(one: Stance, other: Stance) -> bool:
    first, second = set(one.claims), set(other.claims)
    shared = first & second
    if not shared or any(other.objects.get(word, target) != target for word, target in one.objects.items()):
        return False
    contrast = {side for _, _, side in shared} == {True, False}
    if any(not (contrast and word in _IMPLIED_BY_CONTRAST) for word, _, _ in first ^ second):
        return False
    return all(_order(one, side, shared) == _order(other, side, shared) for side in {claim[1:] for claim in shared})


def opposed(one: Stance, other: Stance) -> bool:
    """One is for what the other is against; or they pick rival tools, or different values, for the same thing."""
    first, second = _sides(one), _sides(other)
    shared = first.keys() & second.keys()
    clashes = {word for word in shared if first[word] != second[word]}
    telling = {word for word in clashes if _tells(word, one, other)}
    # "Never push on Fridays" is against pushing only then, so it leaves "Push after each commit" alone.
    banned = [{word for word, is_for in sides.items() if not is_for} for sides in (first, second)]
    if clashes and any(words & telling and words <= clashes for words in banned):
        return True
    narrower = any(not is_common(word) for words in banned if words & clashes for word in words - shared)
    if clashes and not narrower and len(clashes) >= 0.75 * min(len(first), len(second)):
        return True
    only = [{word for word, is_for in sides.items() if is_for} - shared for sides in (first, second)]
    for group in (group for group in RIVALS if group & only[0] and group & only[1]):
        # "Jest for the frontend" and "Vitest for the backend" each have their own ground.
        if not all(any(not is_common(word) for word in words - group) for words in only):
            return True
    return bool(shared) and not clashes and all(len(words) == 1 and min(words)[0].isdigit() for words in only)


def supports(one: Stance, other: Stance) -> bool:
    first, second = _sides(one), _sides(other)
    return any(first[word] == second[word] and _tells(word, one, other) for word in first.keys() & second.keys())


def favoured_terms(of: Stance) -> set[str]:
    """What the rule is for, as search terms."""
    return set(terms(" ".join(word for word, _, is_for in of.claims if is_for)))


def names(rule: str) -> frozenset[str]:
    return frozenset(
        stem(word) for word in re.findall(r"\b(?:use|using|prefer) `?(\w+)", rule.lower()) if word not in _GRAMMAR
    )


def _tells(word: str, *stances: Stance) -> bool:
    return not is_common(word) or any(word in each.names for each in stances)


def _sides(of: Stance) -> dict[str, bool]:
    """Each word that a rule is only for, or only against. Its conditions are neither."""
    claims = {(word, is_for) for word, role, is_for in of.claims if role in ("", "only", "or")}
    return {word: is_for for word, is_for in claims if (word, not is_for) not in claims}


def _order(of: Stance, side: tuple[str, bool], shared: set[tuple[str, str, bool]]) -> list[str]:
    """The names that play one role, as they were listed. "Redis calls Kafka" is not "Kafka calls Redis"."""
    listed = [claim[0] for claim in of.claims if claim in shared and claim[1:] == side]
    names = listed if "first" in listed else [word for word in listed if not is_common(word)]
    return list(dict.fromkeys(names))


def stance(rule: str) -> Stance:
    claims: list[tuple[str, str, bool]] = []
    objects: dict[str, str] = {}
    for clause in re.split(
        r"[,;:.!](?:\s|$)|[，；。：\n]| - | — | but |\band (?=never|dont|do not|not|always)", _normal(rule)
    ):
        claims += _clause_claims(_tokens(clause), objects)
    return Stance(tuple(claims), objects, names(rule))


def _normal(rule: str) -> str:
    """Prose with its stock phrases made one word. In code every word counts, and is marked so that it is kept."""
    pieces = plain_case(re.sub(r"(?<=\w)['’](?=\w)", "", rule)).split("`")
    for index, piece in enumerate(pieces):
        if index % 2:
            piece = " ".join(_CODE * (word in _GRAMMAR) + word for word in piece.split())
        else:
            for phrase, meaning in _PHRASES.items():
                piece = piece.replace(phrase, meaning)
            piece = re.sub(r"\bstop(?= \w+ing\b)", "never", piece) if "stop" in piece else piece
            piece = re.sub(r"\bfirst(?=\W*$)", "", piece) if "first" in piece else piece
        pieces[index] = piece
    return "".join(pieces)


def _tokens(clause: str) -> list[str]:
    tokens: list[str] = []
    for piece in split_scripts(clause).split():
        word = piece.removeprefix("**").removesuffix("**").strip("\"'()“”?") or piece
        tokens += list(word) if is_unspaced(word[0]) else [_SYNONYMS.get(word, word)]
    return tokens


def _clause_claims(tokens: list[str], objects: dict[str, str]) -> list[tuple[str, str, bool]]:
    claims, role, preposition = [], "", ""
    # "X must never be edited" turns against X as well, though X comes first.
    passive = next(
        (n for n, token in enumerate(tokens) if token in _NEGATIONS and tokens[n + 1 : n + 2] == ["be"]), None
    )
    tokens = tokens if passive is None else [tokens[passive], *tokens[:passive], *tokens[passive + 1 :]]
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
            claims.append((stem(token), role, favoured))
            if preposition and stem(token) not in _IMPLIED_BY_CONTRAST:
                objects.setdefault(preposition, stem(token))
            preposition = ""
        elif token in ("to", "with", "in", "for", "on"):
            preposition = token
    return claims
