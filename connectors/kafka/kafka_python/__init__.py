"""The default client, kafka-python."""
