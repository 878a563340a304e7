"""Typed settings, from a preset or a TOML file, with overrides on top."""

import difflib
import os
import tomllib
import typing
from collections.abc import Collection, Iterable, Iterator, Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.fields import FieldInfo

from distcat.errors import UserError
from distcat.store.location import Location


class Section(BaseModel):
    """A table of a settings file. Unknown keys are errors."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


Settings = TypeVar("Settings", bound=Section)
Overrides = Mapping[str, object] | None
Config = str | os.PathLike[str] | None


def load_settings(schema: type[Settings], config: Config, overrides: Overrides) -> Settings:
    """Overrides have dotted keys, such as `train.rounds`."""
    values = _read_config(schema.__module__.rpartition(".")[0], os.fspath(config or "default"))
    fields = dict(fields_of(schema))
    values |= _flatten(overrides or {})
    nested: dict[str, Any] = {}
    for key, value in values.items():
        if key not in fields:
            close = difflib.get_close_matches(key, fields, 1) or [name for name in fields if key in name.split(".")]
            raise UserError(f"unknown setting {key}" + (f"; did you mean {close[0]}?" if close else ""))
        if isinstance(value, str) and typing.get_origin(fields[key].annotation) is tuple:
            value = _parse_list(value)
        *path, last = key.split(".")
        table = nested
        for name in path:
            table = table.setdefault(name, {})
        table[last] = value
    try:
        return schema.model_validate(nested)
    except ValidationError as error:
        first = error.errors()[0]
        key, reason = ".".join(map(str, first["loc"])), first["msg"].removeprefix("Value error, ")
        named = key if isinstance(first["input"], dict) else f"{key} = {first['input']!r}"
        raise UserError(f"setting {named}: {reason}" if key else f"settings: {reason}") from None


def parse_assignments(assignments: Iterable[str]) -> dict[str, str]:
    """The overrides that `--set KEY=VALUE` options give."""
    parsed = {}
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        if not equals:
            raise UserError(f"--set takes KEY=VALUE, not {assignment!r}")
        parsed[key.strip()] = value
    return parsed


def fields_of(schema: type[Section], prefix: str = "") -> Iterator[tuple[str, FieldInfo]]:
    """Every setting, by its dotted key."""
    for name, field in schema.model_fields.items():
        if isinstance(field.annotation, type) and issubclass(field.annotation, Section):
            yield from fields_of(field.annotation, f"{prefix}{name}.")
        else:
            yield prefix + name, field


def _parse_list(text: str) -> object:
    if not text.startswith("["):
        return [part.strip() for part in text.split(",") if part.strip()]
    return _parse_toml(f"list = {text}", text)["list"]


def _parse_toml(text: str, source: str) -> dict[str, object]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise UserError(f"{source}: {error}") from None


def _flatten(table: Mapping[str, object], prefix: str = "") -> dict[str, object]:
    flat: dict[str, object] = {}
    for name, value in table.items():
        flat |= _flatten(value, f"{prefix}{name}.") if isinstance(value, Mapping) else {f"{prefix}{name}": value}
    return flat


def _presets(package: str) -> dict[str, str]:
    folder = files(package) / "presets"
    stored = folder.iterdir() if folder.is_dir() else ()
    return {"default": ""} | {file.name.removesuffix(".toml"): file.read_text("utf-8") for file in stored}


def _beside(config: str, template: object) -> object:
    """A template's file is found from the settings file that names it, wherever the command runs."""
    if not (isinstance(template, str) and template.rpartition(":")[0].endswith(".py") and Location.of(config).is_local):
        return template
    return str(Path(os.path.expanduser(config)).parent / template)  # noqa: PTH111  (Path's raises where ~ names no user)


def _read_config(package: str, config: str) -> dict[str, object]:
    presets = _presets(package)
    known = f"a preset ({', '.join(sorted(presets))})"
    try:
        text = presets[config] if config in presets else str(Location.of(config).read(), "utf-8-sig")
    except FileNotFoundError:
        raise UserError(f"{config} is neither a file nor {known}") from None
    except UnicodeDecodeError:
        raise UserError(f"{config}: a TOML file must be saved as UTF-8") from None
    values = _flatten(_parse_toml(text, config))
    if isinstance(templates := values.get("hmm.templates"), list) and config not in presets:
        values["hmm.templates"] = [_beside(config, template) for template in templates]
    if (base := str(values.pop("preset", "default"))) not in presets:
        raise UserError(f"{config}: {base!r} is not {known}")
    return _flatten(_parse_toml(presets[base], base)) | values


def check_choice(option: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise UserError(f"{option} takes one of {', '.join(choices)}, not {value!r}")
