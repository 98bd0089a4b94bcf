"""The optional client: librdkafka, through confluent-kafka."""
