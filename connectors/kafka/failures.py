"""What can go wrong with Kafka, in the same words for both clients.

The type picks the response. Once the daemon is running it answers `Unavailable` by reconnecting
and going back to what was committed. Anything else stops it.
"""

from termsieve.connectors.kafka.settings import KafkaSettings
from termsieve.errors import ConfigError, TermsieveError


class Unavailable(TermsieveError):
    """A broker is away, the group has moved on, or another replica has fenced this one."""


class LoginFailed(Unavailable):
    """Worth retrying after one success, since a starting broker may not know its users yet."""

    exit_code = ConfigError.exit_code


class Denied(TermsieveError):
    """An ACL or a policy forbids the request, or the service does not offer it."""


class Refused(Unavailable):
    """The broker refused a record that was within the topic's rules as last read."""


# Error codes of the Kafka protocol.
UNKNOWN_TOPIC, UNSUPPORTED, TOPIC_EXISTS = 3, 35, 36
# How services decline housekeeping: a replication factor, a setting, the request, or by policy.
_DECLINED = {UNSUPPORTED, 38, 40, 42, 44}
_REFUSED = {10, 18, 32, 87}  # For its size, its batch's size, its timestamp, or a missing key.
_DENIED = {
    29: "the topic's ACLs deny it",
    30: "the consumer group's ACLs deny it (kafka.group)",
    31: "the cluster's ACLs deny it (brokers before Kafka 2.8 want IdempotentWrite)",
    44: "the cluster's policy denies it",
    53: "the transactional id's ACLs deny it (kafka.exactly_once)",
}
_MISCONFIGURED = {
    24: "kafka.group is not a legal group name",
    26: "kafka.session_timeout is outside the range that the brokers allow",
    50: "the transaction timeout in kafka.producer is longer than the brokers allow",
}


def failure(doing: str, code: int | None, cause: str, housekeeping: bool = False) -> TermsieveError:
    """The exception for a protocol error code, or for None where the client itself gave up."""
    if housekeeping and code in _DECLINED:
        return Denied(f"the brokers refuse to {doing}: {cause}")
    if code in _DENIED:
        return Denied(f"not authorized to {doing}: {_DENIED[code]}")
    if code in _MISCONFIGURED:
        return ConfigError(f"cannot {doing}: {_MISCONFIGURED[code]}")
    return (Refused if code in _REFUSED else Unavailable)(f"cannot {doing}: {cause}")


def no_connection(settings: KafkaSettings, cause: str, *, login: bool) -> TermsieveError:
    brokers, security = ", ".join(settings.servers), settings.security
    if login:
        suspects = {
            "oauthbearer": "what the token grants, kafka.security.scope",
            "aws-msk-iam": "the AWS role's policy, kafka.security.region",
        }.get(security.mechanism, "the password, kafka.security.username")
        user = f" for user {security.username!r}" if security.username else ""
        return LoginFailed(
            f"SASL authentication failed{user} at {brokers}: check {suspects} and "
            "kafka.security.mechanism"
        )
    if "certificate verify failed" in cause:
        return LoginFailed(
            f"the TLS certificate of {brokers} is not trusted: check kafka.security.ca_file and "
            f"the host names in kafka.brokers ({cause})"
        )
    suspects = f"kafka.brokers and kafka.security.protocol, which is {security.protocol}"
    if security.tls:
        suspects += ", and whether the brokers want a client certificate (kafka.security.cert_file)"
    return Unavailable(f"cannot reach Kafka at {brokers}: check {suspects} ({cause})")
