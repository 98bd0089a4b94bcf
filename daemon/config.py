"""The whole configuration: a YAML file, then `--set`, checked before anything starts."""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from msgspec import Meta
from msgspec.structs import replace

from termsieve.connectors.files.settings import FileSettings
from termsieve.connectors.formats.fields import Fields
from termsieve.connectors.kafka.settings import KafkaSettings
from termsieve.daemon.process.settings import HttpSettings, LogSettings, StatusSettings
from termsieve.errors import ConfigError
from termsieve.models.settings import ModelSettings
from termsieve.schema import build, keys

_NULL = "tag:yaml.org,2002:null"

_COMMENT = re.compile("[#|]")  # As in Solr's lists, and in Snowball's.


class Config(ModelSettings):
    kafka: KafkaSettings | None = None
    files: FileSettings = FileSettings()
    fields: Fields = Fields()
    emit: Annotated[
        Literal["features", "tokens", "text", "vw", "vector"],
        Meta(description="What the text becomes. `vector` adds a vector to `features`."),
    ] = "features"
    http: HttpSettings = HttpSettings()
    status: StatusSettings = StatusSettings()
    log: LogSettings = LogSettings()

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.fields.label.casefold() in map(str.casefold, self.fields.text):
            raise ValueError("fields.text: it includes fields.label, which would leak the label")
        if self.emit == "vector" and not self.vectors.file:
            raise ValueError("vectors.file: `emit: vector` needs a file of word vectors")
        if self.window.age and not (self.kafka or self.fields.time):
            raise ValueError("window.age: files have no event time unless fields.time names it")


CurrentConfig = Callable[[], Config]  # Gives the configuration as it was last reloaded.


def load_config(path: Path | None = None, overrides: Sequence[str] = ()) -> Config:
    values: dict[str, Any] = {}
    if path:
        _merge(values, _entries("", _parse(_read(path, "--config"), str(path))), once=True)
    for override in overrides:
        name, equals, text = override.partition("=")
        # One character stands for itself, since it may be a separator or a quote.
        name, text = name.strip(), text if len(text) == 1 else text.strip()
        if not equals or not name:
            raise ConfigError("--set takes KEY=VALUE, such as window.documents=20000")
        if text == "null" and name in keys(Config):
            values = {k: v for k, v in values.items() if not f"{k}.".startswith(f"{name}.")}
            continue
        address = re.match(r"\[[\w:.%]*\]:\d", text)  # Such as [::]:9731, which is no YAML list.
        if len(text) != 1 and text[:1] in ("", "[", "{", '"', "'") and not address:
            node = _parse(text, f"--set {name}")
        else:
            node = yaml.ScalarNode("", text)
        _merge(values, _entries(name, node), once=False)
    config = build(Config, values)
    if config.stoplist.file:
        lines = _read(Path(config.stoplist.file), "stoplist.file").splitlines()
        words = (word for line in lines if (word := _COMMENT.split(line)[0].strip()))
        stoplist = replace(config.stoplist, always_stop=(*config.stoplist.always_stop, *words))
        config = replace(config, stoplist=stoplist)
    return config


def _read(path: Path, setting: str) -> str:
    try:
        return path.read_text("utf-8-sig")
    except OSError as error:
        raise ConfigError(f"{setting}: cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise ConfigError(f"{setting}: {path} is not UTF-8; save it in that encoding") from None


def _parse(text: str, name: str) -> yaml.Node | None:
    """Nodes, not values: the schema decides a scalar's type, so the word `no` stays a word."""
    try:
        node: yaml.Node | None = yaml.compose(text, yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        hint = "; replace its no-break spaces with plain ones" * ("\xa0" in text)
        raise ConfigError(f"{name}{line}: not valid YAML: {error.problem}{hint}") from None
    except (yaml.YAMLError, RecursionError):
        raise ConfigError(f"{name}: not valid YAML in UTF-8") from None
    return node


def _entries(name: str, node: yaml.Node | None) -> Iterator[tuple[str, object]]:
    """The values under a node, by dotted key."""
    key = keys(Config).get(name)
    if isinstance(node, yaml.MappingNode) and (not name or key):
        for child, value in node.value:
            yield from _entries(f"{name}.{child.value}".removeprefix("."), value)
    elif node is None or node.tag == _NULL:
        # An empty section is its defaults, if it has any.
        if name and not (key and (key.is_mapping or (key.is_section and key.default))):
            yield name, None
    elif not name:
        raise ConfigError("the configuration must be `key: value` lines")
    elif isinstance(node, yaml.SequenceNode):
        yield name, [item.value for item in node.value]
    else:
        yield name, node.value


def _merge(values: dict[str, Any], entries: Iterator[tuple[str, object]], once: bool) -> None:
    mappings = [f"{name}." for name, key in keys(Config).items() if key.is_mapping]
    for name, value in entries:
        target = values
        if prefix := next(filter(name.startswith, mappings), None):
            target, name = values.setdefault(prefix[:-1], {}), name.removeprefix(prefix)
            value = _client_value(value)
        if once and name in target:
            raise ConfigError(f"{name}: this key is given twice")
        target[name] = value


def _client_value(value: object) -> object:
    """A Kafka client's setting has no schema of ours, so its spelling decides its type."""
    try:
        typed = yaml.safe_load(value) if isinstance(value, str) else value
    except yaml.YAMLError:
        return value
    return typed if isinstance(typed, int | float) else value
