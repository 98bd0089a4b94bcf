"""Personal details in a text, and the term that stands for each kind.

Every search here takes time in proportion to the text: each repeat is bounded, or can begin only
where a run of its characters begins. A user's pattern gets the same from RE2.
"""

import re
from collections.abc import Callable
from functools import cache, partial

Redactor = Callable[[str], str]

# Not `\w`: in Chinese or Thai, that would take the sentence around an address too.
_ALNUM = r"0-9A-Za-z\u00c0-\u024f\u0370-\u052f"
_MAILBOX, _HOST = rf"[{_ALNUM}_.%+'=-]", rf"[{_ALNUM}-]"
_DOMAIN = rf"[@＠]{_HOST}++(?:\.{_HOST}++)*\.(?!\d){_HOST}{{2,}}+"
_EMAIL = re.compile(rf"(?<!{_MAILBOX}){_MAILBOX}++{_DOMAIN}")
_EMAIL_SIGN = re.compile(rf"[@＠]{_HOST}++\.")

# Without a scheme, an address needs `www.` or a path: `amazon.com` alone is a name.
_URL = re.compile(
    r"(?:(?:https?|s?ftps?|(?<![a-z0-9])[a-z][a-z0-9+]{1,15})://|(?<![@.])www\.(?=\w)"
    r"|(?<![a-z0-9@.-])(?:[a-z0-9-]{1,63}+\.){1,6}(?:com|org|net|edu|gov|info|io|co|ly|gl|be|me)"
    r"(?:\.[a-z]{2})?/)[^\s<>\"\u3001-\u3011\uff01-\uff1f]*+",
    re.IGNORECASE,
)
_URL_SIGN = re.compile(
    r"[./](?:(?<=:/)|(?<=[Ww]{3}\.)|(?<=\.\w\w/)|(?<=\.\w{3}/)|(?<=\.(?i:info)/))"
)

_GAP = r"[\s.\-\u2010-\u2015]"
_YEARS = rf"(?:(?:19|20)\d\d{_GAP}{{1,3}}){{3}}"
_CARD = re.compile(
    rf"(?<!\d)(?:\d{{13,19}}|(?!{_YEARS})\d{{4}}{_GAP}{{1,3}}"
    rf"(?:(?:\d{{4}}{_GAP}{{1,3}}){{2}}(?:\d{{4}}{_GAP}\d{{3}}|\d{{1,7}})|\d{{6}}{_GAP}{{1,3}}\d{{4,5}}))"
    r"(?!\d)"
)
_DIGITS_SIGN = re.compile(r"\d(?:[^\d]{0,3}\d){6}")

_DATE = r"(?:\d{4}[./-]\d\d?[./-]\d\d?|\d\d?[./-]\d\d?[./-](?:19|20)\d\d)(?!\d)"
_ORDINARY = rf"{_DATE}|{_YEARS}|\d{{1,3}}(?:\.\d{{1,3}}){{3}}(?![.\d]\d)"
_PHONE = re.compile(
    rf"(?:\+\(?\d(?:(?:{_GAP}|[()/]){{0,3}}\d){{6,14}}"
    rf"|(?<!\d)(?<!\d[.,:/-])(?!{_ORDINARY})"
    rf"(?:\(?\d(?:(?:{_GAP}|[()/]){{0,2}}\d){{8,12}}|\d{{3}}-\d{{4}}))(?!\d)"
)
# Decimals, thousands, and lists of small numbers.
_NO_PHONE = re.compile(r"\d+\.\d+|[1-9]\d{0,2}(?:[\s.]\d{3})*[\s.]000|(?:\d+\D+)*?(?:\d\D+){3}.*")


def _phone(match: re.Match[str]) -> str:
    return match[0] if _NO_PHONE.fullmatch(match[0]) else " redactedphone "


def _replacing(
    sign: re.Pattern[str], whole: re.Pattern[str], term: str | Callable[[re.Match[str]], str]
) -> Redactor:
    """A sign begins with a rare character, so most texts are passed over quickly."""
    return lambda text: whole.sub(term, text) if sign.search(text) else text


# A URL may hold an address, and either may hold a number, so this is their order.
_ADDRESSES = {
    "url": _replacing(_URL_SIGN, _URL, " redactedurl "),
    "email": _replacing(_EMAIL_SIGN, _EMAIL, " redactedemail "),
}
_NUMBERS = {
    "card": _replacing(_DIGITS_SIGN, _CARD, " redactedcard "),
    "phone": _replacing(_DIGITS_SIGN, _PHONE, _phone),
}
KINDS = _ADDRESSES | _NUMBERS


@cache
def redactors(entries: tuple[str, ...]) -> list[Redactor]:
    """The steps for `tokenizer.redact`. Raises ValueError for an entry that is not usable."""
    return [
        *(step for kind, step in _ADDRESSES.items() if kind in entries),
        *(_pattern(entry) for entry in entries if entry not in KINDS),
        *(step for kind, step in _NUMBERS.items() if kind in entries),
    ]


def _pattern(entry: str) -> Redactor:
    import re2

    # Each of these is a valid pattern that would redact nothing, and in silence.
    if re.fullmatch(r"[A-Za-z_, -]*", entry):
        raise ValueError(
            f"tokenizer.redact: {entry!r} is not one of {', '.join(KINDS)}; "
            "to redact those very letters, put them in parentheses"
        )
    if re.search(r"(?<!\\)\{\d+$", entry):
        raise ValueError("tokenizer.redact: a pattern with a comma must be an item of a YAML list")
    options = re2.Options()
    options.log_errors = False
    try:
        pattern = re2.compile(entry.encode(), options)
    except re2.error as error:
        raise ValueError(
            f"tokenizer.redact: not an RE2 pattern: {error.args[0].decode()}"
        ) from None
    if pattern.search(b""):
        raise ValueError(f"tokenizer.redact: the pattern {entry} matches an empty text")
    replace = partial(pattern.sub, lambda match: b" redactedpattern " if match[0] else b"")
    return lambda text: replace(text.encode(errors="replace")).decode(errors="replace")
