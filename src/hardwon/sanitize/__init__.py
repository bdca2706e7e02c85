"""Redaction. `secrets` is the way in, and each other module finds one kind of secret.

What they share is defined here, because a module of its own would be one more import for every hook.
"""

Finding = tuple[int, int, str]
"""Where a secret starts and ends, and the name of the rule that found it."""

LABEL_HINTS = tuple(
    "pass pw secret token key credential auth cookie session sig= signature salt kennwort schlüssel contraseña senha "
    "парол токен ключ 密码 密碼 口令 密钥 密鑰 秘钥 令牌 パスワード トークン キー 비밀번호 토큰".split()
)
"""Parts of the names that label a secret, in lower case."""
