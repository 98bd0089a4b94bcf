"""kafka-python's failures, as ours."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager

from kafka.errors import KafkaTimeoutError, RequestTimedOutError
from kafka.net.connection import KafkaConnection

from termsieve.connectors.kafka.failures import failure
from termsieve.errors import TermsieveError


class _LastCause(logging.Handler):
    """Why the last connection failed. The library logs that, and raises only a timeout."""

    error: Exception | None = None
    greeted = False  # Whether a broker that had told its version then closed the connection.

    def emit(self, record: logging.LogRecord) -> None:
        match record.args:
            case (_, KafkaTimeoutError() | RequestTimedOutError()):
                pass  # The last attempt is cut short, and says nothing new.
            case (KafkaConnection() as connection, Exception() as error):
                self.error = error
                self.greeted = connection.broker_version_data is not None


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
        # A broker's error may come wrapped in another, with only its text to show for it.
        found = re.search(r"\[Error (\d+)\] (\w+)", str(error))
        code, cause = (int(found[1]), found[2]) if found else (None, type(error).__name__)
        raise failure(doing, code, cause) from error
