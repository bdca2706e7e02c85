"""The names that people give to the parts of a lesson, and how to find them in a line."""

import re
from typing import Literal, NamedTuple

Role = Literal[
    "rule",
    "fix",
    "mistake",
    "cause",
    "pattern",
    "summary",
    "when",
    "context",
    "detail",
    "tags",
    "topic",
    "date",
    "meta",
]
CORE_ROLES: frozenset[Role] = frozenset({"rule", "fix", "mistake", "cause", "pattern", "summary"})
"""The roles that show a text to be a record of a lesson."""
ONE_LINE_ROLES: frozenset[Role] = frozenset({"tags", "topic", "date", "meta"})
"""The roles whose value does not run on into the text below."""

_NAMES: dict[Role, str] = {
    "rule": """rule, rules, new rule, lesson, lessons, lesson learned, lessons learned, learning, learnings,
        learned, takeaway, takeaways, insight, principle, guideline, guardrail, prevention, preventive rule,
        preventative rule, next time, going forward, best practice, recommendation, what i learned,
        what we learned, how to avoid, how to prevent, to avoid, 教训, 教訓, 规则, 規則, 经验, 經驗, 经验教训,
        预防, 預防, 预防措施, 原则, 原則, 结论, 結論, 启示, ルール, 学び, 再発防止, 再発防止策, 교훈, 규칙, 예방,
        재발 방지, regel, lektion, lehre, erkenntnis, règle, leçon, regla, lección, aprendizaje, regra, lição,
        regola, lezione, правило, урок, вывод, bài học, 预防规则, 預防規則, 防呆, 今後, neue regel,
        corrective rule, standing rule, rule of thumb, key point""",
    "fix": """fix, fixed, solution, action, suggested action, suggested fix, resolution, workaround, remedy,
        mitigation, correct, correct approach, correct pattern, correct behavior, correct behaviour, right, good,
        better, do, do instead, instead, what to do, what to do instead, how to apply, apply, application,
        decision, what worked, 解法, 解决, 解決, 解决方案, 解決方案, 解决方法, 解決方法, 修复, 修復, 修正,
        正确做法, 正確做法, 做法, 方案, 对策, 対策, 解決策, 対処, 対応, 해결, 해결책, 해결 방법, 수정, lösung,
        correctif, solución, solução, correção, soluzione, решение, fixes, 修法, 已修, 修正内容, 回避策, 解决办法,
        解決辦法""",
    "mistake": """mistake, problem, issue, error, bug, symptom, symptoms, what happened, what went wrong,
        what broke, what failed, what i did, what i did wrong, failure, failure mode, incident, pitfall, gotcha,
        trap, anti pattern, antipattern, wrong, wrong approach, bad, challenge, 错误, 錯誤, 问题, 問題, 现象, 現象,
        症状, 症狀, 情况, 情況, 坑, 踩坑, ミス, 失敗, 事象, 실수, 문제, 증상, fehler, erreur, problème, symptôme,
        problema, síntoma, erro, errore, ошибка, проблема, lỗi, vấn đề, what was wrong, wrong assumption, 失败模式,
        失敗模式, 何が起きたか, was ist passiert""",
    "cause": """cause, causes, root cause, root causes, why, reason, rationale, why it happened, why it failed,
        why it matters, diagnosis, 根因, 原因, 根本原因, 理由, 为什么, 為什麼, なぜ, 원인, 근본 원인, 이유,
        ursache, grund, warum, pourquoi, cause racine, causa, causa raíz, causa raiz, por qué, причина,
        nguyên nhân, why it was wrong, なぜ問題か, 问题原因, 原因分析""",
    "pattern": """pattern, observation, finding, discovery, correction, user correction, feedback, user feedback,
        模式, 发现, 發現, 纠正, 糾正, パターン, 指摘, 패턴, muster, patrón, padrão, corrección""",
    "summary": """summary, title, what, description, tl dr, 摘要, 总结, 總結, 描述, 概要, 요약, zusammenfassung,
        résumé""",
    "when": """trigger, triggers, when, applies to, applies when, apply when, when to apply, scope, 触发, 觸發,
        触发条件, 觸發條件, 适用, 适用场景, トリガー, 트리거, auslöser, déclencheur""",
    "context": """context, situation, background, scenario, 背景, 场景, 場景, 情境, 上下文, 状況, 상황, 배경, 맥락,
        kontext, contexte, contexto, contesto, контекст""",
    "detail": """details, detail, evidence, impact, consequence, result, outcome, 数据, 數據, 影响, 影響, 详情,
        后果, 結果, 영향, 효과, 效果""",
    "tags": "tags, tag, keywords, 标签, 標籤, 关键词, タグ, 태그",
    "topic": "topic, area, component, module, domain, 主题, 主題, 模块",
    "date": """date, logged, added, recorded, discovered, created, 日期, 时间, 時間, 日付, 날짜, datum, fecha,
        дата""",
    "meta": """metadata, category, type, priority, severity, status, confidence, source, session, author, id, pr,
        commit, ticket, task, phase, file, files, related, related files, files changed, files affected,
        affected files, see also, ref, refs, reference, references, hits, count, occurrences, recurrence count,
        pattern key, first seen, last seen, last updated, updated, promoted, resolved, 分类, 分類, 类别, 状态,
        狀態, 来源, 來源, 文件, 相关文件, 類別, 类型, 類型""",
}
_ROLES = {" ".join(name.split()): role for role, names in _NAMES.items() for name in names.split(",")}

