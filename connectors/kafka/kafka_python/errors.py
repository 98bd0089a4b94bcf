"""kafka-python's failures, as ours."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from kafka.errors import for_code

from termsieve.connectors.kafka.failures import failure
from termsieve.errors import TermsieveError


@contextmanager
def translated(doing: str, housekeeping: bool = False) -> Iterator[None]:
    try:
        yield
    except TermsieveError:
        raise
    except Exception as error:  # Codecs and sockets raise their own types through the library.
        # A broker's error may come wrapped in another, with only its text to show for it.
        found = re.search(r"\[Error (\d+)\] (\w+)", str(error))
        code, cause = (int(found[1]), found[2]) if found else (None, type(error).__name__)
        # Housekeeping carries no record, so its errors can be quoted in full.
        raise failure(doing, code, str(error) if housekeeping else cause, housekeeping) from error


def check(code: int, reason: str | None = None) -> None:
    """Raise the error that a broker's answer holds, if any."""
    if code:
        raise for_code(code)(*filter(None, [reason]))
