"""Passwords given beside a user's name: "creds: admin:…", "log in with admin / …"."""

import re
from collections.abc import Iterator

from hardwon.sanitize import Finding
from hardwon.sanitize.values import PREDICATES, is_password_like, is_stand_in, value_span

_PAIR = (
    r"(?i:(?<![a-z])(?P<cue>creds?|credentials?|(?:log(?:ged)?|sign(?:ed)?)[ -]?(?:in(?:to)?|on)s?|auth(?:enticate)?"
    r"|account|user(?:name)? ?[/:] ?(?:pass(?:word)?|pw))"
    r"""(?:(?: (?:for|to|on|at))?(?: [\w.-]{1,40}){0,3}? (?:with|as|using|is|are)\b:?"""
    r"""|(?: (?:for|to)(?: [\w.-]{1,40}){1,3})?["'*]{0,2} ?[:=]\*{0,2}| ))"""
    r""" {0,4}["'`(]?(?P<user>\w[\w.@+-]{0,63})["'`]?(?P<sign>:|/| / )["'`]?([^\s"'`]{4,128})"""
)
_USUAL_USERS = ("admin", "root", "postgres", "guest")
_NOT_PASSWORDS = frozenset("pass password passwd token read write admin root wheel staff postgres guest".split())


def find_logins(text: str) -> Iterator[Finding]:
    for match in re.finditer(_PAIR, text):
        start, end = value_span(match)
        value, user = text[start:end], match["user"].lower()
        # Without spaces a slash mostly makes a path or a branch, whose names are in lower case.
        is_path = match["sign"] == "/" and user not in _USUAL_USERS and value.islower()
        is_plain_password = (
            match["cue"].lower().startswith("cred")
            and user in _USUAL_USERS
            and value.isalnum()
            and value.lower() not in _NOT_PASSWORDS | PREDICATES
        )
        if (is_plain_password or (is_password_like(value) and not is_path)) and not is_stand_in(value):
            yield start, end, "login"
