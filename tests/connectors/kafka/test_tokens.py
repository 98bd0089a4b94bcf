"""Tokens from a loopback OIDC endpoint, and from AWS's signer with made-up credentials."""

import base64
import os
import sys
import time
from urllib.parse import parse_qsl, urlsplit

import pytest

from termsieve.connectors.kafka.connect import client_for
from termsieve.connectors.kafka.failures import LoginFailed, Unavailable
from termsieve.connectors.kafka.security import Security
from termsieve.connectors.kafka.settings import KafkaSettings
from termsieve.connectors.kafka.tokens import tokens_for
from termsieve.errors import ConfigError
from tests.support.kafka_pipeline import CLIENTS
from tests.support.token_endpoint import SECRET, TokenEndpoint

OAUTH = {"protocol": "sasl_ssl", "mechanism": "oauthbearer", "username": "me"}
MSK = {"protocol": "sasl_ssl", "mechanism": "aws-msk-iam"}
KEY_ID = "AKIAMADEUPFORTESTS00"


def kafka(security, broker="127.0.0.1:9", **more):
    topics = {"input": ("in",), "output": "out"}
    return KafkaSettings(brokers=(broker,), security=Security(**security), **topics, **more)


@pytest.fixture(autouse=True)
def environment(monkeypatch, tmp_path):
    """AWS's library finds these credentials or none, and asks no host."""
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    for name in "AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "AWS_CREDENTIAL_FILE":
        monkeypatch.setenv(name, os.devnull)
    monkeypatch.setenv("BOTO_CONFIG", os.devnull)
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", KEY_ID)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "made-up")
    monkeypatch.setenv("TERMSIEVE_KAFKA_PASSWORD", SECRET)
    monkeypatch.setenv("no_proxy", "*")


@pytest.fixture
def endpoint():
    with TokenEndpoint(life=100) as endpoint:
        yield endpoint


@pytest.fixture
def tokens(endpoint):
    return tokens_for(kafka(OAUTH | {"token_url": endpoint.url}))


def test_a_token_is_renewed_early_and_outlives_an_outage(endpoint, tokens, monkeypatch):
    began = time.time()

    def after(seconds):
        monkeypatch.setattr(time, "time", lambda: began + seconds)
        return tokens.get().value

    assert after(0) == after(49) == endpoint.issued[0]
    assert after(51) == endpoint.issued[1]
    endpoint.answer = 503, {}, ""
    assert after(110) == after(150) == endpoint.issued[1]
    with pytest.raises(Unavailable, match="token_url answered 503"):
        after(152)
    endpoint.answer = None
    assert after(153) == endpoint.issued[2]


def test_a_wrong_secret_is_named_and_not_shown(tokens, monkeypatch):
    monkeypatch.setenv("TERMSIEVE_KAFKA_PASSWORD", "hunter2")
    with pytest.raises(LoginFailed, match=r"401 invalid_client.*client secret") as raised:
        tokens.get()
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize("body", ["<html>", "{}", '{"access_token": "a\\u0001b"}', ""])
def test_an_answer_that_is_no_token_is_an_outage(endpoint, tokens, body):
    endpoint.answer = 200, {}, body
    with pytest.raises(Unavailable, match="not with a token"):
        tokens.get()


def test_a_life_may_be_text_or_unstated(endpoint):
    for stated, life in (', "expires_in": "600"', 600), ("", 60):
        endpoint.answer = 200, {}, f'{{"access_token": "t"{stated}}}'
        token = tokens_for(kafka(OAUTH | {"token_url": endpoint.url})).get()
        assert token.expires == pytest.approx(time.time() + life, abs=20)


def test_a_redirect_does_not_carry_the_secret(endpoint, tokens):
    endpoint.answer = 302, {"Location": endpoint.url}, ""
    with pytest.raises(LoginFailed):
        tokens.get()
    assert [bool(login) for login in endpoint.logins] == [True, False]


@pytest.mark.parametrize("library", CLIENTS)
def test_an_endpoint_that_is_away_is_named(library):
    with TokenEndpoint() as gone:
        settings = kafka(OAUTH | {"token_url": gone.url}, client=library)
    with pytest.raises(Unavailable, match=r"cannot reach kafka\.security\.token_url"):
        client_for(settings).admin()


@pytest.mark.parametrize(
    ("security", "message"),
    [
        (OAUTH, "token_url must be like"),
        (OAUTH | {"token_url": "https://me:secret@login.example/"}, "no login in it"),
        (OAUTH | {"token_url": "file:///token"}, "token_url must be like"),
        (OAUTH | {"token_url": "http://login.example/"}, "must be https"),
        ({"mechanism": "oauthbearer"}, "needs protocol"),
        ({"token_url": "https://login.example/"}, "need mechanism oauthbearer"),
        (MSK | {"protocol": "sasl_plaintext"}, "needs protocol sasl_ssl"),
        ({"region": "eu-west-1"}, "needs mechanism aws-msk-iam"),
    ],
)
def test_a_login_that_cannot_work_or_would_leak_is_refused(security, message):
    with pytest.raises(ValueError, match=message):
        Security(**security)


@pytest.mark.parametrize(
    ("broker", "region"),
    [
        ("b-1.name.abc123.c2.kafka.eu-west-1.amazonaws.com:9098", "eu-west-1"),
        ("boot-abc.c1.kafka-serverless.us-east-2.amazonaws.com:9098", "us-east-2"),
    ],
)
def test_an_msk_token_is_signed_for_the_brokers_region(broker, region):
    token = tokens_for(kafka(MSK, broker)).get()  # Signing reaches no host.
    url = urlsplit(base64.urlsafe_b64decode(token.value + "==").decode())
    query = dict(parse_qsl(url.query))
    assert (url.netloc, query["Action"]) == (
        f"kafka.{region}.amazonaws.com",
        "kafka-cluster:Connect",
    )
    assert query["X-Amz-Credential"].startswith(KEY_ID)
    assert len(query["X-Amz-Signature"]) == 64
    assert token.expires == pytest.approx(time.time() + 900, abs=30)


def test_both_clients_are_given_the_signed_token():
    ours, theirs = (client_for(kafka(MSK | {"region": "eu-west-1"}, client=c)) for c in CLIENTS)
    ours, theirs = ours._common(), theirs._common()
    assert ours["sasl_mechanism"] == theirs["sasl.mechanism"] == "OAUTHBEARER"
    for token in ours["sasl_oauth_token_provider"].token(), theirs["oauth_cb"]("")[0]:
        assert KEY_ID.encode() in base64.urlsafe_b64decode(token + "==")


def test_what_msk_lacks_is_named(monkeypatch):
    with pytest.raises(ConfigError, match=r"kafka\.security\.region"):
        tokens_for(kafka(MSK))
    tokens = tokens_for(kafka(MSK | {"region": "eu-west-1"}))
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    with pytest.raises(LoginFailed, match="no AWS credentials"):
        tokens.get()
    monkeypatch.setitem(sys.modules, "aws_msk_iam_sasl_signer", None)
    with pytest.raises(ConfigError, match=r"pip install 'termsieve\[msk\]'"):
        tokens.get()
