"""Finding a dotted path in a JSON object whose values are still unparsed."""

import msgspec
from msgspec import Raw

Record = dict[str, Raw]
parse_record = msgspec.json.Decoder(Record).decode


def find(record: Record, path: str, remove: bool = False) -> Raw | None:
    """The value at a path: a key with the dots in it, or else nested objects."""
    key = path if path in record else _key(record, path)
    if key is not None:
        return record.pop(key) if remove else record[key]
    head, dot, rest = path.partition(".")
    if not dot or (key := _key(record, head)) is None or memoryview(record[key])[0] != ord("{"):
        return None
    inner = parse_record(record[key])
    value = find(inner, rest, remove)
    if remove and value is not None:
        record[key] = Raw(msgspec.json.encode(inner))
    return value


def _key(record: Record, name: str) -> str | None:
    """The key of that name, or else the only one that differs just in letter case or spaces."""
    if name in record:
        return name
    name = name.casefold()
    alike = [key for key in record if key.strip().casefold() == name]
    return alike[0] if len(alike) == 1 else None
