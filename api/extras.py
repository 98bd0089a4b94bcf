"""Optional dependencies."""

from collections.abc import Iterator
from contextlib import contextmanager

from termsieve.errors import ConfigError


@contextmanager
def needs(extra: str, purpose: str) -> Iterator[None]:
    """Around the import of a library that an extra installs."""
    try:
        yield
    except ImportError as error:
        raise ConfigError(
            f"{purpose} needs the `{extra}` extra ({error}): pip install 'termsieve[{extra}]'"
        ) from None