_LABELLED = re.compile(r"[^\w`\"'\[(]{0,8}([^\W\d_][^:：`\n]{0,44})[:：](?!//|:)(?:\*\*|__|[*_](?= |$))? ?")
_BOLD_LABEL = re.compile(r"\W{0,3}?\*\*([^*`\n]{1,40})\*\*(?: ?[—–→-] |$|(?<=\.\*\*) )")
_NEXT_BOLD_LABEL = re.compile(r" (?:[·|→—] )?(?=\*\*[^*`:：]{1,30}(?:[:：]\*\*|\*\*[:：]))")
_NEXT_PLAIN_LABEL = re.compile(r"(?:(?<=[.;]) | [·|→—] | -> |(?<=[。；]))(?=[^\W\d_][^:：`.。]{0,20}[:：])")
# "Rule for next time" and "Fix applied" are a rule and a fix.
_QUALIFIED = re.compile(
    r"(rule|lesson|fix|prevention|root cause|mistake|solution) (?:for|to|going|applied|made|rule)\b.*"
)


class Field(NamedTuple):
    """A labelled part of a lesson. Text without a label has no role."""

    role: Role | None
    label: str
    text: str


def label_of(name: str) -> Role | None:
    """The role of a label, a heading or a column: `Root Cause`, `❌ Mistake`, `问题 (Problem)`, `Fix / Rule`."""
    if len(name) > 48 or "`" in name:
        return None
    name = re.sub(r"[(（].*[)）]|#?\d+\W*$", "", name.lower())
    roles = [_role(" ".join(re.findall(r"[^\W_]+", part))) for part in re.split(r"[/&+]| and ", name)]
    return roles[-1] if all(roles) else None


def _role(name: str) -> Role | None:
    name = re.sub(r"^(?:the|key|my|general|core) (?=..)", "", name)
    qualified = _QUALIFIED.fullmatch(name)
    return _ROLES.get(qualified[1] if qualified else name)


def split_label(line: str) -> Field | None:
    """The field that a line opens, however its label is written."""
    for form in (_LABELLED, _BOLD_LABEL):
        found = form.match(line)
        if not found or not (role := label_of(found[1])):
            continue
        text = line[found.end() :]
        if found[0].count("**") == 1:
            text = text.replace("**", "", 1)  # The bold ran on past the colon.
        return Field(role, found[1].strip("*_. "), text.strip())
    return None


def split_fields(line: str) -> list[Field]:
    """The fields on one line, as in `**Mistake:** … **Rule:** …`."""
    forms = [_NEXT_BOLD_LABEL, _NEXT_PLAIN_LABEL] if split_label(line) else [_NEXT_BOLD_LABEL]
    fields = []
    start = position = 0
    in_code = False
    for begin, end in sorted(gap.span() for form in forms for gap in form.finditer(line)):
        if line.count("`", position, begin) % 2:
            in_code = not in_code
        position = begin
        if begin > start and not in_code and split_label(line[end : end + 60]):
            fields.append(line[start:begin])
            start = end
    return [split_label(text) or Field(None, "", text) for text in [*fields, line[start:]]]
