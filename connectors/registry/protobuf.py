"""Protobuf payloads as plain values, and the Avro types that hold those values."""

import base64
from io import BytesIO
from typing import Any

import confluent_kafka.schema_registry.protobuf  # noqa: F401  (Loads the built-in .proto files.)
import msgspec
from fastavro import schemaless_reader
from google.protobuf import descriptor_pool
from google.protobuf.descriptor import Descriptor, FieldDescriptor
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from google.protobuf.json_format import MessageToDict
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from termsieve.connectors.formats.batch import Record
from termsieve.connectors.registry.avro import Named, Type, Typed, optional, prepared
from termsieve.connectors.registry.client import Definition

_WRAPPERS = "google/protobuf/wrappers.proto"
# Messages that Protobuf's own JSON form writes as one string, and as any JSON value.
_AS_TEXT = {f"google.protobuf.{name}" for name in ("Timestamp", "Duration", "FieldMask")}
_AS_JSON = {f"google.protobuf.{name}" for name in ("Struct", "Value", "ListValue")}
_SCALARS = {
    FieldDescriptor.CPPTYPE_INT32: "int",
    FieldDescriptor.CPPTYPE_UINT32: "long",
    FieldDescriptor.CPPTYPE_INT64: "long",
    FieldDescriptor.CPPTYPE_FLOAT: "float",
    FieldDescriptor.CPPTYPE_DOUBLE: "double",
    FieldDescriptor.CPPTYPE_BOOL: "boolean",
}
_ROOT = "termsieve/value.proto"
_INDEXES = prepared("int")  # The wire format writes message indexes as Avro writes numbers.


class Protobuf:
    """A .proto file. Each payload begins with the indexes of one of its messages."""

    def __init__(self, definition: Definition) -> None:
        self._pool = descriptor_pool.DescriptorPool()
        self._classes: dict[tuple[int, ...], type[Message]] = {}
        self.named: Named = {}
        file = self._add(_ROOT, definition.references | {_ROOT: definition.text}, {})
        self._index(file.message_type, (), file.package)

    def read(self, payload: bytes) -> Record:
        return _fields(self._message(payload), avro=False)

    def typed(self, payload: bytes) -> Typed:
        message = self._message(payload)
        name = message.DESCRIPTOR.full_name
        return Typed((name,), name, _fields(message, avro=True))

    def _message(self, payload: bytes) -> Message:
        stream = BytesIO(payload)

        def number() -> Any:
            record: Any = schemaless_reader(stream, _INDEXES, None)
            return record["value"]

        path = tuple(number() for _ in range(number())) or (0,)
        return self._classes[path].FromString(stream.read())

    def _add(self, name: str, texts: dict[str, str], added: dict[str, Any]) -> Any:
        if name not in added:
            if name in texts:
                compiled = base64.b64decode(texts[name])
            else:  # A registry need not hold the files that come with Protobuf and with Confluent.
                compiled = descriptor_pool.Default().FindFileByName(name).serialized_pb
            file = added[name] = FileDescriptorProto.FromString(compiled)
            file.name = name
            for dependency in file.dependency:
                self._add(dependency, texts, added)
            self._pool.Add(file)
        return added[name]

    def _index(self, messages: Any, path: tuple[int, ...], scope: str) -> None:
        for number, message in enumerate(messages):
            descriptor = self._pool.FindMessageTypeByName(f"{scope}.{message.name}".lstrip("."))
            self._classes[(*path, number)] = GetMessageClass(descriptor)
            self._record(descriptor)
            self._index(message.nested_type, (*path, number), descriptor.full_name)

    def _record(self, descriptor: Descriptor) -> str:
        """The name of the message's Avro record, which is then in `named`."""
        name: str = descriptor.full_name
        if name not in self.named:
            record = self.named[name] = {"type": "record", "name": name}  # A field may refer to it.
            record["fields"] = [optional(f.name, self._type(f)) for f in descriptor.fields]
        return name

    def _type(self, field: FieldDescriptor) -> Type:
        if _is_map(field):
            return {"type": "map", "values": self._type(field.message_type.fields[1])}
        message, single = field.message_type, _SCALARS.get(field.cpp_type, "string")
        if field.type == field.TYPE_BYTES:
            single = "bytes"
        elif message and message.file.name == _WRAPPERS:
            single = self._type(message.fields[0])
        elif message and message.full_name not in _AS_TEXT | _AS_JSON:
            single = self._record(message)
        return {"type": "array", "items": single} if field.is_repeated else single


def _is_map(field: FieldDescriptor) -> bool:
    return bool(field.message_type and field.message_type.GetOptions().map_entry)


def _fields(message: Message, avro: bool) -> Record:
    """Unlike Protobuf's own JSON, it keeps values such as 0 and false, which may be labels."""
    record = {}
    for field in message.DESCRIPTOR.fields:
        if field.has_presence and not message.HasField(field.name):
            continue
        value = getattr(message, field.name)
        if _is_map(field):
            entry = field.message_type.fields[1]
            value = {str(key): _value(entry, value[key], avro) for key in sorted(value)}
        elif field.is_repeated:
            value = [_value(field, item, avro) for item in value]
        else:
            value = _value(field, value, avro)
        record[field.name] = value
    return record


def _value(field: FieldDescriptor, value: Any, avro: bool) -> Any:
    if field.enum_type:
        known = field.enum_type.values_by_number.get(value)
        return known.name if known else str(value)
    if not (message := field.message_type):
        # Avro has no type for the upper half of these, and Protobuf's own JSON has text too.
        return str(value) if field.cpp_type == field.CPPTYPE_UINT64 else value
    if message.file.name == _WRAPPERS:
        return _value(message.fields[0], value.value, avro)
    if avro and message.full_name in _AS_JSON:
        return msgspec.json.encode(MessageToDict(value)).decode()
    if message.full_name in _AS_TEXT or message.full_name in _AS_JSON:
        return MessageToDict(value)
    return _fields(value, avro)
