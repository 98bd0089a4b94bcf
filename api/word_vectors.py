"""Reading `vectors.file`: word vectors in the word2vec, GloVe or fastText text formats."""

import hashlib
import os
import re
from contextlib import suppress
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import numpy as np

from termsieve.errors import ConfigError, TermsieveError
from termsieve.models.jit import Array
from termsieve.models.settings import ModelSettings
from termsieve.models.vectors.table import WordVectors
from termsieve.storage import replacing

MAX_DIMENSIONS = 4096
_HEADER = re.compile(rb"(\d+) (\d+)\s*")
_TEXT_ROW = re.compile(rb"[^ ]*(?: [-+.\w]+){2,}\s*")


def vectors_for(settings: ModelSettings) -> WordVectors | None:
    """Those of `vectors.file`, if it is set. A process reads it once."""
    return _load_once(settings.vectors.file) if settings.vectors.file else None


def load_vectors(path: str | os.PathLike[str]) -> WordVectors:
    """Read word2vec's text or binary format, GloVe's, or fastText's `.vec`; compressed or not.

    The first reading leaves a copy in the user's cache folder, which is mapped into memory.
    """
    path = Path(path).absolute()  # Or gensim would take it for a URL, if it looked like one.
    try:
        with path.open("rb") as file:
            checksum = hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise ConfigError(f"vectors.file: cannot read {path}: {error.strerror}") from None
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    copy = Path(home, "termsieve", "vectors", checksum)
    with suppress(OSError, ValueError, EOFError):
        return _mapped(copy)
    words, values = _parse(path)
    try:
        copy.parent.mkdir(parents=True, exist_ok=True)
        with replacing(copy.with_suffix(".txt")) as text, replacing(copy) as matrix:
            text.write("\n".join(words).encode())
            np.save(matrix, values)
    except (OSError, TermsieveError):  # With no folder to write to, they stay in memory.
        return WordVectors.of_words(words, values, checksum)
    return _mapped(copy)


_load_once = lru_cache(maxsize=1)(load_vectors)


def _mapped(copy: Path) -> WordVectors:
    words = copy.with_suffix(".txt").read_bytes().decode().split("\n")
    values = np.asarray(np.load(copy, mmap_mode="r"))
    if len(words) != len(values):
        raise ValueError("the copy is damaged")
    return WordVectors.of_words(words, values, copy.name)


def _parse(path: Path) -> tuple[list[str], Array]:
    from gensim import utils
    from gensim.models import KeyedVectors

    try:
        with utils.open(path, "rb") as file:
            layout = _layout(file)
        with np.errstate(over="ignore"):
            loaded = KeyedVectors.load_word2vec_format(path, unicode_errors="replace", **layout)
        values = loaded.vectors[: loaded.next_index]  # A repeated word leaves an empty row.
        if not len(values) or not np.isfinite([values.min(), values.max()]).all():
            raise ValueError("there are none, or a number is not finite")
    except MemoryError:
        raise ConfigError(f"vectors.file: {path} has more words than memory can hold") from None
    except Exception as error:  # Each decompressor has errors of its own.
        raise ConfigError(
            f"vectors.file: {path} does not hold word2vec, GloVe or fastText .vec vectors: {error}"
        ) from None
    return [word.replace("\n", " ") for word in loaded.index_to_key[: len(values)]], values


def _layout(file: BinaryIO) -> dict[str, int]:
    """What gensim must be told. It checks no line's length, so that is done here."""
    first, second = file.readline(2**20), file.readline(2**20)
    header = _HEADER.fullmatch(first)
    if not (header or _TEXT_ROW.fullmatch(first)):
        raise ValueError("the first line is neither `COUNT DIMENSIONS` nor a word's numbers")
    width = int(header[2]) if header else first.rstrip().count(b" ")
    if not 2 <= width <= MAX_DIMENSIONS:
        raise ValueError(f"vectors have 2 to {MAX_DIMENSIONS} dimensions, not {width}")
    if header and not _TEXT_ROW.fullmatch(second):
        return {"binary": True}
    count = 0 if header else 1
    for number, line in enumerate(map(bytes.rstrip, chain([second], file)), 2):
        if line and line.count(b" ") != width:
            raise ValueError(f"line {number} is not a word and {width} numbers")
        count += bool(line)
    if header and count != int(header[1]):
        raise ValueError(f"the first line promises {int(header[1]):,} words, and {count:,} follow")
    return {"no_header": not header, "limit": count}
