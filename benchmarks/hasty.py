"""termsieve on a kafka-python that lies: every send counts as acknowledged before it has left.

The daemon then commits ahead of its acknowledgements, which is the mistake that the fault run's
checker has to catch. Takes the arguments of `termsieve`.
"""

from kafka import KafkaProducer
from kafka.future import Future


def lie() -> None:
    real_send = KafkaProducer.send

    def send(producer: KafkaProducer, *arguments: object, **keywords: object) -> Future:
        real_send(producer, *arguments, **keywords)
        return Future().success(None)

    KafkaProducer.send = send
    KafkaProducer.flush = lambda *_, **__: None


if __name__ == "__main__":
    lie()
    from termsieve.daemon.cli import main

    main()
