"""A streaming stoplist and term weighting for online text classifiers."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from termsieve.errors import TermsieveError
    from termsieve.following import follow
    from termsieve.models.estimators.cosine import CosineClassifier
    from termsieve.models.estimators.sieve import Sieve
    from termsieve.models.estimators.vectorizer import SieveVectorizer
    from termsieve.models.snapshot.snapshot import Snapshot
    from termsieve.models.text.characters import fold
    from termsieve.storage import load, save
    from termsieve.word_vectors import load_vectors

__all__ = [
    "CosineClassifier",
    "Sieve",
    "SieveVectorizer",
    "Snapshot",
    "TermsieveError",
    "fold",
    "follow",
    "load",
    "load_vectors",
    "save",
]

# Imported on first use, since river, scikit-learn and numba each take up to a second.
_HOMES = {
    "CosineClassifier": "models.estimators.cosine",
    "Sieve": "models.estimators.sieve",
    "SieveVectorizer": "models.estimators.vectorizer",
    "Snapshot": "models.snapshot.snapshot",
    "TermsieveError": "errors",
    "fold": "models.text.characters",
    "follow": "following",
    "load": "storage",
    "load_vectors": "word_vectors",
    "save": "storage",
}

if not TYPE_CHECKING:  # A type checker would otherwise accept any misspelt name.

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
