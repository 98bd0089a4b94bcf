"""Bearer tokens for SASL: from an OIDC endpoint, or signed with AWS credentials for MSK."""

import base64
import logging
import re
import ssl
import threading
import time
import urllib.request
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from http.client import HTTPException
from typing import Annotated, NamedTuple
from urllib.error import HTTPError
from urllib.parse import quote_plus, urlencode

import msgspec

from termsieve.connectors.kafka.failures import LoginFailed, Unavailable
from termsieve.connectors.kafka.security import Security
from termsieve.connectors.kafka.settings import KafkaSettings
from termsieve.errors import ConfigError, TermsieveError
from termsieve.extras import needs

log = logging.getLogger(__name__)

_REQUEST_SECONDS = 5.0  # kafka-python sends no heartbeat meanwhile.
_ANSWER_BYTES = 2**20
_UNSTATED_LIFE = 60.0


class Token(NamedTuple):
    value: str
    expires: float  # Seconds since the epoch.


class Tokens:
    """One token for all of a process's connections. Any thread may ask for it."""

    def __init__(self, fetch: Callable[[], Token]) -> None:
        self._fetch = fetch
        self._lock = threading.Lock()
        self._token = Token("", 0)
        self._renew_at = 0.0

    def get(self) -> Token:
        """Renew the token from half its life on, and serve the old one while that fails."""
        with self._lock:
            if time.time() >= self._renew_at:
                try:
                    self._token = self._fetch()
                except TermsieveError as error:
                    if time.time() >= self._token.expires:
                        raise
                    log.warning("%s; the last token is still good", error)
                self._renew_at = (time.time() + self._token.expires) / 2
            return self._token


def tokens_for(settings: KafkaSettings) -> Tokens | None:
    """None where the mechanism takes no token."""
    if settings.security.mechanism == "oauthbearer":
        return Tokens(partial(_client_credentials, settings.security))
    if settings.security.mechanism == "aws-msk-iam":
        return Tokens(partial(_signed, settings.security.region or _region(settings.servers[0])))
    return None


class _Grant(msgspec.Struct):
    access_token: Annotated[str, msgspec.Meta(pattern=r"^[!-~]+\Z")]
    expires_in: Annotated[float, msgspec.Meta(gt=0)] = _UNSTATED_LIFE


def _client_credentials(security: Security) -> Token:
    """The grant of RFC 6749, section 4.4."""
    form = {"grant_type": "client_credentials"} | (
        {"scope": security.scope} if security.scope else {}
    )
    request = urllib.request.Request(security.token_url or "", urlencode(form).encode())
    login = f"{quote_plus(security.username or '')}:{quote_plus(security.password())}"
    # A redirect must not take the secret to another host.
    request.add_unredirected_header(
        "Authorization", f"Basic {base64.b64encode(login.encode()).decode()}"
    )
    request.add_header("Accept", "application/json")
    context = security.tls_context()
    context.load_default_certs()  # The brokers' authority is often private, and the endpoint's not.
    asked = time.time()
    try:
        with urllib.request.urlopen(request, timeout=_REQUEST_SECONDS, context=context) as answer:
            grant = msgspec.json.decode(answer.read(_ANSWER_BYTES), type=_Grant, strict=False)
    except HTTPError as error:
        with error:
            raise _refusal(error) from None
    except (OSError, HTTPException) as error:
        cause = getattr(error, "reason", None) or type(error).__name__
        kind = LoginFailed if isinstance(cause, ssl.SSLCertVerificationError) else Unavailable
        raise kind(f"cannot reach kafka.security.token_url: {cause}") from error
    except msgspec.DecodeError:
        raise Unavailable("kafka.security.token_url answered, but not with a token") from None
    return Token(grant.access_token, asked + grant.expires_in)


def _refusal(error: HTTPError) -> TermsieveError:
    if error.code >= 500 or error.code in (408, 429):
        return Unavailable(f"kafka.security.token_url answered {error.code}")
    # Only the standard code is quoted: the rest of the answer may repeat what was sent.
    status = str(error.code)
    with suppress(OSError, HTTPException):
        if code := re.search(rb'"((invalid|unauthorized|unsupported)_[a-z_]+)"', error.read(4096)):
            status += f" {code[1].decode()}"
    return LoginFailed(
        f"kafka.security.token_url refused the login ({status}): check the client secret, "
        "kafka.security.username and kafka.security.scope"
    )


def _region(server: str) -> str:
    if found := re.search(r"\.kafka(?:-serverless)?\.([a-z0-9-]+)\.amazonaws\.com", server):
        return found[1]
    raise ConfigError("kafka.security.region is needed, as the brokers' names do not tell it")


def _signed(region: str) -> Token:
    """Credentials come from AWS's usual chain: variables, files, then the pod's or host's role."""
    with needs("msk", "kafka.security.mechanism: aws-msk-iam"):
        from aws_msk_iam_sasl_signer import MSKAuthTokenProvider
    try:
        value, expires = MSKAuthTokenProvider.generate_auth_token(region)
    except Exception as error:  # Each link of the chain raises its own types.
        # The signer does not check for an empty chain, and fails on its None.
        cause = "none were found" if isinstance(error, AttributeError) else type(error).__name__
        raise LoginFailed(
            f"no AWS credentials for MSK ({cause}): give the process a role, or set AWS_PROFILE"
        ) from error
    return Token(value, expires / 1000)
