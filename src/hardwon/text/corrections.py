"""Score how likely a person's turn is to be a correction or a standing instruction.

A turn is reduced to its author's own sentences, and each kind of wording found in them adds evidence. Phrases are
matched as substrings, because compiling as many regexes would cost a hook more than all the rest of its work.
"""

THRESHOLD = 0.41

# Kind of wording: (its likelihood alone, its phrases). `^` and `$` are a sentence's ends, and `…` is a gap inside one.
# Apostrophes are dropped before matching. Weights under THRESHOLD need a second kind of evidence.
_WORDINGS: dict[str, tuple[float, str]] = {
    "request to record a rule": (0.85, """
        remember that | remember this | remember to | ^ remember | please remember | keep in mind | make a note |
        note to self | to memory | your memory | as a rule | a rule that | a rule to | new rule | dont forget |
        add … RULEBOOK | update … RULEBOOK | put … RULEBOOK | note … RULEBOOK | document … RULEBOOK | write … down |
        merk dir | recuerda | souviens-toi | lembre | запомни"""),
    "standing rule": (0.8, """
        from now on | going forward | in the future | in future | next time | ^ always | , always | and always |
        please always | should always | must always | we always | you always | to always | ^ never | , never |
        and never | please never | should never | must never | we never | to never | dont ever | whenever you |
        every time you | each time you | any time you | anytime you | ab jetzt | ab sofort | in zukunft | niemals |
        ^ immer | bitte immer | ^ nie | a partir de ahora | de ahora en adelante | siempre | nunca | désormais |
        à partir de maintenant | dorénavant | ^ toujours | utilise toujours | jamais | a partir de agora | sempre |
        всегда | никогда | впредь"""),
    "repeated mistake": (0.75, """
        i told you | i already told | i already said | i said | i asked you | i just said | how many times | you keep |
        you always | you again | you still | once again | ^ again , | same mistake | second time | third time |
        as i mentioned | we agreed | we discussed | we decided | we said | we just … said | we talked about |
        schon wieder | hab dir gesagt | te dije | ya te | je tai dit | já disse | я же | опять"""),
    "appeal to standing instructions": (0.6, """
        RULEBOOK | your instructions | your rules | your directions | you have … instructions | you have … directions |
        you have … rules | follow … instructions | follow … rules | follow … convention | follow … conventions |
        follow … pattern | follow … patterns | follow them | style guide | guidelines | thats what … for |
        thats why we"""),
    "house convention": (0.65, """
        we use | we dont use | we do not use | we only use | we prefer | we dont do | we dont want | we dont support |
        we dont ever | we dont put | we dont commit | we dont keep | we dont allow | we only | we avoid |
        we usually | we normally | we generally | we typically | our convention | the convention | by convention |
        our standard | our style | our policy | this repo uses | this project uses | this codebase uses |
        wir nutzen | wir benutzen | wir verwenden | usamos | on utilise | nous utilisons | мы используем"""),
    "prohibition": (0.6, """
        ^ dont | ^ do not | , dont | , do not | please dont | please do not | but dont | but do not | and dont |
        and do not | just dont | ^ avoid | please avoid | stop using | stop doing | stop adding | stop trying |
        stop making | stop asking | stop running | stop changing | stop putting | stop writing | stop creating |
        you shouldnt | you should not | must not | not allowed to | not supposed to | ^ no more | lets not |
        ^ bitte nicht | ^ bitte kein | ^ bitte keine | hör auf | no uses | no hagas | deja de | nutilise pas |
        nutilisez pas | ne fais pas | arrête de | não use | não faça | pare de | не используй | не надо | не делай"""),
    "blame": (0.58, """
        why did you | why didnt you | why are you | why do you | why would you | why have you | why arent you |
        you missed | you forgot | you didnt | you did not | you havent | you broke | you ignored | you skipped |
        you should have | you shouldve | you were supposed | you misunderstood | youre wrong | you are wrong |
        youre not | you are not | not what i | i didnt ask | i did not ask | i didnt say | i never | i meant |
        thats wrong | this is wrong | that is wrong | ^ thats not | ^ that is not | thats incorrect |
        ^ wrong | the wrong way | not how we | not the way | not correct | did you even |
        you cant just | you just … without |
        du hast … vergessen | warum hast du | das ist falsch | ^ falsch | olvidaste | por qué has | está mal |
        tu as oublié | pourquoi as-tu | cest faux | você esqueceu | está errado | ты забыл | неправильно | зачем ты"""),
    "replacement": (0.52, """
        use … , not | use … and not | use … instead | instead … use | use … rather than | ^ use … not | prefer … over |
        nimm … statt | nutze … statt | verwende … statt | nimm … nicht | anstatt | en vez de | en lugar de |
        usa … , no | au lieu de | utilise … , pas | plutôt que | em vez de | ao invés de | use … , não |
        вместо | а не"""),
    "refusal": (0.5, """
        ^ no , | ^ no $ | ^ nope | ^ no no | ^ nah | ^ no use | ^ no we | ^ no i | ^ no you | ^ no dont | ^ no thats |
        ^ nein | ^ non , | ^ não , | ^ нет , | ^ stop $ | ^ stop ,"""),
    "preference": (0.45, """
        i prefer | id prefer | i would prefer | id rather | i would rather | i dont like | i dont want | i do not want |
        i hate | ^ prefer | i want you to | ich bevorzuge | prefiero | je préfère | prefiro"""),
    "negative norm": (0.42, """
        shouldnt | should not | should only | no need | dont need | supposed to | ^ only use | belongs in | belong in |
        doesnt belong | dont belong | is unnecessary | ^ too many | ^ too much"""),
    "where and how things are done": (0.35, """
        ^ use | ^ just use | ^ please use | should use | should live | should go | should be in | should follow |
        should be named"""),
    "exasperation": (0.4, "wtf | wth | ffs | dude | come on | seriously | dumb | stupid | ugh | whoa"),
    "contrast": (0.35, "instead | rather than | , not | ^ not | statt"),
    "norm": (0.3, "should | must | you need to | you have to | need to be | needs to be | has to be | you can just"),
    "reminder": (0.25, "make sure | makes sure | be sure | ensure | fyi | note that"),
    "generality": (0.3, """
        always | never | whenever | every time | everywhere | in general | by default | consistent | consistently |
        convention | conventions | when you | before you | after you | when we | in this repo | in this project |
        in this codebase | like the other | like the others | same as | same way | existing pattern | idiomatic"""),
    "objection": (0.12, "^ actually | ^ wait | ^ but | ^ hmm | wrong | still | again | why | revert | undo"),
}  # fmt: skip

