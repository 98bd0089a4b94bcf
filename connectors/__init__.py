"""Kafka, files and pipes, and the formats of their records."""
