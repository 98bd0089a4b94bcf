"""TLS, client certificates, passwords and ACLs, on a broker that enforces them."""

import pytest
from confluent_kafka.admin import (
    AclBinding,
    AclOperation,
    AclPermissionType,
    ResourcePatternType,
    ResourceType,
)

from tests.support.kafka_audit import audit
from tests.support.kafka_records import record
from tests.support.kafka_secured import SecuredCluster
from tests.support.kafka_topics import Record, Topics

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
    grant(topics, "TOPIC", pipeline.input, "READ")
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