# Scripts without spaces between words, matched anywhere in a sentence.
_CJK_WORDINGS: dict[str, tuple[float, str]] = {
    "standing rule": (0.8, """
        记住 記住 以后 以後 今后 永远 始终 一律 总是 下次 今後 これからは 必ず 常に 覚えて 앞으로 항상 절대 기억해"""),
    "repeated mistake": (0.75, "说过 說過 又错 怎么又 何度も 言ったでしょ 前にも言 말했잖"),
    "house convention": (0.65, "我们用 我们使用 我們用 项目用 项目使用 うちでは ここでは 우리는"),
    "prohibition": (0.6, "不要 别用 别再 別用 禁止 不许 不准 ないで 使うな やめて 지마 마세요 말아"),
    "blame": (0.58, """
        不对 不對 错了 錯了 你忘 你漏 为什么你 你为什么 違う 違います 間違 忘れてる 아니야 아니요 아니, 틀렸 잘못"""),
    "replacement": (0.52, "而不是 不是用 改用 ではなく じゃなく 代わりに 말고 대신 아니라"),
}  # fmt: skip

# These look like the wordings above and mean something else. They are removed first.
_HARMLESS = """
    never mind | no worries | no problem | no , thanks | no thanks | no , thank you | dont worry | do not worry |
    dont know | dont mind | dont care | dont think | dont see | dont remember | do you remember | i remember |
    no , thats fine | no , thats all | no , thats it | no , its fine | thats not bad | why dont you | why not |
    nein , danke | nein danke | non , merci | no , gracias | não , obrigado | нет , спасибо | as always |
    thank you again"""

