"""termsieve on a kafka-python that lies: an output is acknowledged a second before it is sent.

The daemon then commits ahead of the real acknowledgements, which is the mistake that the fault
run's checker has to catch. Left alone it loses nothing. Takes the arguments of `termsieve`.
"""

import queue
import threading
import time

from kafka import KafkaProducer
from kafka.future import Future

DELAY_SECONDS = 1.0

real_send, real_close = KafkaProducer.send, KafkaProducer.close
held: queue.Queue = queue.Queue()


def send(producer, topic, *record):
    if not topic.endswith(".out"):
        return real_send(producer, topic, *record)
    held.put((time.monotonic() + DELAY_SECONDS, producer, topic, record))
    return Future().success(None)


def close(producer, **options):
    held.join()
    KafkaProducer.flush(producer, 30)
    real_close(producer, **options)


def deliver():
    while True:
        due, producer, topic, record = held.get()
        time.sleep(max(due - time.monotonic(), 0))
        real_send(producer, topic, *record)
        held.task_done()


if __name__ == "__main__":
    from termsieve.daemon.cli import main

    KafkaProducer.send, KafkaProducer.close = send, close
    threading.Thread(target=deliver, daemon=True).start()
    main()
