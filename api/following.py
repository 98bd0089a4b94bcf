"""The stream's features inside another program, such as a service that answers requests."""

import logging
import os
import threading
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple, Self

import msgspec
from river import base

from termsieve.connectors.kafka.client import TIMEOUT
from termsieve.connectors.kafka.connect import client_for
from termsieve.connectors.kafka.topics import require
from termsieve.daemon.config import Config, load_config
from termsieve.daemon.filter.model_follower import ModelFollower
from termsieve.errors import ConfigError, TermsieveError
from termsieve.models.estimators.inputs import Document, text_of
from termsieve.models.snapshot import kernel
from termsieve.models.snapshot.lists import Lists
from termsieve.models.snapshot.snapshot import Snapshot
from termsieve.models.text.tokenizer import tokenize
from termsieve.models.vectors import pooling
from termsieve.word_vectors import vectors_for

log = logging.getLogger(__name__)

RETRY_SECONDS = 2.0


class Transformed(NamedTuple):
    """What one model makes of a document."""

    features: dict[str, float]
    vector: list[float] | None  # With `emit: vector`.
    version: str


def follow(config: str | os.PathLike[str] | None, overrides: Sequence[str] = ()) -> "LiveSieve":
    """Follow the model of the daemon that has this configuration file and these `--set` values.

    Returns once the newest model has been read, and raises `TermsieveError` if it cannot be.
    """
    return LiveSieve(load_config(Path(config) if config else None, overrides))


class LiveSieve(base.Transformer):
    """A river transformer that any thread may call. While Kafka is away, its last model stays."""

    def __init__(self, config: Config) -> None:
        if not config.kafka:
            raise ConfigError("there is no model topic to follow without a kafka section")
        self.config = config
        self._lists, self._vectors = Lists(config.stoplist, config.tokenizer), vectors_for(config)
        client = client_for(config.kafka)
        with closing(client.admin()) as admin:
            require(admin, "models", config.kafka.model_topic)
        self._closed = threading.Event()
        self._follower = ModelFollower(client, config.kafka, self._closed, self._vectors)
        self._failure: Exception | None = None
        self._thread = threading.Thread(target=self._keep_up, name="termsieve", daemon=True)
        self._thread.start()
        while not self._follower.caught_up.wait(0.05):
            if self._failure:
                raise self._failure
        self.apply("one wörd")  # Compile now, so that no request waits for it.

    def __repr__(self) -> str:
        return f"<LiveSieve {self.version}>"  # river's would show the configuration's secrets.

    @property
    def snapshot(self) -> Snapshot:
        """The newest model, under the configuration's lists. Until there is one, `warming`."""
        if not (self._thread.is_alive() or self._closed.is_set()):
            raise TermsieveError("a fork cannot keep up: call termsieve.follow in each process")
        model = self._follower.model
        return self._lists.apply(model.snapshot if model else None)

    @property
    def version(self) -> str:
        """As in the stream's `termsieve_model`."""
        return self.snapshot.version

    def apply(self, x: Document) -> Transformed:
        """`x` is a text, or a record that holds `fields.text`."""
        snapshot, vector = self.snapshot, None
        tokens = tokenize([text_of(x, self.config.fields.text)], snapshot.tokenizer)
        (line,), _, weighed = kernel.apply(snapshot.table, tokens, "features")
        if self._vectors and self.config.emit == "vector":
            vector = msgspec.json.decode(pooling.render(pooling.pool(self._vectors, weighed))[0])
        return Transformed(msgspec.json.decode(line), vector, snapshot.version)

    def transform_one(self, x: Document) -> dict[Any, float]:
        return self.apply(x).features

    def close(self) -> None:
        """Stop following, and keep the last model."""
        self._closed.set()
        self._thread.join(TIMEOUT)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _keep_up(self) -> None:
        while not self._closed.is_set():
            try:
                self._follower.run()
            except Exception as error:
                if not self._follower.caught_up.is_set():
                    self._failure = error
                    return
                log.warning("keeping the last model: %s", error)
                self._closed.wait(RETRY_SECONDS)
