"""Infer a lesson's category from how its rule is worded.

A category is shown to people with its rule, so the costly error is "anti-pattern" on a rule that says what to do.
Only the first main clause therefore decides: "Use pnpm, never npm" recommends, and "Never use npm; use pnpm" prohibits.
"""

from hardwon.core.lesson import Category
from hardwon.text.words import holds_any


def _phrases(text: str) -> tuple[str, ...]:
    """Split a list at `|`, padding each phrase so that it matches whole words in a padded clause."""
    return tuple(f" {phrase.strip()} " for phrase in text.split("|"))


_LEAD_INS = _phrases(
    "please | rule | note | important | critical | warning | lesson | remember | so | and | but | also | just | then |"
    "from now on | going forward | you | we | i | bitte | por favor"
)
_CONDITIONS = _phrases(
    "if | when | whenever | before | after | while | once | unless | until | in | on | for | during | with | without |"
    "to | since | because | at | inside | under | wenn | bei | beim | vor | si | cuando | quand | se | если"
)
# Negative in form, but they ask for something to be done.
_DOUBLE_NEGATIVES = _phrases(
    "dont forget | do not forget | never forget | dont hesitate | do not hesitate | never fail to | dont be afraid |"
    "vergiss nicht | vergiss nie | nicht vergessen | no olvides | noublie pas | noubliez pas | não esqueça |"
    "não se esqueça | не забудь | не забывай | не забудьте | не забывайте"
)
_PROHIBITING_OPENERS = _phrases(
    "never | dont | do not | avoid | no | not | stop using | stop doing | refrain | must not | mustnt | should not |"
    "shouldnt | should never | must never | should avoid | may not | try not | be careful not | make sure not |"
    "under no circumstances | anti-pattern | nie | niemals | nicht | kein | keine | keinen | vermeide | vermeiden |"
    "nunca | jamás | evita | evite | evitar | ne | jamais | évite | évitez | éviter | nutilise | nutilisez | não |"
    "non | не | никогда | нельзя | избегай | избегайте"
)
_PROHIBITING_PREDICATES = _phrases(
    "must not | mustnt | must never | should not | shouldnt | should never | is forbidden | are forbidden | is banned |"
    "are banned | is not allowed | are not allowed | is prohibited | should be avoided | niemals | verboten"
)
_SUBJECTS = _phrases(
    "the | this | that | these | those | our | my | we | it | its | there | a | an | all | every | each | der | die |"
    "das | wir | el | la | los | las | le | les | nous | usamos | мы"
)
_FACT_VERBS = frozenset(
    "is are was were has have does doesnt isnt arent cant cannot can will wont live go belong come need require".split()
)
_IMPERATIVES = frozenset(
    "always first use run check add prefer keep make ensure verify test read write call set pass put ask update "
    "install create commit build confirm wrap include start stop restart treat validate follow look search try do be "
    "remove delete move pin quote activate export import return document grep open wait rebase review give take get "
    "immer nimm nutze benutze verwende führe prüfe siempre usa ejecuta toujours utilise utilisez lance sempre "
    "всегда используй используйте запускай запускайте".split()
)
_NOT_VERBS = frozenset("this its as us always unless across plus status previous various".split())

# Chinese puts the prohibition before the verb; Japanese and Korean end the clause with it.
_CJK_REMINDERS = ("不要忘", "别忘", "別忘", "忘れ", "잊지")
_CJK_PROHIBITIONS = tuple(
    "不要 不得 不准 不许 不可以 不应 禁止 严禁 避免 切勿 请勿 别用 绝不 ないで ないこと てはいけ てはなら "
    "使わない しない 使うな するな 避け 마세요 마라 말것 금지".split()
)
_CJK_ADVICE = tuple("先 务必 必须 总是 始终 请 记得 应该 必ず こと ください 항상 반드시 세요".split())
_CJK_ADVICE_OPENERS = ("用", "使用", "运行", "检查", "确保", "优先")
_CJK_CONDITION_ENDS = ("时", "前", "后", "中", "里", "は", "場合", "とき", "時")

_MARKUP = str.maketrans({**dict.fromkeys('*_~#>"“”«»[]!¡¿', " "), **dict.fromkeys("'’‘")})
_CLAUSE_ENDS = (", ", ": ", "; ", ". ", " - ", " -- ", "—", "–", "，", "、", "：", "；", "。", "(", "\n")


