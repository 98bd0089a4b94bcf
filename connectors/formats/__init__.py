"""Record formats, and the register of those that a file may have.

A file format is a module with `read(source, paths, settings)`, which yields `Chunk`s. `paths` are
the configured fields that the file should have, each with the name of its setting.
"""

from importlib import import_module
from types import ModuleType
from typing import NamedTuple

from termsieve.extras import needs


class Format(NamedTuple):
    module: str
    extensions: tuple[str, ...]
    extra: str = ""  # The one that installs its library.

    def load(self) -> ModuleType:
        with needs(self.extra, f"a {self.extensions[0]} file"):
            return import_module(f"{__name__}.{self.module}")


FORMATS = {
    "jsonl": Format("json_files", (".jsonl", ".ndjson")),
    "json": Format("json_files", (".json",)),
    "csv": Format("tables.delimited", (".csv",)),
    "tsv": Format("tables.delimited", (".tsv", ".tab")),
    "parquet": Format("tables.parquet", (".parquet", ".pq"), "parquet"),
    "xlsx": Format("tables.xlsx", (".xlsx", ".xlsm"), "parquet"),
}
EXTENSIONS = {extension: name for name, each in FORMATS.items() for extension in each.extensions}
