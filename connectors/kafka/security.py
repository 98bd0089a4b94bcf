"""TLS and logins. Secrets come from files or the environment, never from the configuration."""

import os
import ssl
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta

from termsieve.errors import ConfigError
from termsieve.schema import Section


class Credentials(Section, frozen=True):
    """The keys that every server's section has. `section` is its dotted name, for messages."""

    ca_file: Annotated[
        str | None, Meta(description="PEM authorities to trust; by default the system's.")
    ] = None
    cert_file: Annotated[str | None, Meta(description="PEM client certificate, for mTLS.")] = None
    key_file: Annotated[str | None, Meta(description="PEM client key, for mTLS.")] = None
    key_password_env: Annotated[
        str, Meta(description="Variable with the client key's password, if it has one.")
    ] = "TERMSIEVE_KAFKA_KEY_PASSWORD"
    username: Annotated[str | None, Meta(description="User, or OAuth client id.")] = None
    password_file: Annotated[
        str | None, Meta(description="File with the password, or OAuth client secret.")
    ] = None
    password_env: Annotated[
        str, Meta(description="Variable with the same, where there is no file.")
    ] = "TERMSIEVE_KAFKA_PASSWORD"

    def __post_init__(self) -> None:
        if self.key_file and not self.cert_file:
            raise ValueError("key_file needs a cert_file")

    def password(self, section: str) -> str:
        """Read the password anew, so that a reconnection picks up a rotated one."""
        if self.password_file:
            try:
                return Path(self.password_file).read_text("utf-8").rstrip("\r\n")
            except OSError as error:
                raise ConfigError(f"{section}.password_file: {error}") from error
        if not os.environ.get(self.password_env):
            raise ConfigError(
                f"no password: set the variable {self.password_env} or {section}.password_file"
            )
        return os.environ[self.password_env]

    def key_password(self) -> str:
        return os.environ.get(self.key_password_env, "")

    def tls_context(self, section: str) -> ssl.SSLContext:
        """A context that verifies certificates and host names. An unusable file is named."""
        keys = "ca_file"
        try:
            context = ssl.create_default_context(cafile=self.ca_file)
            keys = "cert_file or key_file"
            if self.cert_file:
                context.load_cert_chain(self.cert_file, self.key_file, self.key_password())
        except OSError as error:
            raise ConfigError(f"{section}.{keys} cannot be loaded: {error}") from error
        return context


class Security(Credentials, frozen=True):
    protocol: Annotated[
        Literal["plaintext", "ssl", "sasl_plaintext", "sasl_ssl"],
        Meta(description="How to reach the brokers. TLS verifies certificates and host names."),
    ] = "plaintext"
    mechanism: Annotated[
        Literal["plain", "scram-sha-256", "scram-sha-512"], Meta(description="SASL mechanism.")
    ] = "scram-sha-512"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.sasl and not self.username:
            raise ValueError(f"protocol {self.protocol} needs a username")
        if self.username and not self.sasl:
            raise ValueError("username needs protocol sasl_ssl or sasl_plaintext")
        if (self.ca_file or self.cert_file) and not self.tls:
            raise ValueError("ca_file and cert_file need protocol ssl or sasl_ssl")

    @property
    def tls(self) -> bool:
        return self.protocol.endswith("ssl")

    @property
    def sasl(self) -> bool:
        return self.protocol.startswith("sasl")
