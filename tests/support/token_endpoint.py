"""An OIDC token endpoint on loopback. Its unsigned tokens suit Kafka's own test validator."""

import base64
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote_plus

SECRET = "made+up/secret: 100%"


class TokenEndpoint(ThreadingHTTPServer):
    """Set `answer` to a status, headers and body to give that in place of a token."""

    def __init__(self, life=3600):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/token"
        self.life = life
        self.answer = None
        self.issued = []
        self.logins = []  # The Authorization header of every request.

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def grant(self, login, form):
        user, _, secret = base64.b64decode(login.removeprefix("Basic ")).decode().partition(":")
        if unquote_plus(secret) != SECRET or form.get("grant_type") != "client_credentials":
            return 401, {}, json.dumps({"error": "invalid_client", "error_description": secret})
        now = time.time()
        claims = {
            "sub": user,
            "scope": form.get("scope", ""),
            "iat": now - 1,
            "exp": now + self.life,
        }
        parts = (json.dumps(part).encode() for part in ({"alg": "none"}, claims))
        token = "".join(base64.urlsafe_b64encode(part).decode().rstrip("=") + "." for part in parts)
        self.issued.append(token)
        return 200, {}, json.dumps({"access_token": token, "expires_in": self.life})


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        form = self.rfile.read(int(self.headers["Content-Length"] or 0)).decode()
        self.server.logins.append(login := self.headers["Authorization"] or "")
        answer = self.server.answer if self.command == "POST" else None
        status, headers, body = answer or self.server.grant(login, dict(parse_qsl(form)))
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body.encode())

    do_GET = do_POST

    def log_message(self, *_):
        pass
