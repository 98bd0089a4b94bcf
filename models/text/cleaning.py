"""What is taken out of a text before it is split: terminal codes, markup and personal details."""

import html
import re
from collections.abc import Sequence
from functools import lru_cache

from termsieve.models.text.redaction import KINDS, redactors
from termsieve.models.text.settings import TokenizerSettings

NOTABLE_SHARE = 0.01  # Of a sample's texts.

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


def cleaned(texts: Sequence[str], settings: TokenizerSettings) -> list[str]:
    steps = [without_markup] * settings.html + redactors(settings.redact)
    each = map(without_codes, texts)
    for step in steps:
        each = map(step, each)
    return list(each)


def suggestions(texts: Sequence[str], settings: TokenizerSettings) -> list[str]:
    """A sentence for each setting that this sample calls for and that is not yet on."""
    found, shown = [], list(map(without_markup, texts))
    if not settings.html and (share := _changed(texts, shown)) >= NOTABLE_SHARE:
        found.append(
            f"{share:.0%} of the texts hold HTML tags or entities; set tokenizer.html=true"
        )
    shares = {}
    for kind, redact in KINDS.items():
        before, shown = shown, list(map(redact, shown))
        if kind not in settings.redact and (share := _changed(before, shown)) >= NOTABLE_SHARE:
            shares[kind] = share
    if shares:
        seen = ", ".join(f"{kind} in {share:.0%}" for kind, share in shares.items())
        advice = f"add {','.join(shares)} to tokenizer.redact"
        found.append(f"the texts hold addresses or numbers ({seen}); {advice}")
    return found


def _changed(before: Sequence[str], after: Sequence[str]) -> float:
    return sum(map(str.__ne__, before, after)) / max(1, len(before))
