"""A loopback stand-in for a schema registry, after Confluent's published REST API.

It has the calls that Confluent's serializers and termsieve make, and checks no compatibility.
"""

import base64
import json
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

from confluent_kafka.schema_registry import Schema, SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, text_format

BY_TOPIC = {"subject.name.strategy.type": "TOPIC"}


class Registry:
    def __init__(self, tls=None):
        self.schemas, self.subjects, self.requests = [], {}, 0
        self.login = None  # "user:password", if one is needed.
        self.answer = None  # A status and a body that it gives to every request.
        self._tls, self.port = tls, 0

    @property
    def url(self):
        return f"{'https' if self._tls else 'http'}://127.0.0.1:{self.port}"

    def __enter__(self):
        """Start, or come back at the same address."""
        self._server = ThreadingHTTPServer(("127.0.0.1", self.port), _Handler)
        self._server.registry, self.port = self, self._server.server_port
        if self._tls:
            self._server.socket = self._tls.wrap_socket(self._server.socket, server_side=True)
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def client(self):
        return SchemaRegistryClient({"url": self.url})

    def avro(self, schema, references=(), **options):
        schema = Schema(json.dumps(schema), "AVRO", list(references))
        return _on_topic(AvroSerializer(self.client(), schema, conf=BY_TOPIC | options))

    def json(self, schema):
        schema = json.dumps({"title": "Review"} | schema)
        return _on_topic(JSONSerializer(schema, self.client(), conf=BY_TOPIC))

    def protobuf(self, message_class):
        return _on_topic(ProtobufSerializer(message_class, self.client(), conf=BY_TOPIC))

    def avro_reader(self, topic, **options):
        return _on_topic(AvroDeserializer(self.client(), conf=BY_TOPIC, **options), topic)

    def respond(self, path, query, body):
        match path, body:
            case ["schemas", "types"], None:
                return 200, ["AVRO", "JSON", "PROTOBUF"]
            case ["schemas", "ids" | "guids" as kind, name], None:
                number = int(name) if kind == "ids" else uuid.UUID(name).int
                if 0 < number <= len(self.schemas):
                    return 200, self._described(number, query)
                return 404, {"error_code": 40403, "message": "Schema not found"}
            case ["subjects", subject, "versions", version], None:
                if int(version) <= len(versions := self.subjects.get(subject, ())):
                    found = self._described(versions[int(version) - 1], query)
                    return 200, found | {"subject": subject, "version": int(version)}
                return 404, {"error_code": 40402, "message": "Version not found"}
            case ["subjects", subject, *adding], {"schema": _}:
                if adding and body not in self.schemas:
                    self.schemas.append(body)
                number, versions = (
                    self.schemas.index(body) + 1,
                    self.subjects.setdefault(subject, []),
                )
                versions += [number] * (number not in versions)
                place = {"subject": subject, "version": versions.index(number) + 1}
                return 200, self._described(number, {"format": ["serialized"]}) | place
        return 404, {"error_code": 404, "message": "HTTP 404 Not Found"}

    def _described(self, number, query):
        schema = self.schemas[number - 1] | {"id": number, "guid": str(uuid.UUID(int=number))}
        if schema["schemaType"] == "AVRO":
            del schema["schemaType"]
        elif schema["schemaType"] == "PROTOBUF" and query.get("format") != ["serialized"]:
            schema["schema"] = 'syntax = "proto3"; // A real registry gives the text of the file.'
        return schema


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        registry, address = self.server.registry, urlsplit(self.path)
        registry.requests += 1
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "null")
        given = base64.b64decode((self.headers["Authorization"] or "").removeprefix("Basic "))
        if registry.login and given.decode() != registry.login:
            status, answer = 401, {"error_code": 401, "message": "Unauthorized"}
        else:
            path = list(map(unquote, address.path.split("/")[1:]))
            status, answer = registry.answer or registry.respond(
                path, parse_qs(address.query), body
            )
        self.send_response(status)
        self.end_headers()
        self.wfile.write(answer if isinstance(answer, bytes) else json.dumps(answer).encode())

    do_POST = do_GET

    def log_message(self, *_):
        pass


def _on_topic(serde, topic="in"):
    return lambda value, headers=None: serde(
        value, SerializationContext(topic, MessageField.VALUE, headers)
    )


def record_of(name, /, **types):
    """An Avro schema."""
    return {
        "type": "record",
        "name": name,
        "fields": [{"name": n, "type": t} for n, t in types.items()],
    }


def messages(*files):
    """Finds message classes by name, in .proto files given as descriptors in the text format."""
    pool, known = descriptor_pool.DescriptorPool(), descriptor_pool.Default()
    for name in "timestamp", "wrappers", "struct":
        pool.AddSerializedFile(known.FindFileByName(f"google/protobuf/{name}.proto").serialized_pb)
    for file in files:
        pool.Add(
            text_format.Parse(f'syntax: "proto3" {file}', descriptor_pb2.FileDescriptorProto())
        )
    return lambda name: message_factory.GetMessageClass(pool.FindMessageTypeByName(name))


def review_writers(registry):
    """For each format, what turns {"id", "label", "text"} into a value."""
    names = "id", "label", "text"
    fields = (
        f'field {{name: "{n}" number: {i} type: TYPE_STRING}}' for i, n in enumerate(names, 1)
    )
    review = messages(f'name: "r.proto" message_type {{name: "Review" {" ".join(fields)}}}')(
        "Review"
    )
    protobuf = registry.protobuf(review)
    return {
        "JSON": lambda record: json.dumps(record).encode(),
        "Avro": registry.avro(
            record_of("Review", id="string", label=["null", "string"], text="string")
        ),
        "Protobuf": lambda record: protobuf(review(**record)),
        "JSON Schema": registry.json({"properties": {name: {"type": "string"} for name in names}}),
    }