# Any mention of a file of standing instructions is reduced to one word, RULEBOOK.
_RULEBOOKS = ("claude.md", "claudemd", "claude md", "agents.md", "gemini.md", "lessons.md", "cursorrules")
_AGENTS_PLAN = "Implement the following plan:"  # Claude Code hands the agent its own plan as the person's turn
_ONLY_IF_STATED = ("house convention", "standing rule", "negative norm", "replacement")
# A customer refuses, prefers and replaces things all the time, and it is about the order. These are about the agent.
_OF_CONDUCT = (
    *("request to record a rule", "standing rule", "repeated mistake", "appeal to standing instructions"),
    *("house convention", "prohibition", "blame"),
)
_ABOUT_THEMSELVES = ("i", "ill", "im", "ive", "id", "my")
_POINTERS = ("it", "that", "this", "them")
_OCCASIONS = frozenset("again before if unless until when whenever without".split())
_PROPOSALS = tuple(f" ^ {words} " for words in ("can you", "can we", "could you", "could we", "should we", "how about"))
# A rule is stated in a line or two. The same "should" in a long turn or a question is part of a task.
_BRIEF_WEIGHT = 0.15
_MAX_BRIEF_LENGTH = 160
_MAX_READ = 3000
_PUNCTUATION = str.maketrans({
    **dict.fromkeys("'’‘ʼ*_"), **dict.fromkeys('()[]"“”«»¡¿^$…', " "), **dict.fromkeys(",;，、—–", " , "),
    **dict.fromkeys("!。！", "\n"), **dict.fromkeys("?？", " ?\n"),
})  # fmt: skip
_FILLERS = frozenset("- • , ok okay and also so oh well yes yeah now then".split())
_PASTED_STARTS = (">", "$ ", "#", "//", "|", "+", "@@", "at ", "File ", "Traceback", "E  ", "[", "{", "<", "⎿", "│")
_LOG_LEVELS = ("error:", "warning:", "fatal:", "hint:", "npm err", "npm warn", "exception:")
_MEANT_TO_FAIL = (
    *("should fail", "must fail", "to fail", "expect a fail"),
    *("a failing test", "failing tests first", "reproduc", "tdd"),
)


def likelihood(text: str) -> float:
    """How likely the turn is to be a correction, from 0 to 1. Standing rules score above complaints."""
    if text.startswith(_AGENTS_PLAN):
        return 0
    sentences = _sentences(_own_words(text))
    doubt = 1.0
    for weight in _evidence(sentences):
        doubt *= 1 - weight
    return round(1 - doubt, 3)


def lasts(text: str) -> float:
    """Rank a correction by how likely it is to hold in later sessions. A long one is mostly about its own task."""
    size = max(len(text), _MAX_BRIEF_LENGTH) / _MAX_BRIEF_LENGTH
    return likelihood(text) / float(size**0.35) * (0.8 if "?" in text else 1)


def is_correction(text: str) -> bool:
    """Whether the turn is worth a nudge to call `remember`."""
    return likelihood(text) >= THRESHOLD


def is_about_conduct(text: str) -> bool:
    """Whether a turn finds fault with the agent or sets it a rule, and does not just say what its author wants."""
    # "Can you still help?" finds no fault, and "I'll have it ready next time" sets no rule.
    sentences = [each for each in _sentences(_own_words(text)) if not each.startswith(_PROPOSALS)]
    # "That's wrong" corrects the agent, unless the turn is about its author's own details.
    is_personal = any(word in _ABOUT_THEMSELVES for each in sentences for word in each.split())
    clauses = (clause for each in sentences for clause in _clauses(each))
    complaints = "\n".join(each for each in clauses if not is_personal or {"you", "youre"} & set(each.split()))
    stated = (clause for each in sentences if not _proposes(each) for clause in _clauses(each))
    orders = "\n".join(clause for clause in stated if not _is_for_this_case(clause))
    for kind in _OF_CONDUCT:
        read = complaints if kind in ("repeated mistake", "blame") else orders
        if any(_occurs(phrase.strip(), read) for phrase in _WORDINGS[kind][1].split("|")):
            return True
    return False


def _clauses(sentence: str) -> list[str]:
    """Each in the form of a sentence, less what its author says that they will do, or are, or have."""
    parts = (f" {part} ".replace(" i will ", " ill ").partition(" ill ")[0] for part in sentence[3:-3].split(" , "))
    clauses = (words for words in map(str.split, parts) if words)
    return [f" ^ {' '.join(words)} $ " for words in clauses if words[0] not in _ABOUT_THEMSELVES or "you" in words]


