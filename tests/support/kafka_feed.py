"""Keep records arriving, at a steady rate, while something else happens."""

import contextlib
import itertools
import threading
import time
from concurrent.futures import ThreadPoolExecutor


@contextlib.contextmanager
def feeding(topics, topic, records, per_second, tick=0.02):
    """Send from `records` until they or the block end. Yields a future that is done by then."""
    stop = threading.Event()
    producer = topics.producer()

    def paced():
        started = time.monotonic()
        source, sent = iter(records), 0
        while not stop.wait(tick):
            due = int((time.monotonic() - started) * per_second) - sent
            batch = list(itertools.islice(source, due))
            yield from batch
            if len(batch) < due:
                return
            sent += due
            producer.poll(0)

    with ThreadPoolExecutor(1) as pool:
        feed = pool.submit(topics.send, topic, paced(), producer)
        try:
            yield feed
        finally:
            stop.set()
        feed.result()
