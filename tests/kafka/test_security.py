"""TLS, client certificates, passwords, tokens, ACLs and quotas, on a broker that enforces them."""

import time

import pytest
from confluent_kafka.admin import (
    AclBinding,
    AclOperation,
    AclPermissionType,
    ResourcePatternType,
    ResourceType,
)

from tests.support.kafka_audit import audit
from tests.support.kafka_records import record, reviews
from tests.support.kafka_secured import QUOTA, SecuredCluster
from tests.support.kafka_topics import Record, Topics
from tests.support.token_endpoint import SECRET, TokenEndpoint

pytestmark = pytest.mark.xdist_group("kafka-security")

PASSWORD = "TERMSIEVE_KAFKA_PASSWORD"


@pytest.fixture(scope="module")
def cluster(installed_kafka):
    with SecuredCluster() as cluster:
        yield cluster


@pytest.fixture(scope="module")
def topics(cluster):
    topics = Topics(cluster.address)
    grant(topics, "BROKER", "kafka-cluster", "IDEMPOTENT_WRITE")  # Implied from Kafka 2.8 on.
    return topics


def through(cluster, listener, protocol, **security):
    if protocol.endswith("ssl"):
        security.setdefault("ca_file", cluster.file("ca.pem"))
    section = {"protocol": protocol} | security
    return {"kafka.brokers": [cluster.listener(listener)], "kafka.security": section}


def as_limited(cluster, user="limited"):
    return through(cluster, "SASL", "sasl_plaintext", mechanism="plain", username=user)


def grant(topics, kind, name, *operations, user="limited"):
    """A name that ends in * is a prefix."""
    bindings = [
        AclBinding(
            ResourceType[kind],
            name.removesuffix("*"),
            ResourcePatternType["PREFIXED" if name.endswith("*") else "LITERAL"],
            f"User:{user}",
            "*",
            AclOperation[operation],
            AclPermissionType.ALLOW,
        )
        for operation in operations
    ]
    for created in topics.admin.create_acls(bindings).values():
        created.result()


def test_mutual_tls(pipeline, cluster):
    files = {"cert_file": cluster.file("client.pem"), "key_file": cluster.file("client.key")}
    pipeline.start(settings=through(cluster, "MTLS", "ssl", **files))
    assert pipeline.warm()


def test_scram_over_tls_with_the_password_in_a_file(pipeline, cluster, tmp_path):
    secret = tmp_path / "password"
    secret.write_text(cluster.password + "\n")
    login = {"username": "trusted", "password_file": str(secret)}
    replica = pipeline.start(settings=through(cluster, "SASLTLS", "sasl_ssl", **login))
    assert pipeline.warm()
    assert cluster.password not in replica.log + replica.get("/metrics")


@pytest.mark.parametrize(
    ("listener", "protocol", "login"),
    [
        ("TLS", "ssl", {}),
        ("SASLTLS", "sasl_ssl", {"mechanism": "plain", "username": "trusted"}),
        ("SASL", "sasl_plaintext", {"mechanism": "scram-sha-256", "username": "trusted"}),
    ],
    ids=["tls", "plain", "scram-sha-256"],
)
def test_other_ways_in(pipeline, cluster, listener, protocol, login):
    pipeline.send([record("words", "neg")])
    settings = through(cluster, listener, protocol, **login)
    done = pipeline.call("check", settings=settings, env={PASSWORD: cluster.password})
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_wrong_password_is_named_and_not_shown(pipeline, cluster):
    settings = through(cluster, "SASLTLS", "sasl_ssl", username="trusted")
    message = pipeline.refusal(settings=settings, env={PASSWORD: "hunter2"})
    assert "password" in message
    assert "hunter2" not in message


def test_a_certificate_from_an_unknown_authority_is_refused(pipeline, cluster):
    settings = through(cluster, "TLS", "ssl", ca_file=cluster.file("stranger.pem"))
    assert "certificate" in pipeline.refusal(settings=settings)


def test_a_certificate_for_another_host_is_refused(pipeline, cluster):
    assert "certificate" in pipeline.refusal(settings=through(cluster, "MISNAMED", "ssl"))


def test_a_denied_topic_is_named(pipeline, cluster, topics):
    grant(topics, "TOPIC", f"{pipeline.output}*", "ALL")
    grant(topics, "GROUP", f"{pipeline.group}*", "ALL")
    message = pipeline.refusal(settings=as_limited(cluster), env={PASSWORD: cluster.password})
    assert pipeline.input in message
    assert "ACL" in message


