"""The process around the loops: signals, reloads, systemd, logs and metrics."""
