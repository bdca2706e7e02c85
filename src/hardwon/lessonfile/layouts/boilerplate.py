"""What is in a lessons file without being a lesson: placeholders, directions for using it, reference material."""

import re

from hardwon.lessonfile.layouts.titles import is_directive, read_title

_MAX_PLACEHOLDER_LENGTH = 400


def _any_of(*forms: str) -> re.Pattern[str]:
    return re.compile("|".join(forms), re.I)


_CODE_SPAN = re.compile(r"`[^`\n]*`")
_SLOT = re.compile(r"\[[^\[\]\n]*\](?!\()|<[^<>\n]*>|\{[^{}\n]*\}|[(（][^()（）\n]*[)）]")
_DATE_SLOT = _any_of(
    r"\W{0,8}(?:[\w-]{1,8}\W{1,4})?(?:YYYY\W?MM\W?DD|AAAA-MM-(?:JJ|DD))(?! (?:is|not|dates?|format|for)\b)",
    r"\W{0,8}[\[<{](?:date|datum|fecha|data|日期|日付|날짜)[\]>}]",
)
_NOTHING_YET = _any_of(
    r"(?:none|nothing|empty|n/?a|tbd|todo|placeholder|x+|coming soon|なし|없음|无|無)\W*$",
    r"(?:none|nothing|empty)(?: \w+){0,2} (?:yet|so far)\b",
    r"no (?:\w+ ){0,2}(?:lessons|entries|learnings|corrections|mistakes|items)(?:\W*$| (?:\w+ ){0,3}(?:yet|so far))",
    r"no (?:lessons|entries|learnings|corrections) (?:recorded|logged|captured)",
    r"(?:to|will) be (?:added|filled|populated|updated|documented)|(?:add|describe|insert) .{0,40}\bhere\W*$",
    r"暂无|暫無|尚无|尚無|待补充|待補充|まだ(?:あり|なし)|아직 없|noch keine",
    r"aucune? .{0,30}(?:pour l|pour le moment|encore)|(?:aún|todavía) no hay",
    # What a template says in the place of a field's value.
    r"(?:what (?:went wrong|happened|was|to do|you|we|i did|i was)|why (?:it|this|did)|how to (?:avoid|prevent|fix)"
    r"|(?:a )?(?:short|brief|one.line) (?:title|description|summary)|description of|the rule (?:to|that)|lesson title)"
    r"[^.`:,]{0,45}$",
)
_WITHDRAWN = re.compile(r"\[(?:OBSOLETE|SUPERSEDED|RETIRED)\b|^~~[^~]+~~")
_DIRECTIONS = _any_of(
    r"^\W*(?:this (?:file|document|log|section)\b|last updated|append.only (?:log|list|file|record)|append.only\W*$)",
    r"^\W*(?:(?:entry )?format|template)\W{0,3}:\W{0,3} (?:`?\W*(?:date|yyyy)|`-|[\[<])",
    r"^\W*(?:purpose|categories)\W{0,3}:",
    r"^\W*(?:(?:each|every|one) lesson|(?:each|every) entry (?:should|must|has|is)|lessons (?:are|will|go)\b)",
    r"^\W*(?:newest (?:first|last|at|on|entries)|review(?:ed)? at (?:the )?(?:session|start))",
    r"\b(?:review|read|update|append to|add to|keep|consult) (?:this(?: file| list| document)?|these(?: lessons)?)"
    r" (?:at|before|after|when|whenever|on|every|short)\b",
    r"\b(?:add|append|record|capture|log|document)\w* (?:\w+ ){0,3}"
    r"(?:lessons?|learnings?|entry|entries|patterns?|corrections?) (?:\w+ ){0,2}(?:here|below)\b",
    r"^\W*(?:本文件|此文件|本文档|このファイル|이 파일|ce fichier|este archivo|diese datei)",
)
_ABOUT_LESSONS = _any_of(
    r"\b(?:lessons?|learnings?|corrections|this file|session start|leçons|lecciones|lições|lektionen)\b",
    r"\brules for myself\b|\brepeat\w* (?:the same |an? |past )?(?:mistake|error)|\bsame mistakes?\b",
    r"^\W*format\W{0,3}:|教[训訓]|纠正|糾正|교훈|ce fichier|este archivo|diese datei",
)
_MAYBE_ABOUT_LESSONS = _any_of(
    r"\b(?:learned|correction|mistakes|patterns|gotchas|entries|entry|discover\w+|insights)\b|[记記][录錄録]|기록"
)
_SHOWS_FORMAT = _any_of(
    r"\b(?:format|template|(?:each|an?) (?:entry|lesson)|how to use|usage|structure|examples?)\b|格式|形式|형식"
)
_SKIPPED_HEADING = _any_of(
    r"(?:table of )?contents|toc|(?:quick |lessons? |topic )?index|legend|categories|status definitions",
    r"(?:(?:entry|lessons?|log|file) )?(?:format|template)(?: for .*)?|(?:example|template)(?: entry)?[:：].*",
    r"examples?(?: entry| entries| lesson| format)?|how (?:this|it)(?: \w+)? works|when to (?:update|add|record)\b.*",
    r"how to (?:use|add|write|update|maintain|read|record)(?: (?:this|these|(?:a |an |new )*(?:lesson|entr))\w*\b.*)?",
    r"usage|instructions|purpose|about(?: this .*)?|overview|introduction|maintenance|original prompt|licen[cs]e",
    r"(?:key|related) files|files (?:changed|modified)|references|links|resources|see also|vocabulary|glossary",
    r"change ?log|what changed\b.*|next steps|todo|open questions|statistics|stats",
    r"目[录錄次]|索引|(?:[记記][录錄])?格式|模板|使用[说說]明|使用方法|使い方|フォーマット|テンプレート|목차|형식|사용법",
    r"formato|plantilla|vorlage|inhalt|beispiel(?:.eintrag)?",
)
_LINK_ONLY = re.compile(r"\W{0,8}(?:\[[^\[\]]*\]\([^()]*\)\W{0,8}|https?://\S+)")


