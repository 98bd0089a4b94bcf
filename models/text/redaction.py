"""Personal details in a text, and the term that stands for each kind.

RE2 finds the few stretches of a batch that could hold one, and Python's slower but richer patterns
read only those. Each repeat in them is bounded, or begins only where a run of its characters
begins, so no text takes more than linear time.
"""

import re
from collections.abc import Callable
from functools import cache, partial
from typing import Any

END = b"\xff"  # Ends each text of a batch; UTF-8 never holds this byte.
Redactor = Callable[[bytes], bytes]

_ADDRESS_STRETCH = r"(?i)\S*(?:[@＠]\S+\.|://|www\.|\.[a-z]{2,4}/)\S*"
_BETWEEN = r"\s\pZ.,:/()+\x{2010}-\x{2015}-"
_NUMBER_STRETCH = (
    rf"[\p{{Nd}}{_BETWEEN}]*\p{{Nd}}(?:[{_BETWEEN}]{{0,3}}\p{{Nd}}){{6}}[\p{{Nd}}{_BETWEEN}]*"
)

# Not `\w`: in Chinese or Thai, that would take the sentence around an address too.
_ALNUM = r"0-9A-Za-z\u00c0-\u024f\u0370-\u052f"
_MAILBOX, _HOST = rf"[{_ALNUM}_.%+'=-]", rf"[{_ALNUM}-]"
_EMAIL = rf"(?<!{_MAILBOX}){_MAILBOX}++[@＠](?:{_HOST}++\.)+(?!\d){_HOST}{{2,}}+"
# Without a scheme, a URL needs `www.` or a path: `amazon.com` alone is a name.
_URL = (
    r"(?i)(?:(?:https?|s?ftps?|(?<![a-z0-9])[a-z][a-z0-9+]{1,15})://"
    r"|(?<![@.])www\.(?=[\w-]{1,63}\.\w)"
    r"|(?<![a-z0-9@.-])(?:[a-z0-9-]{1,63}+\.){1,6}(?:com|org|net|edu|gov|info|io|co|ly|gl|be|me)"
    r"(?:\.[a-z]{2})?/)[^\s<>\"\u3001-\u3011\uff01-\uff1f]*+"
)

_GAP = r"[\s.\u2010-\u2015-]{1,3}"
_YEARS = rf"(?:19|20)\d\d{_GAP}(?:19|20)\d\d(?!\d)"
_NO_CARD = rf"0|1\d{{12}}(?!\d)|{_YEARS}"  # The second is a time in milliseconds.
_CARD = (
    rf"(?<!\d)(?!{_NO_CARD})(?:\d{{13,19}}|\d{{4}}{_GAP}\d{{6}}{_GAP}\d{{4,5}}"
    rf"|(?:\d{{4}}{_GAP}){{3}}(?:\d{{4}}{_GAP}\d{{3}}|\d{{1,7}}))(?!\d)"
)

_DATE = r"(?:\d{4}[./-]\d\d?[./-]\d\d?|\d\d?[./-]\d\d?[./-](?:19|20)\d\d)(?!\d)"
_NO_PHONE = "|".join(
    [
        _DATE,
        _YEARS,
        r"\d{1,3}(?:\.\d{1,3}){3}(?![.\d]\d)",  # An IP address.
        r"[1-9]\d{0,7}\.\d++(?![.-]\d)",  # A decimal.
        r"[1-9]\d{0,2}(?:[\s.]\d{3}){1,3}[\s.]000|000",  # A round sum.
        r"(?:\d\d?\s){0,2}\d\s\d\s",  # A list of small numbers.
    ]
)
_DIGIT = rf"(?:(?:[ \u00a0\u2009\u202f./()\u2010-\u2015-]{{1,3}}(?!{_DATE}))?\d)"
# It may follow another number's comma or slash only if it is plainly no part of that number.
_APART = r"(?<!\d)(?<!\d\.)(?:(?<!\d[,:/-])|(?=\d{9}|\(|\d{3}-\d{3}-))"
_PHONE = (
    rf"(?:\+\(?\d{_DIGIT}{{6,14}}|{_APART}(?!{_NO_PHONE})"
    rf"(?:\(?0{_DIGIT}{{8,14}}|\(?\d{_DIGIT}{{8,11}}|\d{{3}}-\d{{4}}))(?!\d)"
)

# A URL may hold an address, and either may hold a number, so this is their order.
_ADDRESSES = {"url": _URL, "email": _EMAIL}
_NUMBERS = {"card": _CARD, "phone": _PHONE}
KINDS = *_ADDRESSES, *_NUMBERS


@cache
def redactors(entries: tuple[str, ...]) -> list[Redactor]:
    """The steps for `tokenizer.redact`. Raises ValueError for an entry that is not usable."""
    return [
        *_built_in(entries, _ADDRESSES, _ADDRESS_STRETCH),
        *(_pattern(entry) for entry in entries if entry not in KINDS),
        *_built_in(entries, _NUMBERS, _NUMBER_STRETCH),
    ]


def _built_in(entries: tuple[str, ...], kinds: dict[str, str], stretch: str) -> list[Redactor]:
    chosen = {f" redacted{kind} ": re.compile(kinds[kind]) for kind in kinds if kind in entries}

    def redacted(match: Any) -> bytes:
        text: str = match[0].decode()
        for term, pattern in chosen.items():
            text = pattern.sub(term, text)
        return text.encode()

    return [partial(_compiled(stretch).sub, redacted)] if chosen else []


def _pattern(entry: str) -> Redactor:
    # Each of these two is a valid pattern that would redact nothing, and in silence.
    if re.fullmatch(r"[A-Za-z_, -]*", entry):
        raise ValueError(
            f"tokenizer.redact: {entry!r} is not one of {', '.join(KINDS)}; "
            "to redact those very letters, put them in parentheses"
        )
    if re.search(r"(?<!\\)\{\d+$", entry):
        raise ValueError("tokenizer.redact: a pattern with a comma must be an item of a YAML list")
    pattern = _compiled(entry)
    if pattern.search(b""):
        raise ValueError(f"tokenizer.redact: the pattern {entry} matches an empty text")

    def redacted(text: bytes) -> bytes:
        replaced: bytes = pattern.sub(lambda match: b" redactedpattern " if match[0] else b"", text)
        # `\C` can cut a character in two, and kernels trust their UTF-8.
        return replaced if replaced == text else replaced.decode(errors="replace").encode()

    return lambda data: END.join(map(redacted, data.split(END)))


def _compiled(pattern: str) -> Any:
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern.encode(), options)
    except re2.error as error:
        reason = error.args[0].decode(errors="replace")
        raise ValueError(f"tokenizer.redact: not an RE2 pattern: {reason}") from None
