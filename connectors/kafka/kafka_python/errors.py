"""kafka-python's failures, as ours."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from kafka.errors import BrokerResponseError

from termsieve.connectors.kafka.failures import failure
from termsieve.errors import TermsieveError


class _LastCause(logging.Handler):
    """Why the last connection failed. The library logs that, and raises only a timeout."""

    error: Exception | None = None

    def emit(self, record: logging.LogRecord) -> None:
        if record.name == "kafka.net.manager" and isinstance(record.args, tuple):
            self.error = next((a for a in record.args if isinstance(a, Exception)), self.error)


last_cause = _LastCause()

# The library's log stays out of ours, because it quotes keys and values.
_log = logging.getLogger("kafka")
_log.propagate = False
_log.setLevel(logging.WARNING)
_log.addHandler(last_cause)


@contextmanager
def translated(doing: str) -> Iterator[None]:
    try:
        yield
    except TermsieveError:
        raise
    except Exception as error:  # Codecs and sockets raise their own types through the library.
        code = error.errno if isinstance(error, BrokerResponseError) else None
        raise failure(doing, code, type(error).__name__) from error
