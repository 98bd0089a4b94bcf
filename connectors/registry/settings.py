"""The `kafka.registry` section of the configuration."""

import re
from typing import Annotated

from msgspec import Meta

from termsieve.schema import Section


class RegistrySettings(Section, frozen=True):
    url: Annotated[tuple[str, ...], Meta(description="A schema registry, or its replicas.")] = ()
    username: Annotated[str | None, Meta(description="User or API key.")] = None
    password_file: Annotated[str | None, Meta(description="File with the password.")] = None
    password_env: Annotated[str, Meta(description="Variable with the password, if no file.")] = (
        "TERMSIEVE_REGISTRY_PASSWORD"
    )
    ca_file: Annotated[
        str | None, Meta(description="PEM authorities to trust; by default the system's.")
    ] = None
    cert_file: Annotated[str | None, Meta(description="PEM client certificate.")] = None
    key_file: Annotated[str | None, Meta(description="PEM client key.")] = None
    key_password_env: Annotated[str, Meta(description="Variable with that key's password.")] = (
        "TERMSIEVE_REGISTRY_KEY_PASSWORD"
    )

    def __post_init__(self) -> None:
        # No message quotes the address, which may hold a password.
        if any("@" in url for url in self.url):
            raise ValueError(
                "kafka.registry.url may not hold a login: use kafka.registry.username, and "
                f"the variable {self.password_env} or kafka.registry.password_file"
            )
        if not all(
            re.fullmatch(r"https?://(\[.+\]|[\w.-]+)(:\d{1,5})?(/[^\s?#,]*)?", u) for u in self.url
        ):
            raise ValueError("kafka.registry.url must be like https://registry.example:8081")
        if (self.username or self.ca_file or self.cert_file) and not self.url:
            raise ValueError("kafka.registry.url: this key is required")
        if (self.ca_file or self.cert_file) and any(u.startswith("http:") for u in self.url):
            raise ValueError("kafka.registry.ca_file and cert_file need an https address")
        if self.key_file and not self.cert_file:
            raise ValueError("kafka.registry.key_file needs a cert_file")
        if self.password_file and not self.username:
            raise ValueError("kafka.registry.password_file needs a username")
