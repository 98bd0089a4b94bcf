"""termsieve on a kafka-python that lies: an output is acknowledged a second before it is sent.

The daemon then commits ahead of the real acknowledgements, which is the mistake that the fault
run's checker has to catch. Left alone it loses nothing. Takes the arguments of `termsieve`.
"""

import queue
import threading
import time

from termsieve.connectors.kafka.kafka_python.producer import Producer
from termsieve.daemon.cli import main

DELAY_SECONDS = 1.0

real_send, real_flush, real_close = Producer.send, Producer.flush, Producer.close
held: queue.Queue = queue.Queue()
turn = threading.Lock()  # A producer belongs to one thread at a time.


def send(producer, topic, *records):
    if topic.endswith(".out"):
        return held.put((time.monotonic() + DELAY_SECONDS, producer, topic, records))
    with turn:
        return real_send(producer, topic, *records)


def flush(producer, timeout):
    with turn:
        return real_flush(producer, timeout)


def close(producer):
    held.join()
    flush(producer, 30)
    real_close(producer)


def deliver():
    while True:
        due, producer, topic, records = held.get()
        time.sleep(max(due - time.monotonic(), 0))
        with turn:
            real_send(producer, topic, *records)
            real_flush(producer, 0)
        held.task_done()


if __name__ == "__main__":
    Producer.send, Producer.flush, Producer.close = send, flush, close
    threading.Thread(target=deliver, daemon=True).start()
    main()
