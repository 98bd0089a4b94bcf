"""The probes and the status page."""
