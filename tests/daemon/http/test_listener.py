import socket
from http import HTTPStatus

import pytest

from termsieve.daemon.config import load_config
from termsieve.daemon.http.listener import MAX_BODY_BYTES, listening, reply
from termsieve.daemon.process.settings import Address
from termsieve.errors import ConfigError
from tests.support.piped import fetch


def echo(request, start):
    body = request["wsgi.input"].read(int(request["CONTENT_LENGTH"]))
    return reply(start, HTTPStatus.OK, body.decode("ascii") or "nothing")


@pytest.mark.parametrize("ipv6", [socket.has_dualstack_ipv6(), False])
def test_every_interface_includes_ipv4(monkeypatch, ipv6):
    monkeypatch.setattr(socket, "has_dualstack_ipv6", lambda: ipv6)
    with listening(echo, "http.listen", "[::]:0", "") as address:
        assert address.host == ("::" if ipv6 else "0.0.0.0")
        assert fetch(address.port, "/", b"hello") == (200, "hello")


def test_head_is_get_without_the_body():
    with (
        listening(echo, "http.listen", "127.0.0.1:0", "") as address,
        socket.create_connection(address) as client,
        client.makefile("rb") as answer,
    ):
        client.sendall(b"HEAD / HTTP/1.0\r\n\r\n")
        head, _, body = answer.read().partition(b"\r\n\r\n")
    assert head.startswith(b"HTTP/1.0 200") and not body


def test_a_taken_default_port_gives_way(caplog):
    caplog.set_level("INFO", "termsieve")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        default = Address(*taken.getsockname())
        with listening(echo, "http.listen", None, str(default)) as address:
            assert address.host == "127.0.0.1" and address.port != default.port
            assert fetch(address.port, "/", b"hello") == (200, "hello")
    assert f"this copy uses {address}" in caplog.text
    assert fetch(address.port, "/") == (None, "")


def test_a_bad_request_is_refused_and_the_next_is_served():
    with listening(echo, "http.listen", "127.0.0.1:0", "") as (_, port):
        assert fetch(port, "/", b"", **{"Content-Length": str(MAX_BODY_BYTES + 1)})[0] == 413
        assert fetch(port, "/", b"\xff")[0] == 500
        with socket.create_connection(("127.0.0.1", port)):  # A client that says nothing.
            assert fetch(port, "/", b"hello") == (200, "hello")


@pytest.mark.parametrize("key", ["http.listen", "status.listen"])
@pytest.mark.parametrize("value", ["9731", ":9731", "localhost", "a:70000", "http://a:1", "::1:80"])
def test_a_bad_address_is_caught_with_the_configuration(key, value):
    with pytest.raises(ConfigError, match=f"{key}: expected host:port"):
        load_config(None, [f"{key}={value}"])


@pytest.mark.parametrize("text", ["0.0.0.0:80", "[::1]:9731", "ops.example.org:65535"])
def test_addresses_read_back(text):
    assert str(Address.parse(text, "http.listen")) == text
