import ast
from graphlib import TopologicalSorter

from distcat.registry import KINDS
from tests.conftest import ROOT

MODELS = [package for package, _ in KINDS.values()]
LAYERS = [
    "integrations",
    *reversed(MODELS),
    "cli",
    "any_model",
    "lexicons",
    "pages",
    "job",
    "cluster",
    "engines",
    "learn",
    "io",
    "text",
    "settings",
    "store",
]
FILES = {".".join(file.relative_to(ROOT).with_suffix("").parts): file for file in ROOT.glob("distcat/**/*.py")}


def imports(module):
    """Those inside functions too."""
    for node in ast.walk(ast.parse(FILES[module].read_text())):
        for alias in node.names if isinstance(node, ast.Import | ast.ImportFrom) else ():
            source = getattr(node, "module", alias.name)
            yield f"{source}.{alias.name}" if f"{source}.{alias.name}" in FILES else source


def layer(module):
    package = [*module.split("."), ""][1]
    return LAYERS.index(package) if package in LAYERS else len(LAYERS)


def test_imports_point_down():
    own = [(module, name) for module in FILES for name in imports(module) if name in FILES]
    assert [pair for pair in own if layer(pair[1]) < layer(pair[0])] == [("distcat.__main__", "distcat.cli.main")]


def test_no_imports_go_in_a_circle():
    assert set(TopologicalSorter({module: set(imports(module)) for module in FILES}).static_order()) >= set(FILES)


def test_only_engines_import_the_clusters():
    def uses_one(module):
        return any(name.split(".")[0] in ("pyspark", "ray") for name in imports(module))

    assert {module.split(".")[1] for module in FILES if uses_one(module)} <= {"engines"}


def test_only_integrations_import_their_libraries():
    users = [m for m in FILES if any(name.split(".")[0] in ("spacy", "sklearn", "datasets") for name in imports(m))]
    assert {module.split(".")[1] for module in users} == {"integrations"}


def test_every_model_has_the_same_shape():
    for package, model in KINDS.values():
        assert {
            f"distcat.{package}.{name}"
            for name in ("fit", model.lower(), "settings", "score", "cli", "queries", "notebook")
        } <= set(FILES)
        folder = package.replace(".", "/")
        assert list(ROOT.glob(f"distcat/{folder}/presets/fast.toml"))
        assert list(ROOT.glob(f"tests/{folder}/test_*.py"))
