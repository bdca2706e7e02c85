"""What is in a lessons file without being a lesson: placeholders, directions for using it, reference material."""

import re

from hardwon.capture.layouts.outline import Section
from hardwon.capture.layouts.titles import is_directive, read_title, word_count

_CODE_SPAN = re.compile(r"`[^`\n]*`")
_SLOT = re.compile(r"\[[^\[\]\n]*\](?!\()|<[^<>\n]*>|\{+[^{}\n]*\}+|[(（][^()（）\n]*[)）]")
_DATE_SLOT = re.compile(r"\W*(?:[\w-]{0,8}\W+)?(?:YYYY\W?MM\W?DD|AAAA-MM-(?:JJ|DD)|(?<=[\[<{])date[\]>}])", re.I)
_NOTHING_YET = re.compile(
    r"\W*(?:(?:none|nothing|empty|n/?a|tbd|todo|placeholder|x+|coming soon)\W*$|(?:none|nothing|empty)(?: \w+){0,2} (?:yet|so far)\b"
    r"|no (?:\w+ ){0,2}(?:lessons|entries|learnings|corrections|mistakes|items)\b(?:\W*$| (?:\w+ ){0,3}(?:yet|so far)| recorded)"
    r"|to be (?:added|filled|populated|updated|documented)|(?:add|describe|insert) .{0,40}\bhere\W*$"
    r"|(?:暂无|暫無|尚无|尚無|待补充|待補充|まだ(?:あり|なし)|아직 없|noch keine|aucune? .{0,30}(?:pour|encore)|(?:aún|todavía) no hay)"
    r"|(?:なし|없음|无|無)\W*$)",
    re.I,
)
# What a template says in the place of a field's value.
_PROMPT = re.compile(
    r"\W*(?:what (?:went wrong|happened|was|to do|you|we|i did|the)|why (?:it|this|did)|how to (?:avoid|prevent|fix)"
    r"|(?:a )?(?:short|brief|one.line) (?:title|description|summary)|description of|the rule (?:to|that)|lesson title)"
    r"[^.`]{0,60}\W*$",
    re.I,
)
_DIRECTIONS = re.compile(
    r"^\W*(?:this (?:file|document|log|section)|(?:entry )?format\W{0,3}:|template\W{0,3}:|purpose\W{0,3}:|last updated|append.only"
    r"|(?:each|every|one) (?:entry|lesson)|newest (?:first|last|at|on|entries)|(?:lessons|entries) (?:are|will|go)\b)"
    r"|\b(?:review|read|update|append to|add to|keep|consult) (?:this(?: file| list| document)?|these)"
    r" (?:at|before|after|when|whenever|on|every|short)\b|^\W*review(?:ed)? at (?:the )?(?:session|start)"
    r"|\b(?:add|append|record|capture|log|document)\w* (?:\w+ ){0,3}(?:lessons?|learnings?|entry|entries|patterns?|corrections?)"
    r" (?:\w+ ){0,2}(?:here|below)\b|^\W*(?:本文件|此文件|本文档|このファイル|이 파일|ce fichier|este archivo|diese datei)",
    re.I,
)
_ABOUT_LESSONS = re.compile(
    r"\b(?:lessons?|learnings?|learned|corrections?|mistakes|patterns|gotchas|entries|entry|discover\w+|insights|this file"
    r"|session start|format|leçons|lecciones|lições|lektionen)\b|教[训訓]|[记記][录錄録]|纠正|糾正|교훈|기록",
    re.I,
)
_SHOWS_FORMAT = re.compile(
    r"\b(?:format|template|each (?:entry|lesson)|how to use|usage|structure)\b|格式|形式|형식", re.I
)
_SKIPPED_HEADING = re.compile(
    r"(?:(?:table of )?contents|toc|(?:quick |lessons? |topic )?index|(?:(?:entry|lessons?|log|file) )?(?:format|template)s?(?: for .*)?"
    r"|examples?(?: entry| entries| lesson| format)?|how to (?:use|add|write|update|maintain|read|record)(?: (?:this|these|a|an|new|lessons|entries)\b.*)?"
    r"|how (?:this|it)(?: \w+)? works|when to (?:update|add|record|write)\b.*|usage|instructions|purpose|about(?: this .*)?|overview|introduction"
    r"|legend|categories|status definitions|maintenance|(?:key|related) files|files (?:changed|modified)|references|links|resources|see also"
    r"|vocabulary|glossary|original prompt|change ?log|what changed\b.*|next steps|todo|open questions|statistics|stats|licen[cs]e"
    r"|目[录錄次]|索引|(?:[记記][录錄])?格式|模板|使用[说說]明|使用方法|使い方|フォーマット|テンプレート|목차|형식|사용법|formato|plantilla|vorlage|inhalt)",
    re.I,
)
_REFERENCE_HEADING = re.compile(
    r"\b(?:structure|layout|stack|commands|scripts|setup|installation|quick ?(?:start|reference)|getting started"
    r"|project overview|directories|environment variables|dependencies|endpoints)\b|技[术術][栈棧]|目[录錄][结結][构構]|常用命令",
    re.I,
)
_RULES_HEADING = re.compile(
    r"lesson|learn|mistake|gotcha|pitfall|\brules?\b|convention|guideline|principle|constraint|practice|anti.?pattern|style"
    r"|known issues|not to do|don['’]?ts?\b|\bnever\b|\balways\b|important|critical|boundaries|教[训訓]|[规規][则則范範]|[约約]定|[红紅][线線]|坑|注意|ルール|규칙",
    re.I,
)
_INSTRUCTIONS_TITLE = re.compile(r"\b(?:CLAUDE|AGENTS?|GEMINI|SKILL)\.md|(?i:\binstructions\b|repository guidelines)")
_LINK_ONLY = re.compile(r"\W*(?:\[[^\[\]]*\]\([^()]*\)|https?://\S+)\W*")
_LISTING = re.compile(r"\W{0,2}`[^`]+`\W{0,2}(?::| [—–-] |$)")


