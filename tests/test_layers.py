import ast

from tests.conftest import ROOT

LAYERS = [
    "cli",
    "evaluation",
    "pipelines",
    "lexicon",
    "models",
    "cluster",
    "engines",
    "learn",
    "corpus",
    "settings",
    "store",
]


def imports():
    for file in ROOT.glob("distcat/*/**/*.py"):
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                for name in [node.module] if isinstance(node, ast.ImportFrom) else [alias.name for alias in node.names]:
                    yield file.relative_to(ROOT), name.split(".")
            elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith("import_module"):
                yield file.relative_to(ROOT), ast.unparse(node.args[0]).removeprefix("f").strip("'").split(".")


def test_imports_point_one_way():
    upward = [
        f"{file} imports {'.'.join(name)}"
        for file, name in imports()
        if name[0] == "distcat" and name[1:] and name[1] in LAYERS[: LAYERS.index(file.parts[1])]
    ]
    assert not upward


def test_only_engines_import_the_clusters():
    assert {file.parts[1] for file, name in imports() if name[0] in ("pyspark", "ray")} == {"engines"}
