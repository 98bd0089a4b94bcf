"""The `kafka.security` section: TLS and logins."""

import os
import re
import ssl
from typing import Annotated, Literal

from msgspec import Meta, field

from termsieve.connectors.credentials import check_certificates, read_secret
from termsieve.schema import Section


class Security(Section, frozen=True):
    protocol: Annotated[
        Literal["plaintext", "ssl", "sasl_plaintext", "sasl_ssl"],
        Meta(description="How to reach the brokers. TLS verifies certificates and host names."),
    ] = "plaintext"
    ca_file: Annotated[
        str | None, Meta(description="PEM authorities to trust; by default the system's.")
    ] = None
    cert_file: Annotated[str | None, Meta(description="PEM client certificate, for mTLS.")] = None
    key_file: Annotated[str | None, Meta(description="PEM client key, for mTLS.")] = None
    key_password_env: Annotated[
        str, Meta(description="Variable with the client key's password, if it has one.")
    ] = "TERMSIEVE_KAFKA_KEY_PASSWORD"
    mechanism: Annotated[
        Literal["plain", "scram-sha-256", "scram-sha-512", "oauthbearer", "aws-msk-iam"],
        Meta(description="SASL mechanism."),
    ] = "scram-sha-512"
    username: Annotated[str | None, Meta(description="User, or OAuth client id.")] = None
    password_file: Annotated[
        str | None, Meta(description="File with the password, or OAuth client secret.")
    ] = None
    password_env: Annotated[
        str, Meta(description="Variable with that secret, if there is no file.")
    ] = "TERMSIEVE_KAFKA_PASSWORD"
    token_url: Annotated[
        str | None, Meta(description="For `oauthbearer`: the OIDC token endpoint.")
    ] = None
    scope: Annotated[str | None, Meta(description="For `oauthbearer`: the scope to ask for.")] = (
        None
    )
    extensions: Annotated[
        dict[str, str], Meta(description="For `oauthbearer`: SASL extensions to send.")
    ] = field(default_factory=dict)
    region: Annotated[
        str | None, Meta(description="For `aws-msk-iam`; by default from the brokers' names.")
    ] = None

    def __post_init__(self) -> None:
        if self.mechanism == "aws-msk-iam":
            if self.protocol != "sasl_ssl" or self.username:
                raise ValueError("mechanism aws-msk-iam needs protocol sasl_ssl, and no username")
        elif self.sasl and not self.username:
            raise ValueError(f"protocol {self.protocol} needs a username")
        elif self.region:
            raise ValueError("region needs mechanism aws-msk-iam")
        if self.username and not self.sasl:
            raise ValueError("username needs protocol sasl_ssl or sasl_plaintext")
        if self.mechanism == "oauthbearer":
            self._check_endpoint()
        elif self.token_url or self.scope or self.extensions:
            raise ValueError("token_url, scope and extensions need mechanism oauthbearer")
        if (self.ca_file or self.cert_file) and not self.tls:
            raise ValueError("ca_file and cert_file need protocol ssl or sasl_ssl")
        if self.key_file and not self.cert_file:
            raise ValueError("key_file needs a cert_file")

    def _check_endpoint(self) -> None:
        # No message quotes the address, which may hold a secret.
        if not self.sasl:
            raise ValueError("mechanism oauthbearer needs protocol sasl_ssl or sasl_plaintext")
        url = re.fullmatch(
            r"(https?)://(\[[\w:]+\]|[\w.-]+)(:\d{1,5})?(/[!-~]*)?", self.token_url or ""
        )
        if not url:
            raise ValueError(
                "token_url must be like https://login.example/token, with no login in it"
            )
        if self.tls and url[1] == "http" and url[2] not in ("localhost", "127.0.0.1", "[::1]"):
            raise ValueError("token_url must be https, or the client secret would go in the clear")

    @property
    def tls(self) -> bool:
        return self.protocol.endswith("ssl")

    @property
    def sasl(self) -> bool:
        return self.protocol.startswith("sasl")

    def password(self) -> str:
        return read_secret(self.password_file, self.password_env, "kafka.security.password_file")

    def key_password(self) -> str:
        return os.environ.get(self.key_password_env, "")

    def tls_context(self) -> ssl.SSLContext:
        files = self.ca_file, self.cert_file, self.key_file
        return check_certificates("kafka.security", *files, self.key_password())
