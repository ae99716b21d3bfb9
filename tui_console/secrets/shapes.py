"""Finds secrets in text by their shape: a vendor's prefix, a place in a URL, or a label before them.

Every search starts from a literal, which keeps it linear and quick on results of many megabytes.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tui_console.secrets.names import secrecy

_BODY = r"[\w-]{16,}"
VENDOR_KEYS = {
    "sk-": _BODY,  # OpenAI, Anthropic, DeepSeek, OpenRouter
    "sk_": r"(?:live|test)_\w{10,}",  # Stripe
    "rk_": r"(?:live|test)_\w{10,}",
    "whsec_": _BODY,
    "gh": r"[pousr]_[\w-]{16,}",  # GitHub
    "github_pat_": _BODY,
    "glpat-": _BODY,  # GitLab
    "xox": r"[a-z]-[\w-]{10,}",  # Slack
    "xapp-": _BODY,
    "AIza": _BODY,  # Google
    "GOCSPX-": _BODY,
    "ya29.": r"[\w.-]{16,}[\w-]",
    "1//0": r"[\w-]{30,}",
    "AKIA": r"[A-Z0-9]{16}\b",  # AWS
    "ASIA": r"[A-Z0-9]{16}\b",
    "hf_": r"[A-Za-z0-9]{20,}",  # Hugging Face
    "gsk_": _BODY,  # Groq
    "xai-": _BODY,
    "csk-": _BODY,  # Cerebras
    "r8_": _BODY,  # Replicate
    "lsv2_": _BODY,  # LangSmith
    "pcsk_": _BODY,  # Pinecone
    "pplx-": _BODY,  # Perplexity
    "nvapi-": _BODY,  # NVIDIA
    "tvly-": _BODY,  # Tavily
    "npm_": r"[A-Za-z0-9]{30,}",
    "pypi-": r"[\w-]{50,}",
    "ntn_": _BODY,  # Notion
    "lin_api_": _BODY,  # Linear
    "shpat_": _BODY,  # Shopify
    "dop_v1_": _BODY,  # DigitalOcean
    "sbp_": _BODY,  # Supabase
    "sb_secret_": _BODY,
    "dapi": r"[0-9a-f]{32}\b",  # Databricks
    "hvs.": r"[\w-]{24,}",  # Vault
    "dckr_pat_": _BODY,  # Docker
    "figd_": _BODY,  # Figma
    "glsa_": _BODY,  # Grafana
    "sntry": r"[su]_[\w=+/]{32,}",  # Sentry
    "PMAK-": _BODY,  # Postman
    "AGE-SECRET-KEY-": _BODY,
    "ATATT": r"[\w=-]{20,}",  # Atlassian
    "SG.": r"[\w-]{16,}\.[\w-]{16,}",  # SendGrid
    "eyJ": r"(?<![\w-]{2}eyJ)[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*",  # a JSON Web Token
}
"""What follows each prefix."""

_IN_USERINFO = r"""[^/@\s"\\]{1,200}+"""
_WITH_SLASH = r"""(?![\d${<]|port)[^@\s"\\]{1,80}+"""
"""A password with a slash that nobody escaped. What starts like a port is followed by a path instead."""
_GAP = r"(?:\\[rn]|\s)"
_BASE64 = r"[A-Za-z0-9+/=]"
_PLACES = {
    "://": ("password", rf"""[^/:@\s"'\\]{{0,200}}+:({_IN_USERINFO}(?:@{_IN_USERINFO}){{0,3}}|{_WITH_SLASH})@"""),
    "https://": ("token", r"([A-Za-z0-9]{32,200}+)@"),  # a key in place of the user's name
    "Bearer ": ("token", r"([\w.~+/-]{8,}=*)"),
    "Basic ": ("token", rf"((?:{_BASE64}{{4}}){{3,}}+)(?![\w+/=-])"),
    "assword>": ("password", r"([^<>\s]{1,200}+)</"),
    "Cookie: ": ("token", r"(?:[\w.-]{1,64}+=[\w.-]{0,7}+; ){0,8}+[\w.-]{1,64}+=([\w.%+/=-]{8,}+)"),
    "Signature=": ("token", r"([\w%]{16,}+)"),
    "hooks.slack.com/services/": ("token", r"\w++/\w++/(\w{16,}+)"),
    "/bot": ("token", r"\d{6,12}+:([\w-]{30,}+)"),  # Telegram
    "curl -u ": ("password", r"""["']?[^\s:]{1,200}+:([^\s"'\\]{1,200}+)"""),
    "PRIVATE KEY-----": (
        "private_key",
        rf"{_GAP}*+((?:{_GAP}*+{_BASE64}{{16,}}+)+(?:{_GAP}++{_BASE64}++(?={_GAP}*-----))?)",
    ),
}
"""The label and the pattern of what follows each of these."""

COMMON = (
    *("password", "secret", "postgres", "postgresql", "mysql", "mariadb", "mongo", "mongodb", "redis", "rabbitmq"),
    *("keycloak", "wordpress", "elastic", "admin", "administrator", "guest", "changeme", "default", "example"),
    *("sample", "dummy", "string", "token", "testing", "development", "production", "staging", "local", "localhost"),
    *("docker", "ollama", "anything", "unused", "empty", "required", "optional", "enabled", "disabled", "false"),
    *("hidden", "redacted", "masked", "missing", "invalid", "unknown", "undefined", "removed", "configured"),
)
"""Stock passwords and placeholders, which ordinary text is full of."""

_LABEL_PARTS = (
    *("ass", "ASS", "wd", "WD", "PW", "ecret", "ECRET", "oken", "OKEN", "key", "Key", "KEY"),
    *("uthorization", "sig=", "PAT", "redential", "REDENTIAL"),
)
"""Each name of a secret holds one of these."""
_NAME_SO_FAR = re.compile(r"[\w-]*$")
_ASSIGNMENT = r"""[\w-]{0,40}+(\\*["']?(?: ?[=:] ?| (?!-)))(\\*["'])?(?i:(?:bearer|basic|token) )?+"""
_BARE_VALUE = re.compile(r"""(?:[^\s"'`;,&\\<>]|&(?![\w-]+=|&|\s))+""")
_BETWEEN_SEMICOLONS = re.compile(r"""[^;"'\\\n]{1,200}+(?=;)""")
"""In a connection string, a value may have spaces."""
_QUOTED_VALUE = {
    '"': re.compile(r'(?:[^"\\\n]|\\[^\n])*+'),
    "'": re.compile(r"""(?:[^'"\\\n]|"(?![\s,:}\]])|\\[^\n])*+"""),  # never past the end of a JSON string
}
_NOT_A_VALUE = re.compile(r"[$%`{<\[(*]|.*(?:\$\{|\[secret\])|[\w.]+[(\[]|[*x.…•]+$|(?:true|false|null|None)\W*$")
"""A variable, a placeholder, or code."""
_NAME_IN_CODE = re.compile(r"[a-z_]{1,40}+(?:\.[a-z_]{1,40}+){1,6}+\d?")
_FIRST_WORD = r"[A-Z]?[a-z]{1,20}+|[A-Z]{1,20}+(?![a-z])"
_NEXT_WORD = r"[A-Z]?[a-z]{2,20}+|[A-Z]{2,20}+|At|By|Id"
_ORDINARY = re.compile(rf"(?:{_FIRST_WORD})(?:[_. ]?(?:{_NEXT_WORD})){{0,6}}+|[\d.]{{1,15}}")


class Found(NamedTuple):
    start: int
    end: int
    label: str
    """What the text calls it, such as "password"."""


def is_ordinary(value: str) -> bool:
    """Whether a value is a word, a name in code or a number, which other text may hold by chance."""
    return bool(_ORDINARY.fullmatch(value))


def is_secret(name: str, value: str) -> bool:
    """Whether a variable or a setting holds a secret."""
    level = secrecy(name)
    if level == "possible":
        return len(value) >= 8 and not is_ordinary(value) and not re.match(r"[/~.]|[A-Za-z]:\\|\w+://", value)
    return level != "none"


def looks_random(value: str) -> bool:
    """Whether a value has a run of letters and digits that no word, date or version has."""
    runs = re.findall(r"[A-Za-z0-9]{8,}", value)
    return any(len(re.findall(r"[a-z][A-Z\d]|[A-Z]\d|\d[A-Za-z]", run)) >= 2 and not is_ordinary(run) for run in runs)


def find(text: str, is_setting: bool = False) -> list[Found]:
    """The secrets in a text, in order. In a setting, even a plain word after a label is one."""
    found: list[Found] = []
    every = [*_placed(text), *_labelled(text, is_setting), *_vendor_keys(text)]
    for each in sorted(every, key=lambda each: (each.start, -each.end)):
        if not found or each.start >= found[-1].end:
            found.append(each)
    return found


def _vendor_keys(text: str) -> Iterator[Found]:
    for prefix, rest in VENDOR_KEYS.items():
        if prefix in text:
            for match in re.finditer(re.escape(prefix) + rest, text):
                before = text[max(0, match.start() - 3) : match.start()]
                is_own_word = not re.search(r"[\w-]$", before) or re.search(r"\\[nrt]$|%[0-9A-F]{2}$", before)
                if is_own_word and not _is_words(match[0][len(prefix) :]):
                    yield Found(*match.span(), "token")


def _is_words(value: str) -> bool:
    """Whether a value reads as words, as what follows the prefix in `sk-learn-for-beginners` does."""
    return all(len(part) < 16 and is_ordinary(part) for part in re.split(r"[-_/]", value) if part)


def _placed(text: str) -> Iterator[Found]:
    for anchor, (label, rest) in _PLACES.items():
        if anchor in text:
            for match in re.finditer(re.escape(anchor) + rest, text):
                if not _NOT_A_VALUE.match(match[1]) and not _is_prose(match[1], label):
                    yield Found(match.start(1), match.start(1) + len(match[1].rstrip(".")), label)


def _is_prose(value: str, label: str) -> bool:
    """Whether it is as in "Bearer authentication" or `https://user:password@host`."""
    if label == "password":
        return value.lower() in ("password", "pass", "token")
    return label == "token" and _is_words(value.rstrip(".")) and not re.search(r"\d", value)


def _labelled(text: str, is_setting: bool) -> Iterator[Found]:
    """Find the values in `?api_key=…`, `Password=…;`, `"secret": "…"`, `X-Api-Key: …` and `--token …`."""
    for part in _LABEL_PARTS:
        if part not in text:
            continue
        assignment, done = re.compile(part.rstrip("=") + _ASSIGNMENT), 0
        while match := assignment.search(text, done):
            head = _NAME_SO_FAR.search(text[max(0, match.start() - 40) : match.start()])
            name_start, done = match.start() - len(head[0] if head else ""), match.end(1)
            name, separator = text[name_start : match.start(1)], match[1]
            if secrecy(name) == "none" or (
                separator.endswith(" ") and separator.strip("\\\"' ") == "" and name[0] != "-"
            ):
                continue
            before = text[name_start - 1 : name_start]
            whole = _BETWEEN_SEMICOLONS.match(text, match.end()) if (before, separator) == (";", "=") else None
            value = whole[0] if whole and not match[2] else _value_at(text, match.end(), match[2])
            after = text[match.end() + len(value) : match.end() + len(value) + 1]
            is_field = separator == "=" and not match[2] and (before in ("?", "&", ";") or after == ";")
            is_field |= separator == "=" and name.isupper() and value.isalnum()  # a line of a .env file
            done = max(done, match.end() + len(value) if len(value) > 200 else 0)
            may_be_prose = separator == ": " and not match[2] and "-" not in name
            is_plain_enough = is_setting and not may_be_prose
            if not value or _NOT_A_VALUE.match(value):
                continue
            is_data = bool(match[2]) or (may_be_prose and after in ("", "\n", "\r") and len(value) >= 12)
            if _is_labelled_secret(name, value, is_field, is_plain_enough) or (is_data and _is_stored(name, value)):
                yield Found(match.end(), match.end() + len(value), name)


def _value_at(text: str, start: int, quote: str | None) -> str:
    if quote and len(quote) == 1:
        match = _QUOTED_VALUE[quote].match(text, start)
        return match[0] if match and text[match.end() : match.end() + 1] == quote else ""
    match = _BARE_VALUE.match(text, start)
    return match[0].rstrip(".:)]}") if match else ""


def _is_labelled_secret(name: str, value: str, is_field: bool, is_setting: bool) -> bool:
    """`is_field`: it stands in a URL's query or a connection string, where no value is code or prose."""
    level = secrecy(name)
    if is_setting:
        return is_secret(name, value)
    if _NAME_IN_CODE.fullmatch(value):
        return False
    if level == "certain" and is_field:
        return True
    if level == "certain":
        return (
            len(value) >= 6 and " " not in value and bool(re.search(r"[\d!@#$%^*+]", value)) and not is_ordinary(value)
        )
    return len(value) >= 16 and looks_random(value) and (is_field or name.isupper())


def _is_stored(name: str, value: str) -> bool:
    """Whether the whole value of a field such as "password" is one, and not a name, a placeholder or a sentence."""
    if secrecy(name) != "certain" or name.lower() in ("secret", "pass", "authorization") or len(value) < 6:
        return False
    if " " in value:
        return bool(re.search(r"[A-Za-z][\d@$]+[a-z]", value))
    is_name = re.search(r"[_./-]|^[A-Z]+$|(?i:pass|key|token)|^(?:[A-Z][a-z]+)+$", value)
    is_too_plain = value.islower() and len(value) < 12 and not re.search(r"(?i)pass|pw", name)
    return not (is_name or is_too_plain or value.lower() in COMMON)
