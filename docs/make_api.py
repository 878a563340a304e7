"""Writes api.md from the public names' signatures and docstrings: python docs/make_api.py"""

import ast
import inspect
from pathlib import Path

import distcat

_OPENING = """# API reference

This page is made from the docstrings by `python docs/make_api.py`. [Python](python.md) has worked examples, and says
what `Corpus`, `RunPath`, `Config` and `Overrides` take.
"""
_FOR_THE_PACKAGE = {"align_block", "checked", "grammar", "heads", "origins", "read", "reader", "symbols"}
_FOR_THE_PACKAGE |= {"unknown_tags", "words"}


def _entry(prefix: str, node: ast.FunctionDef) -> str:
    node.args.args = [argument for argument in node.args.args if argument.arg not in ("self", "cls")]
    is_property = any("property" in ast.unparse(decorator) for decorator in node.decorator_list)
    arguments = "" if is_property else f"({ast.unparse(node.args)})"
    name, result = f"{prefix}.{node.name}".replace(".__init__", ""), f" -> {ast.unparse(node.returns)}"
    signature = f"{name}{arguments}{result * (node.name != '__init__')}".replace("'", '"')
    return f"`{signature}`\n\n{ast.get_docstring(node) or ''}".strip()


def _section(name: str) -> str:
    public = getattr(distcat, name)
    node = ast.parse(inspect.getsource(public)).body[0]
    if isinstance(node, ast.FunctionDef):
        return f"## {name}\n\n{_entry('distcat', node)}"
    own = [kind for kind in reversed(public.__mro__) if kind.__module__.startswith("distcat.")]
    members = [member for kind in own for member in ast.parse(inspect.getsource(kind)).body[0].body]
    methods = {member.name: member for member in members if isinstance(member, ast.FunctionDef)}
    shown = [
        _entry(name, method)
        for key, method in methods.items()
        if key not in _FOR_THE_PACKAGE
        and (key[0] != "_" or key == "__call__" or (key == "__init__" and name in ("Dictionary", "Lexicon", "Teacher")))
        and (ast.get_docstring(method) or key == "__init__")
    ]
    fields = [f"- `{ast.unparse(member)}`" for member in node.body if isinstance(member, ast.AnnAssign)]
    return "\n\n".join(filter(None, [f"## {name}", ast.get_docstring(node), "\n".join(fields), *shown]))


def reference() -> str:
    names = sorted(
        {*distcat.__all__} - {"Corpus", "RunPath", "Config", "Overrides"}, key=lambda name: (name[0].isupper(), name)
    )
    return "\n\n".join([_OPENING.strip(), *map(_section, names)]) + "\n"


if __name__ == "__main__":
    Path(__file__).with_name("api.md").write_text(reference(), "utf-8")
