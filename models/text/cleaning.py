"""What is taken out of a text before it is split: terminal codes, markup and personal details."""

import html
import re
from collections.abc import Sequence
from functools import lru_cache

from msgspec.structs import replace

from termsieve.models.text.redaction import END, KINDS, redactors
from termsieve.models.text.settings import TokenizerSettings

NOTABLE_SHARE = 0.01  # Of a sample's texts.

ESCAPE = 0x1B
_COLOUR = re.compile(r"\x1b\[[0-?]*+m")
_CODE = re.compile(r"\x1b(?:\[[0-?]*+[ -/]*+[@-~]|\][^\a\x1b\n]*+(?:\a|\x1b\\)|[ -/]*+[0-~])?")

# Each of these ends at the next `<`, or else takes all that it reads, so the time is linear.
_ATTRIBUTES = r"""(?=[\s/>])(?:[^<>"']++|"[^"<]*+"|'[^'<]*+'|["'])*+>"""
_MARKUP = re.compile(
    r"<(?:!--.*?(?:-->|\Z)|!\[CDATA\[|[!?][a-z\[][^<>]*+>"
    rf"|(?P<code>script|style){_ATTRIBUTES}(?<!/>).*?(?:</(?P=code)\s*+>|\Z)"
    rf"|/?(?P<inline>[bius]|em|strong|span|font|mark|small|wbr){_ATTRIBUTES}"
    rf"|/?[a-z][a-z0-9]*+(?:[:_-][a-z0-9]++)*+{_ATTRIBUTES})",
    re.IGNORECASE | re.DOTALL,
)
# Stricter than a browser, which would read `&notice` as `¬ice`.
_ENTITY = re.compile(r"&(?:#[0-9]{1,8}+;?|#[xX][0-9a-fA-F]{1,8}+;?|\w{2,32}+;|(?:amp|nbsp|quot)\b)")
_decoded = lru_cache(1024)(html.unescape)


def without_codes(text: str) -> str:
    """Drop a terminal's escape codes. A colour may change inside a word; the others part words."""
    return _CODE.sub(" ", _COLOUR.sub("", text)) if "\x1b" in text else text


def without_markup(text: str) -> str:
    """What a browser would show. Only the tags that style letters leave a word whole."""
    if "<" in text:
        text = _MARKUP.sub(lambda tag: "" if tag["inline"] else " ", text)
    return _ENTITY.sub(lambda entity: _decoded(entity[0]), text) if "&" in text else text


def cleaned(texts: Sequence[str], settings: TokenizerSettings) -> bytes:
    """The texts in UTF-8, with END after each."""
    if settings.html:
        texts = [without_markup(without_codes(text)) for text in texts]
    try:
        data = END.join([*map(str.encode, texts), b""])
    except UnicodeEncodeError:  # Half of a surrogate pair.
        data = END.join([*(text.encode(errors="replace") for text in texts), b""])
    if ESCAPE in data:
        return cleaned(list(map(without_codes, texts)), replace(settings, html=False))
    for redact in redactors(settings.redact):
        data = redact(data)
    return data


def suggestions(texts: Sequence[str], settings: TokenizerSettings) -> list[str]:
    """A sentence for each setting that this sample calls for and that is not yet on."""
    found, shares = [], {}
    plain, data = (cleaned(texts, TokenizerSettings(html=html)) for html in (False, True))
    if not settings.html and (share := _changed(plain, data)) >= NOTABLE_SHARE:
        advice = "set tokenizer.html=true"
        found.append(f"{share:.0%} of the texts hold HTML tags or entities; {advice}")
    for kind in KINDS:
        (redact,) = redactors((kind,))
        before, data = data, redact(data)
        if kind not in settings.redact and (share := _changed(before, data)) >= NOTABLE_SHARE:
            shares[kind] = share
    if shares:
        seen = ", ".join(f"{kind} in {share:.0%}" for kind, share in shares.items())
        advice = f"add {','.join(shares)} to tokenizer.redact"
        found.append(f"the texts hold addresses or numbers ({seen}); {advice}")
    return found


def _changed(before: bytes, after: bytes) -> float:
    """The share of the texts that differ."""
    return sum(map(bytes.__ne__, before.split(END), after.split(END))) / max(1, before.count(END))
