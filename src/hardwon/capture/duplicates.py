"""Whether two rules say the same thing.

Resemblance cannot decide that: "use npm" and "never use npm" are near neighbours. Two rules are the same only when
they take the same side on the same things, in the same roles. Anything less is shown as a near match and kept apart.
"""

import re
from typing import NamedTuple

from hardwon.lesson import Lesson
from hardwon.matching.words import is_common, is_unspaced, plain_case, split_scripts, stem, terms
from hardwon.workspace import Workspace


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
    "from now on": "",
    "rather than": "rather",
    "make sure": "make_sure",
    "go with": "go_with",
    "(?:dont|do not|never) forget": "",
    "(?:dont|do not|doesnt|does not) (?:have|need) to": "optionally",
    r"stop(?= \w+ing\b)": "never",
    r"first(?=\W*$)": "",
}
_GRAMMAR = _FILLER | _NEGATIONS | _CONTRASTS | _ROLES | set(_SYNONYMS)
_CODE = "`"
_NEAR = 0.4


class Stance(NamedTuple):
    claims: tuple[tuple[str, str, bool], ...]
    """Each word that carries meaning, the role that it plays, and whether the rule is for it."""
    objects: dict[str, str]
    """The word after each `to`, `with` and `in`, which tells "A to B" from "B to A"."""


def find_known(workspace: Workspace, draft: Lesson) -> tuple[Lesson | None, list[Lesson]]:
    """The lesson that this one repeats, if that is certain; else the ones that it comes close to."""
    if known := workspace.lessons.worded(draft.rule):
        return known, []
    wanted = terms(draft.rule)
    _, counts = workspace.index.counts(list(wanted))
    rarest = sorted(counts, key=counts.__getitem__)[:6]
    rarest = [term for term in rarest if counts[term] <= 500] or rarest[:1]
    ids = list(workspace.index.search(rarest, 10)) if rarest else []
    neighbours = [lesson for lesson in workspace.lessons.by_ids(ids) if lesson.origin != "recovery"]
    stance = _stance(draft.rule)
    for lesson in neighbours:
        if _agree(stance, _stance(lesson.rule)):
            return lesson, []
    scored = sorted(((_closeness(draft, lesson), lesson) for lesson in neighbours), key=lambda pair: -pair[0])
    return None, [lesson for closeness, lesson in scored[:3] if closeness >= _NEAR]


def _closeness(one: Lesson, other: Lesson) -> float:
    first, second = terms(one.rule).keys(), terms(other.rule).keys()

    def weight(found: set[str]) -> float:
        return sum(0.5 if is_common(term) else 1 for term in found)

    overlap = 2 * weight(first & second) / (weight(set(first)) + weight(set(second)) or 1)
    return overlap + (_NEAR if set(one.when) & set(other.when) else 0)


def _agree(one: Stance, other: Stance) -> bool:
    first, second = set(one.claims), set(other.claims)
    shared = first & second
    if not shared or any(other.objects.get(word, target) != target for word, target in one.objects.items()):
        return False
    contrast = {side for _, _, side in shared} == {True, False}
    if any(not (contrast and word in _IMPLIED_BY_CONTRAST) for word, _, _ in first ^ second):
        return False
    return all(_order(one, side, shared) == _order(other, side, shared) for side in {claim[1:] for claim in shared})


def _order(stance: Stance, side: tuple[str, bool], shared: set[tuple[str, str, bool]]) -> list[str]:
    """The names that play one role, as they were listed. "Redis calls Kafka" is not "Kafka calls Redis"."""
    listed = [claim[0] for claim in stance.claims if claim in shared and claim[1:] == side]
    names = listed if "first" in listed else [word for word in listed if not is_common(word)]
    return list(dict.fromkeys(names))


def _stance(rule: str) -> Stance:
    claims: list[tuple[str, str, bool]] = []
    objects: dict[str, str] = {}
    for clause in re.split(
        r"[,;:.!](?:\s|$)|[，；。：\n]| - | — | but |\band (?=never|dont|do not|not|always)", _normal(rule)
    ):
        claims += _clause_claims(_tokens(clause), objects)
    return Stance(tuple(claims), objects)


def _normal(rule: str) -> str:
    """Prose with its stock phrases made one word. In code every word counts, and is marked so that it is kept."""
    pieces = plain_case(re.sub(r"(?<=\w)['’](?=\w)", "", rule)).split("`")
    for index, piece in enumerate(pieces):
        if index % 2:
            piece = " ".join(_CODE * (word in _GRAMMAR) + word for word in piece.split())
        else:
            for phrase, meaning in _PHRASES.items():
                piece = re.sub(rf"\b{phrase}\b", meaning, piece)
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
