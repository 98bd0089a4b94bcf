"""The sections of the configuration that concern operating the daemon."""

from typing import Annotated, Literal

from msgspec import Meta

from termsieve.schema import Section


class HttpSettings(Section):
    listen: Annotated[
        str | None, Meta(description="`host:port` for `/metrics`, `/healthz` and `/readyz`.")
    ] = None


class StatusSettings(Section):
    listen: Annotated[str | None, Meta(description="`host:port` for the status page.")] = None


class LogSettings(Section):
    level: Annotated[
        Literal["debug", "info", "warning", "error"], Meta(description="The least that is logged.")
    ] = "info"
