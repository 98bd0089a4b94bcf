"""Reading `vectors.file`: word vectors in the word2vec, GloVe or fastText text formats."""

import hashlib
import os
import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import numpy as np

from termsieve.errors import ConfigError, TermsieveError
from termsieve.models.jit import Array
from termsieve.models.settings import ModelSettings
from termsieve.models.vectors.table import WordVectors
from termsieve.storage import replacing

MAX_DIMENSIONS = 4096
_HEADER = re.compile(rb"(\d+) (\d+)\s*")
_TEXT_ROW = re.compile(rb"[^ ]*(?: [-+.\w]+)+\s*")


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
            first, second = file.readline(2**20), file.readline(2**20)
        header = _HEADER.fullmatch(first)
        width = int(header[2]) if header else first.rstrip().count(b" ")
        if not (header or _TEXT_ROW.fullmatch(first)):
            raise ValueError("the first line is neither `COUNT DIMENSIONS` nor a word's numbers")
        if not 2 <= width <= MAX_DIMENSIONS:
            raise ValueError(f"vectors have 2 to {MAX_DIMENSIONS} dimensions, not {width}")
        binary = bool(header) and not _TEXT_ROW.fullmatch(second)
        with np.errstate(over="ignore"):
            loaded = KeyedVectors.load_word2vec_format(
                path, binary=binary, no_header=not header, unicode_errors="replace"
            )
        values = loaded.vectors[: loaded.next_index]  # A repeated word leaves an empty row.
        if not len(values) or not np.isfinite([values.min(), values.max()]).all():
            raise ValueError("there are none, or a number is not finite")
    except (OSError, ValueError, EOFError, MemoryError) as error:
        raise ConfigError(
            f"vectors.file: {path} does not hold word2vec, GloVe or fastText .vec vectors: {error}"
        ) from None
    return [word.replace("\n", " ") for word in loaded.index_to_key[: len(values)]], values
