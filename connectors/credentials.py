"""Secrets and certificates. A secret comes from a file or a variable, never from a setting."""

import os
import ssl
from pathlib import Path

from termsieve.errors import ConfigError


def read_secret(file: str | None, variable: str, file_key: str) -> str:
    """Read it anew each time, so that a reconnection picks up a rotated one."""
    if file:
        try:
            return Path(file).read_text("utf-8").rstrip("\r\n")
        except OSError as error:
            raise ConfigError(f"{file_key}: {error}") from error
        except UnicodeDecodeError:
            raise ConfigError(f"{file_key}: {file} is not UTF-8") from None
    if not os.environ.get(variable):
        raise ConfigError(f"a secret is missing: set the variable {variable} or {file_key}")
    return os.environ[variable]


def check_certificates(
    section: str, ca_file: str | None, cert_file: str | None, key_file: str | None, password: str
) -> ssl.SSLContext:
    """Name an unusable file now. A client would report it as a failure to connect."""
    keys = "ca_file"
    try:
        context = ssl.create_default_context(cafile=ca_file)
        keys = "cert_file or key_file"
        if cert_file:
            context.load_cert_chain(cert_file, key_file, password)
    except OSError as error:
        raise ConfigError(f"{section}.{keys} cannot be loaded: {error}") from error
    return context
