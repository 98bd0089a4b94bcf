"""The rules that keep the packages apart."""

import ast
from pathlib import Path

import pytest

from termsieve.models.jit import SHARED

ROOT = Path(__file__).parent.parent
WORLD = {"io", "os", "pathlib", "socket", "subprocess", "time", "datetime", "logging", "tempfile"}


def imports(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} imports relatively"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize(
    ("package", "forbidden"),
    [
        ("connectors", {"termsieve.daemon", "termsieve.models"}),
        ("models", {"termsieve.daemon", "termsieve.connectors", "termsieve.storage", *WORLD}),
    ],
)
def test_imports_go_one_way(package, forbidden):
    paths = list((ROOT / package).rglob("*.py"))
    prefixes = tuple(f"{name}." for name in forbidden)
    assert paths
    assert not [(p, name) for p in paths for name in imports(p) if f"{name}.".startswith(prefixes)]


def compiled(path):
    for node in ast.parse(path.read_text("utf-8")).body:
        if {ast.unparse(d) for d in getattr(node, "decorator_list", ())} & {"kernel", "step"}:
            yield node


def test_kernels_call_only_into_files_that_renew_the_cache():
    shared = tuple(f"termsieve.models.{name}".replace("/", ".") for name in SHARED)
    paths = [path for package in ("models", "daemon") for path in (ROOT / package).rglob("*.py")]
    for path in paths:
        calls = (n for f in compiled(path) for n in ast.walk(f) if isinstance(n, ast.Call))
        called = {ast.unparse(call.func) for call in calls}
        ours = (name for name in imports(path) if name.startswith("termsieve."))
        assert all(name.startswith(shared) for name in ours if name.split(".")[-1] in called), path
