"""Kafka, behind one interface for both clients."""