def infer_category(rule: str) -> Category:
    """`anti-pattern` if the rule's main clause prohibits, `pattern` if it instructs, else `convention`."""
    clauses = _clauses(rule[:1000])
    while len(clauses) > 1 and _is_preamble(clauses[0], rule):
        del clauses[0]
    if not clauses:
        return "convention"
    return _cjk_category(clauses[0]) or _spaced_category(clauses[0])


def _clauses(rule: str) -> list[str]:
    """Lower-case clauses with a space at each end, and each code span reduced to one neutral word."""
    parts = rule.lower().split("`")
    text = " <code> ".join(part.translate(_MARKUP) for part in parts[::2]) + " "
    for end in _CLAUSE_ENDS:
        text = text.replace(end, "\n")
    clauses = ([word for word in line.split() if any(map(str.isalpha, word))] for line in text.split("\n"))
    return [f" {' '.join(words)} " for words in clauses if words]


def _is_preamble(clause: str, rule: str) -> bool:
    """Whether the clause is only a condition ("When deploying,"), a filler ("No,") or a label ("Deploys:")."""
    bare = _without_lead_ins(clause)
    if bare.strip() in ("", "no", "nein", "non", "não", "нет", "不对"):
        return True
    if bare.startswith(_PROHIBITING_OPENERS):
        return False
    if bare.startswith(_CONDITIONS) or clause.rstrip().endswith(_CJK_CONDITION_ENDS):
        return not holds_any(bare, (" never ", " dont ", " do not ", " always "))
    words = bare.split()
    label = rule.partition(":")[0].lower().translate(_MARKUP)
    return ":" in rule and len(words) <= 2 and words[0] not in _IMPERATIVES and label.rstrip().endswith(words[-1])


def _without_lead_ins(clause: str) -> str:
    while lead := next((lead for lead in _LEAD_INS if clause.startswith(lead)), None):
        clause = clause[len(lead) - 1 :]
    return clause


def _spaced_category(clause: str) -> Category:
    """The category of a clause in a language that puts spaces between words."""
    bare = _without_lead_ins(clause)
    words = bare.split()
    if bare.startswith(_DOUBLE_NEGATIVES):
        return "pattern"
    if bare.startswith(_PROHIBITING_OPENERS):
        is_fact = words[0] in ("no", "not") and not _FACT_VERBS.isdisjoint(words[2:])  # "No tests are run in CI"
        return "convention" if is_fact or bare.startswith((" dont have ", " do not have ")) else "anti-pattern"
    if not words:
        return "convention"
    if words[0] in _IMPERATIVES and _FACT_VERBS.isdisjoint(words[1:2]):
        if words[1:2] in (["avoid"], ["nie"], ["niemals"], ["nicht"], ["kein"], ["keine"]):
            return "anti-pattern"
        return "convention" if clause.startswith(" we ") else "pattern"
    if holds_any(bare, _PROHIBITING_PREDICATES) or (
        bare.startswith(_CONDITIONS) and holds_any(bare, (" never ", " dont ", " do not "))
    ):
        return "pattern" if holds_any(bare, _DOUBLE_NEGATIVES) else "anti-pattern"
    return "convention" if clause.startswith(_SUBJECTS) or _states_a_fact(words) else "pattern"


def _states_a_fact(words: list[str]) -> bool:
    """Whether the clause has a subject. English verbs are too many to list, so an imperative is what remains."""
    first = words[0]
    if first in ("must", "should", "need") or "always" in words[:4] or "immer" in words:
        return False
    if not (first.isascii() and first.replace("-", "").isalpha()) or _ends_in_s(first):
        return True
    for word in words[1:4]:
        if f" {word} " in _SUBJECTS or f" {word} " in _CONDITIONS:
            return False
        if word in _FACT_VERBS or word in ("must", "should", "never", "only"):
            return True
    # "Staging uses port 81" against "Sort imports before committing".
    return len(words) > 2 and _ends_in_s(words[1]) and f" {words[2]} " not in _CONDITIONS


def _ends_in_s(word: str) -> bool:
    return word.endswith("s") and not word.endswith("ss") and word not in _NOT_VERBS


def _cjk_category(clause: str) -> Category | None:
    """The category of a clause in Chinese, Japanese or Korean, or None if its other words must decide."""
    if max(clause) < "\u3040" or clause.startswith(_PROHIBITING_OPENERS):
        return None
    text = clause.replace(" ", "")
    if holds_any(text, _CJK_REMINDERS) or text.startswith(_CJK_ADVICE_OPENERS):
        return "pattern"
    if holds_any(text, _CJK_PROHIBITIONS):
        return "anti-pattern"
    if holds_any(text, _CJK_ADVICE):
        return "pattern"
    return None if clause.split()[0] in _IMPERATIVES else "convention"
