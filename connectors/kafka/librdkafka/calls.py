"""Calls into librdkafka: its failures as ours, and a close that cannot hang."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from confluent_kafka import KafkaError, KafkaException

from termsieve.connectors.kafka.client import within
from termsieve.connectors.kafka.failures import UNSUPPORTED, failure
from termsieve.errors import TermsieveError


def translate(doing: str, error: KafkaError, housekeeping: bool = False) -> TermsieveError:
    code = UNSUPPORTED if error.code() == KafkaError._UNSUPPORTED_FEATURE else error.code()
    return failure(doing, code, error.str(), housekeeping)


@contextmanager
def translated(doing: str, housekeeping: bool = False) -> Iterator[None]:
    try:
        yield
    except KafkaException as error:
        raise translate(doing, error.args[0], housekeeping) from error
    except SystemError as error:
        # A fatal error that is raised while delivery reports are served arrives inside these.
        cause: BaseException | None = error
        while isinstance(cause, SystemError):
            cause = cause.__cause__
        if not isinstance(cause, KafkaException):
            raise
        raise translate(doing, cause.args[0]) from error
    except TimeoutError as error:
        raise failure(doing, None, "timed out") from error


def let_go(owner: object, attribute: str) -> None:
    """Drop a librdkafka client. It closes with its last reference, which can take for ever."""
    with suppress(TimeoutError):
        within(lambda: setattr(owner, attribute, None), 2)