def _is_for_this_case(clause: str) -> bool:
    """The order "Don't cancel it" is for one case. "Don't cancel it without asking" says when, and so may be a rule."""
    _, forbids, rest = clause.replace(" do not ", " dont ").partition(" dont ")
    verb, thing, *more = [*rest.split(), "", ""]
    return bool(forbids) and verb != "forget" and thing in _POINTERS and _OCCASIONS.isdisjoint(more)


def _evidence(sentences: list[str]) -> list[float]:
    """The weight of each kind of wording that occurs."""
    text = "\n".join(sentences)
    stated = "\n".join(sentence for sentence in sentences if not _proposes(sentence))
    weights = [
        weight
        for kind, (weight, phrases) in _WORDINGS.items()
        if any(_occurs(phrase.strip(), stated if kind in _ONLY_IF_STATED else text) for phrase in phrases.split("|"))
    ]
    if weights and len(text) <= _MAX_BRIEF_LENGTH and "?" not in text:
        weights.append(_BRIEF_WEIGHT)
    if not text.isascii():
        joined = text.replace(" ", "").replace("要不要", "").replace("对不对", "").replace("不要紧", "")
        weights += [weight for weight, words in _CJK_WORDINGS.values() if any(word in joined for word in words.split())]
    return weights


def _proposes(sentence: str) -> bool:
    """Whether it asks, or sets a task. "Can we use X" and "so we don't break it" state no rule of the house."""
    return sentence.endswith("? $ ") or sentence.startswith(_PROPOSALS)


def _occurs(phrase: str, text: str) -> bool:
    before, gap, after = phrase.partition(" … ")
    if f" {before} " not in text:
        return False
    if not gap:
        return True
    return any(f" {after} " in " " + sentence.partition(f" {before} ")[2] for sentence in text.split("\n"))


def _own_words(text: str) -> str:
    """The turn without code, logs and quotations. Of a huge one, only the ends: people write around what they paste."""
    if len(text) > _MAX_READ:
        half = _MAX_READ // 2
        fence = "\n```\n" if text.count("```", half, -half) % 2 else "\n"
        text = text[:half] + fence + text[-half:]
    prose = "\n".join(text.split("```")[::2])
    lines = (line.replace("“", '"').replace("”", '"') for line in prose.splitlines() if not _is_pasted(line))
    return "\n".join(_without_spans(_without_spans(line, "`"), '"') for line in lines)


def _is_pasted(line: str) -> bool:
    stripped = line.strip()
    if stripped.startswith(_PASTED_STARTS) or stripped.endswith(("{", "}", ");")):
        return True
    head = stripped[:40].lower()
    is_timestamped = head[:2].isdigit() and head[:25].count(":") >= 2
    return is_timestamped or any(level in " ".join(head.split()[:2]) for level in _LOG_LEVELS)


def _without_spans(line: str, mark: str) -> str:
    """Put a neutral word for whatever stands between two `mark`s. If they do not pair up, drop only the marks."""
    parts = line.split(mark)
    return " x ".join(parts[::2]) if len(parts) % 2 else line.replace(mark, " ")


def _sentences(text: str) -> list[str]:
    """Each sentence as ` ^ lower-case words $ `, so that a padded phrase matches whole words only."""
    text = text.lower().translate(_PUNCTUATION).replace("\n", " \n") + " "
    for name in _RULEBOOKS:
        text = text.replace(name, " RULEBOOK ")
    for mark, replacement in ((". ", "\n"), (": ", "\n"), (" - ", " , "), (" -- ", " , ")):
        text = text.replace(mark, replacement)
    text = "\n".join(f" {' '.join(line.strip(' .').split())} " for line in text.split("\n"))
    for phrase in _HARMLESS.split("|"):
        text = text.replace(f" {phrase.strip()} ", " ok ")
    sentences = []
    for line in text.split("\n"):
        words = line.split()
        start = next((index for index, word in enumerate(words) if word not in _FILLERS), None)
        if start is not None:
            sentences.append(f" ^ {' '.join(words[start:])} $ ")
    return sentences


def meant_to_fail(words: str) -> bool:
    """Whether a person or an agent says that a test ought to fail."""
    return any(sign in words.lower() for sign in _MEANT_TO_FAIL)
