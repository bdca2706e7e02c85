"""Secrets that are known by their label: `DB_PASSWORD=…`, `"token": "…"`, `--api-key …`, "the password is …".

The surer the label, the less the value has to look like a secret. Any literal will do after `password=`; after a bare
`key:` it must look generated.
"""

import re
from collections.abc import Iterator
from typing import Literal

from hardwon.sanitize.secrets import LABEL_HINTS, Finding
from hardwon.sanitize.values import VALUE, is_code, is_stand_in, looks_generated, value_span

Strength = Literal["password", "secret", "weak"]

_PASSWORDS = tuple(
    "password passwd passphrase passcode passwort kennwort contraseña senha пароль 密码 密碼 口令 パスワード 비밀번호".split()
)
_SHORT_PASSWORDS = frozenset(("pass", "pw", "pwd", "passe", "sshpass", "dbpass", "requirepass", "storepass", "keypass"))
_SECRETS = tuple(
    "secret token credential credentials apikey accesskey secretkey privatekey authkey schlüssel токен ключ "
    "密钥 密鑰 秘钥 令牌 トークン キー 토큰".split()
)
_WEAK = frozenset("key keys auth authorization session sessionid sig signature salt secrets tokens cookie".split())
_SECRET_KEYS = frozenset(
    "api access secret private signing encryption master license auth client app account admin service subscription "
    "shared ssh deploy jwt hmac session".split()
)
_PLAIN_KEYS = frozenset("public pub cache primary foreign sort partition idempotency lookup row object s3 host".split())
# After one of these the name is about a secret and does not hold one: `token_url`, `PASSWORD_FILE`, `max_tokens`.
_ABOUT = frozenset(
    "file path dir url uri endpoint name names id ids type kind count length len size limit ttl expiry expires at "
    "env var header field label ref arn policy algorithm hasher hashers format stdin error version sha".split()
)
_LINKS = frozenset(
    "is was be should now to set as here my the its it's currently still just ist lautet war es est é это - -- → -> = "
    "changed reset updated".split()
)
_OWNER_LINKS = frozenset(("for", "of", "on", "für", "de", "du", "para", "для"))
# What people say about a password, as opposed to what it is.
_PREDICATES = frozenset(
    "wrong correct incorrect invalid valid secret secure insecure strong simple unknown public private unique visible "
    "present absent common random blank broken different shown known given written hidden stale there right fine "
    "plaintext mandatory necessary sensitive short enough elsewhere below above somewhere nowhere important unsafe "
    "falsch richtig korrekt geheim abgelaufen ungültig sicher unsicher erforderlich incorrecta".split()
)

_ASSIGNS = r"""["'`*\]]{0,3}(?:: ?(?:str|string|String) (?==))?[ \t]{0,20}(?::=|=>|[=:：](?![=:])|>(?=[^\s<]+</))(?:\*\*(?= ))?"""
_LONGEST_NAME = 60


def find_labelled(text: str, lowered: str) -> Iterator[Finding]:
    for start, end in _names(lowered):
        name = text[start:end]
        strength = _strength(name)
        if strength:
            yield from _assigned(text, name, end, strength) or _in_prose(text, name, end, strength)


def _names(lowered: str) -> Iterator[tuple[int, int]]:
    """Each name with a hint in it. In scripts without spaces, the hint alone is the name."""
    for hint in LABEL_HINTS:
        end = 0
        while (start := lowered.find(hint, end)) >= 0:
            end = start + len(hint.rstrip("="))
            if hint < "\u3000":
                first, last = max(start - _LONGEST_NAME, 0), min(end + _LONGEST_NAME, len(lowered))
                while start > first and _is_in_name(lowered[start - 1]):
                    start -= 1
                while end < last and _is_in_name(lowered[end]):
                    end += 1
            yield start, end


def _is_in_name(character: str) -> bool:
    return character in "_-" or (character.isalnum() and character < "\u3000")


def _strength(name: str) -> Strength | None:
    spaced = "".join(f" {b}" if a.islower() and b.isupper() else b for a, b in zip(" " + name, name, strict=False))
    words = [word.rstrip("0123456789") for word in spaced.lower().replace("-", " ").replace("_", " ").split()]
    for index in reversed(range(len(words))):
        word, before, is_last = words[index], words[index - 1] if index else "", not any(words[index + 1 :])
        if word in _ABOUT or (word == "key" and before in _PLAIN_KEYS):
            return None
        if word.endswith(_PASSWORDS) or (word in _SHORT_PASSWORDS and (before or name.startswith("-"))):
            return "password" if is_last else "secret" if len(word) > 4 else "weak"
        if word.endswith(_SECRETS) or word in _SHORT_PASSWORDS or (word == "key" and before in _SECRET_KEYS):
            return "secret" if is_last else "weak"
        if word in _WEAK:
            return "weak"
    return None


