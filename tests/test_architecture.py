"""The rules that keep the packages apart."""

import ast
import tomllib
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

from termsieve.models.jit import SHARED

ROOT = Path(__file__).parent.parent
FOLDERS = "api", "connectors", "daemon", "models"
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


def modules():
    """The path of each installed module, by its name."""
    paths = (path for name in FOLDERS for path in (ROOT / name).rglob("*.py"))
    names = {path: ".".join(path.relative_to(ROOT).with_suffix("").parts) for path in paths}
    return {f"termsieve.{name.removeprefix('api.')}": path for path, name in names.items()}


def test_no_modules_import_each_other_in_a_circle():
    """Imports inside functions count, as do those for the type checker alone."""
    paths = {name.removesuffix(".__init__"): path for name, path in modules().items()}
    needs = {
        name: {each if each in paths else each.rpartition(".")[0] for each in imports(path)}
        for name, path in paths.items()
    }
    assert "termsieve.models.tuning.tuner" in needs["termsieve.models.learner"]
    TopologicalSorter(needs).prepare()


def test_every_package_is_installed():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["setuptools"]
    assert set(listed["packages"]) == {name.rpartition(".")[0] for name in modules()}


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
