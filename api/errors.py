"""Failures that a user can act on. The command prints their message and no traceback."""


class TermsieveError(Exception):
    """The run cannot go on, but a later one might: a broker is away, a disk is full."""

    exit_code = 1


class ConfigError(TermsieveError, ValueError):
    """A setting is wrong, so a restart would fail the same way."""

    exit_code = 78  # EX_CONFIG, which the systemd unit does not restart on


class InputError(TermsieveError, ValueError):
    """A file cannot be read as a corpus."""


class SnapshotError(TermsieveError, ValueError):
    """Bytes are not a snapshot that this release can apply."""
