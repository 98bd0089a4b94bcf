"""The filter and learner loops on Kafka."""
