"""The sections of the configuration that concern operating the daemon."""

import re
from typing import Annotated, Literal, NamedTuple

from msgspec import Meta

from termsieve.schema import Section

Role = Literal["all", "filter", "learn"]

OFF = "off"
HTTP_DEFAULT, STATUS_DEFAULT = "127.0.0.1:9731", "127.0.0.1:9732"

_HOST = r"[A-Za-z0-9_-]{1,63}(?:\.[A-Za-z0-9_-]{1,63})*"
_ADDRESS = re.compile(rf"(?:\[([0-9A-Fa-f:.]+)\]|({_HOST})):([0-9]{{1,5}})")


class Address(NamedTuple):
    host: str
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @classmethod
    def parse(cls, text: str, key: str) -> "Address":
        match = _ADDRESS.fullmatch(text)
        if not match or int(match[3]) > 65535:
            raise ValueError(
                f"{key}: expected host:port, such as {HTTP_DEFAULT}, 0.0.0.0:9731 or [::1]:9731, "
                f"or {OFF}"
            )
        return cls(match[1] or match[2], int(match[3]))


class HttpSettings(Section, frozen=True):
    listen: Annotated[
        str | None,
        Meta(
            description="`host:port` for `/metrics`, `/healthz` and `/readyz`, or `off`. "
            f"By default `{HTTP_DEFAULT}` on Kafka, and off for files."
        ),
    ] = None

    def __post_init__(self) -> None:
        if self.listen is not None and self.listen != OFF:
            Address.parse(self.listen, "http.listen")


class StatusSettings(Section, frozen=True):
    listen: Annotated[
        str | None,
        Meta(
            description="`host:port` for the status page, which shows vocabulary, or `off`. "
            f"By default `{STATUS_DEFAULT}` on Kafka, and off for files."
        ),
    ] = None
    hosts: Annotated[
        tuple[str, ...],
        Meta(description="Other host names under which the page may be asked for."),
    ] = ()

    def __post_init__(self) -> None:
        if self.listen is not None and self.listen != OFF:
            Address.parse(self.listen, "status.listen")
        if not all(re.fullmatch(_HOST, host) for host in self.hosts):
            raise ValueError("status.hosts: expected host names, with no scheme or port")


class LogSettings(Section, frozen=True):
    level: Annotated[
        Literal["debug", "info", "warning", "error"], Meta(description="The least that is logged.")
    ] = "info"
    format: Annotated[
        Literal["auto", "json", "text"],
        Meta(description="`auto` is text on a terminal, and otherwise one JSON object a line."),
    ] = "auto"