def is_placeholder(text: str) -> bool:
    """Whether the text only marks where something is to be written."""
    if len(text) > 400:
        return False
    filled = _SLOT.sub("", _CODE_SPAN.sub("code", text))
    return not any(map(str.isalnum, filled)) or any(form.match(text) for form in (_NOTHING_YET, _DATE_SLOT, _PROMPT))


def is_boilerplate(text: str) -> bool:
    """Whether the text is a placeholder, a bare link, or directions for keeping the file."""
    return is_placeholder(text) or bool(_LINK_ONLY.fullmatch(text) or _DIRECTIONS.search(text[:300]))


def is_preamble(text: str) -> bool:
    """Whether a paragraph at the top of a file talks about the file."""
    return bool(_ABOUT_LESSONS.search(_CODE_SPAN.sub("", text)))


def is_caption(text: str) -> bool:
    """Whether a paragraph is a line in italics that says what its section is for."""
    return bool(re.fullmatch(r"_[^_].*_|\*[^*].*\*", text)) and not is_directive(text)


def introduces_template(text: str) -> bool:
    """Whether the list after this paragraph shows how to write an entry."""
    return text.rstrip("*_").endswith((":", "：")) and bool(_SHOWS_FORMAT.search(text[-80:]))


def is_skipped_heading(heading: str) -> bool:
    name = re.sub(r"[(（].*[)）]", "", read_title(heading).text).strip()
    is_template = _DATE_SLOT.match(heading) or (
        name and not re.fullmatch(r"\[[\w -]+\]", name) and is_placeholder(name)
    )
    return bool(is_template or _SKIPPED_HEADING.fullmatch(name) or re.match(r"(?i)(?:example|template)[:：]", name))


def is_instructions(root: Section, front_matter: str) -> bool:
    """Whether this is a CLAUDE.md, a SKILL.md or the like, in which most of the text is not a lesson."""
    title = root.children[0].heading if root.children else ""
    if _INSTRUCTIONS_TITLE.search(title):
        return True
    if not title or read_title(title).is_generic:
        return False
    headings = (section.heading for section in root.descendants() if word_count(section.heading) <= 3)
    return is_skill(front_matter) or (root.children[0].level == 1 and any(map(is_reference_heading, headings)))


def is_skill(front_matter: str) -> bool:
    return {"name", "description"} <= set(re.findall(r"^(\w+):", front_matter, re.M))


def is_reference_heading(heading: str) -> bool:
    return bool(_REFERENCE_HEADING.search(heading)) and not is_rules_heading(heading)


def is_rules_heading(heading: str) -> bool:
    return bool(_RULES_HEADING.search(heading))


def is_listing(text: str) -> bool:
    """Whether the text is a path or a command with its description."""
    return bool(_LISTING.match(text))