def _assigned(text: str, name: str, position: int, strength: Strength) -> list[Finding]:
    """The value given to `name` by `=`, `:`, an XML tag or, if `name` is a flag, a space."""
    ahead = text[position : position + 32]
    is_flag = name.startswith("-") and ahead.startswith((" ", '", ', '","'))
    if not is_flag and not any(sign in ahead for sign in "=:：>"):
        return []
    sign = re.compile(r'",| ' if is_flag else _ASSIGNS).match(text, position, position + 300)
    match = sign and re.compile(rf"[ \t]{{0,20}}(?:{VALUE})").match(text, sign.end())
    if not sign or not match:
        return []
    start, end = value_span(match)
    is_bare = match.lastindex == 4
    if is_bare:
        # The next parameter of a URL, call or connection string is no part of the value.
        following = re.search(r"[&;,][A-Za-z_]{2,40}=|</|[，。、]", text[start:end])
        end = start + following.start() if following else end
    value = text[start:end]
    is_tight = sign[0] == "=" and start - sign.end() <= (0 if is_bare else 1)
    is_next_word = is_bare and ((is_flag and value.startswith("-")) or (sign[0] == "=" and not is_tight))
    if is_stand_in(value) or (is_next_word and not looks_generated(value)):
        return []
    if is_flag or (is_tight and name.isupper()):
        is_literal = not (value.replace("_", "").isalpha() and value.isupper()) and (
            is_tight or strength == "password" or len(value) > 7
        )
    elif is_bare:
        if is_code(value):
            return []
        ends_entry = text[end : end + 2].strip(" \t")[:1] in ("", "\n", "\r", "#", "&", ";", '"', "'")
        is_literal = (is_tight or ends_entry) and _is_surely_a_value(name, value, strength)
    else:
        is_literal = strength == "password" or (" " not in value and len(value) > 7)
    return [(start, end, "assignment")] if _fits(value, strength, is_literal) else []


def _is_surely_a_value(name: str, value: str, strength: Strength) -> bool:
    """Whether a bare word is data. `password=password` passes a variable, and `token: expired` reports a state."""
    word = value.lower()
    if word == name.lower() or word in _SHORT_PASSWORDS or word in _PREDICATES:
        return False
    if value.isalpha() and not value.islower() and word.endswith((*_PASSWORDS, *_SECRETS, "key", "str")):
        return False
    return strength == "password" or len(value) >= 12


def _fits(value: str, strength: Strength, is_literal: bool) -> bool:
    if strength == "weak":
        return len(value) >= 12 and " " not in value and looks_generated(value) and not _is_mostly_words(value)
    if is_literal:
        return len(value) > 2
    return " " not in value and looks_generated(value)


def _is_mostly_words(value: str) -> bool:
    """True of `user:42:profile` and `src/auth2.py`, where no part between the separators looks generated."""
    parts = re.split(r"[-_:/.,=()\[\]{}]", value)
    return len(parts) > 1 and not any(len(part) >= 8 and looks_generated(part) for part in parts)


def _in_prose(text: str, name: str, position: int, strength: Strength) -> list[Finding]:
    """The first word after the label that is not a link such as "is" or "for staging"."""
    if text[position : position + 1] not in (" ", "\t", ":", "：") and name[-1] < "\u3000":
        return []
    linked, owner_words = False, 0
    line = text[position : position + 400].partition("\n")[0]
    for word in _words(line)[:8]:
        found = line.find(word)
        value = word.lstrip("\"'`*(“:").rstrip("\"'`*).,;:?”")
        start = position + found + word.find(value)
        line, position = line[found + len(word) :], position + found + len(word)
        if not value or value.lower() in _LINKS:
            linked = linked or value.lower() in ("", "is", "ist", "lautet", "est", "es")
            owner_words = 0 if linked else owner_words
        elif value.lower() in _OWNER_LINKS:
            linked, owner_words = False, 3
        elif owner_words:
            linked = word.endswith(":")
            owner_words = 0 if linked else owner_words - 1
        else:
            is_quoted = word[0] in "\"'`“"
            if is_quoted and (closing := text.find(word[0], start, start + 100)) > 0:
                value = text[start:closing]
            ends_clause = is_quoted or word[-1] in ".,;" or not line.strip()
            is_secret = _is_spoken_secret(value, strength, linked, ends_clause)
            return [(start, start + len(value), "prose")] if is_secret else []
    return []


def _words(line: str) -> list[str]:
    """Words, where a short run of Chinese, Japanese or Korean ("是", "は") is passed over like a space."""
    if not line.isascii():
        line = re.sub(r"[^\x00-\u2fff]{1,6}", " ", line, count=1) if line.lstrip()[:1] >= "\u3000" else line
        line = re.split(r"[^\x00-\u2fff]", line, maxsplit=1)[0]
    return line.split()


def _is_spoken_secret(value: str, strength: Strength, linked: bool, ends_clause: bool) -> bool:
    if is_stand_in(value) or is_code(value):
        return False
    if looks_generated(value) and " " not in value:
        if strength == "password" and linked:
            return True
        is_short_sha = not linked and len(value) in (7, 8) and not value.strip("0123456789abcdef")
        return not is_short_sha and not _is_mostly_words(value) and (strength != "weak" or len(value) >= 12)
    if strength != "password" or not linked or len(value) < 6:
        return False
    word = value.lower()
    is_description = word in _PREDICATES or word.endswith(("ed", "ing", "ly", "ble", "ive", "ent", "less", "ous"))
    return value.isdigit() or (ends_clause and not is_description)