def test_an_output_that_may_not_be_written_is_named_and_nothing_is_committed(
    pipeline, cluster, topics
):
    grant(topics, "TOPIC", f"{pipeline.name}*", "READ", "DESCRIBE_CONFIGS")
    grant(topics, "TOPIC", f"{pipeline.output}.*", "ALL")
    grant(topics, "GROUP", f"{pipeline.group}*", "ALL")
    pipeline.send([record("words", "neg")])
    message = pipeline.refusal(settings=as_limited(cluster), env={PASSWORD: cluster.password})
    assert pipeline.output in message
    assert "ACL" in message
    assert pipeline.committed() == [0]


def test_a_missing_right_to_write_idempotently_is_named(pipeline, cluster, topics):
    grant(topics, "TOPIC", f"{pipeline.name}*", "ALL", user="novice")
    grant(topics, "GROUP", f"{pipeline.group}*", "ALL", user="novice")
    pipeline.send([record("words", "neg")])
    settings = as_limited(cluster, "novice")
    assert "ACL" in pipeline.refusal(settings=settings, env={PASSWORD: cluster.password})


def test_the_documented_acls_are_enough(pipeline, cluster, topics):
    grant(topics, "TOPIC", pipeline.input, "READ", "DESCRIBE_CONFIGS")
    grant(topics, "TOPIC", pipeline.output, "WRITE", "DESCRIBE_CONFIGS")
    grant(topics, "TOPIC", pipeline.models, "CREATE", "READ", "WRITE", "DELETE", "DESCRIBE_CONFIGS")
    grant(topics, "TOPIC", pipeline.dead_letters, "CREATE", "WRITE", "DESCRIBE_CONFIGS")
    grant(topics, "GROUP", pipeline.group, "READ")
    grant(topics, "GROUP", f"{pipeline.group}.learner", "READ")
    grant(topics, "TRANSACTIONAL_ID", f"{pipeline.group}.*", "WRITE")
    settings = as_limited(cluster) | {"kafka.exactly_once": True}
    pipeline.start(settings=settings, env={PASSWORD: cluster.password})
    pipeline.warm()
    pipeline.send([Record(b"{")])
    pipeline.drain()
    assert audit(pipeline).sound(exactly_once=True)


def with_tokens(cluster, endpoint, scope="kafka"):
    login = {"mechanism": "oauthbearer", "username": "trusted", "token_url": endpoint.url}
    login |= {"scope": scope, "extensions": {"logicalCluster": "made-up"}}
    settings = through(cluster, "OAUTH", "sasl_plaintext", **login)
    return {"settings": settings, "env": {PASSWORD: SECRET, "no_proxy": "*"}}


@pytest.mark.long_on("librdkafka")
def test_tokens_are_renewed_and_an_endpoint_that_is_away_only_delays(pipeline, cluster):
    with TokenEndpoint(life=10) as endpoint:
        replica = pipeline.start(**with_tokens(cluster, endpoint))
        pipeline.warm()
        enough = len(endpoint.issued) + 1
        pipeline.wait(lambda: pipeline.ask("words") and len(endpoint.issued) > enough, "renewals")

        endpoint.answer = 503, {}, ""
        time.sleep(endpoint.life + 1)  # Until the broker has ended every session.
        committed = pipeline.committed()
        pipeline.send(reviews(100, seed=1))
        pipeline.wait(lambda: "token_url answered 503" in replica.log, "the cause to be logged")
        assert pipeline.committed() == committed
        assert replica.get("/healthz")

        endpoint.answer = None
        pipeline.drain()
        result = audit(pipeline)
        assert result.sound() and not result.dead_letters, result
        assert not any(secret in replica.log for secret in [SECRET, *endpoint.issued])


def test_a_token_that_the_broker_refuses_is_named(pipeline, cluster):
    with TokenEndpoint() as endpoint:
        message = pipeline.refusal("check", **with_tokens(cluster, endpoint, scope="other"))
    assert "kafka.security.scope" in message


@pytest.mark.long_on("kafka-python")
def test_a_backlog_moves_at_much_of_a_quota_and_the_throttling_shows(new_pipeline, cluster, topics):
    pipeline = new_pipeline(partitions=4)
    backlog = reviews(1000, length=300, key=None)
    size = sum(len(each.value) for each in backlog) / len(backlog)
    pipeline.send(backlog * int(30 * QUOTA / size / len(backlog)))
    replica = pipeline.start(
        settings=as_limited(cluster, "metered"), env={PASSWORD: cluster.password}
    )

    def throttled():
        return replica.metric("kafka_throttled_seconds_total")

    pipeline.wait(throttled, "the quota's first allowance to run out")
    began, before = time.monotonic(), sum(pipeline.committed())
    pipeline.drain()
    moved = (sum(pipeline.committed()) - before) * size
    print(
        f"{moved:,.0f} bytes in {time.monotonic() - began:.0f} s, throttled for {throttled():.0f} s"
    )
    assert moved > 10 * QUOTA
    assert moved / (time.monotonic() - began) > 0.4 * QUOTA
    assert audit(pipeline).sound(exactly_once=True)
