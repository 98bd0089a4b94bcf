"""The filter, and its loops on files and on Kafka."""