def is_placeholder(text: str) -> bool:
    """Whether the text only marks where something is to be written."""
    if len(text) > _MAX_PLACEHOLDER_LENGTH:
        return False
    filled = _SLOT.sub("", _CODE_SPAN.sub("code", text))
    words = re.sub(r"^[^\w`]+|^_+\W*", "", text)
    return not any(map(str.isalnum, filled)) or bool(_DATE_SLOT.match(text) or _NOTHING_YET.match(words))


def is_boilerplate(text: str) -> bool:
    """Whether the text is a placeholder, a bare link, struck out, or directions for keeping the file."""
    start = text[:_MAX_PLACEHOLDER_LENGTH]
    return is_placeholder(text) or bool(
        _LINK_ONLY.fullmatch(text) or _WITHDRAWN.match(start) or _DIRECTIONS.search(start.partition("\n")[0])
    )


def is_preamble(text: str) -> bool:
    """Whether a paragraph at the top of a file talks about the file."""
    words = _CODE_SPAN.sub("", text)
    return bool(_ABOUT_LESSONS.search(words) or (_MAYBE_ABOUT_LESSONS.search(words) and not is_directive(words)))


def is_caption(text: str) -> bool:
    """Whether a paragraph is a line in italics that says what its section is for."""
    return bool(re.fullmatch(r"_[^_]+_|\*[^*]+\*", text)) and not is_directive(text)


def is_lead_in(text: str) -> bool:
    return text.rstrip("*_").endswith((":", "："))


def introduces_template(text: str) -> bool:
    """Whether the list after this paragraph shows how to write an entry."""
    return is_lead_in(text) and bool(_SHOWS_FORMAT.search(text[-80:]))


def is_skipped_heading(heading: str) -> bool:
    name = re.sub(r"[(（][^()（）]*[)）]", "", read_title(heading).text).strip()
    # "[Testing]" is a topic, where "[Short title]" is a slot.
    is_slot = name and not re.fullmatch(r"\[(?!(?i:title|category|topic))[\w-]+\]", name) and is_placeholder(name)
    return bool(is_slot or _DATE_SLOT.match(heading) or _WITHDRAWN.search(heading) or _SKIPPED_HEADING.fullmatch(name))
