"""librdkafka's failures, as ours."""

from collections.abc import Iterator
from contextlib import contextmanager

from confluent_kafka import KafkaError, KafkaException

from termsieve.connectors.kafka.failures import failure
from termsieve.errors import TermsieveError


def translate(doing: str, error: KafkaError) -> TermsieveError:
    return failure(doing, error.code(), error.str())


@contextmanager
def translated(doing: str) -> Iterator[None]:
    try:
        yield
    except KafkaException as error:
        raise translate(doing, error.args[0]) from error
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
