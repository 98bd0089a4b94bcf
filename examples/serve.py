"""A river classifier behind HTTP. It learns from termsieve's output, and classifies any text.

python examples/serve.py termsieve.yaml 8080
curl --data 'A waste of two hours' http://127.0.0.1:8080
"""

import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from kafka import KafkaConsumer
from river import naive_bayes

import termsieve

MAX_BYTES = 1_000_000

config, port = sys.argv[1:]
sieve = termsieve.follow(config)
model, lock = naive_bayes.MultinomialNB(), threading.Lock()  # river's models are not thread-safe.


class Classify(BaseHTTPRequestHandler):
    timeout = 10

    def do_POST(self):
        length = self.headers.get("Content-Length", "")
        if not length.isdecimal() or int(length) > MAX_BYTES:
            self.send_error(400, f"Send a text of at most {MAX_BYTES} bytes, with its length")
            return
        features, _, version = sieve.apply(self.rfile.read(int(length)).decode(errors="replace"))
        with lock:
            label = model.predict_one(features)
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"label": label, "termsieve_model": version}).encode())


server = ThreadingHTTPServer(("127.0.0.1", int(port)), Classify)
threading.Thread(target=server.serve_forever, daemon=True).start()

# The classifier lives in memory, so each start reads the output topic from its beginning.
for message in KafkaConsumer(
    sieve.config.kafka.output,
    bootstrap_servers=list(sieve.config.kafka.servers),
    auto_offset_reset="earliest",
    isolation_level="read_committed",
):
    record = json.loads(message.value or "{}")
    if record.get("features") and record.get("label") not in (None, ""):
        with lock:
            model.learn_one(record["features"], record["label"])
