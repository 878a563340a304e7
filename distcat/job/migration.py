"""Versions of release 0.2: the request behind one, which stored no digest of its text, and what it read otherwise."""

import re
import tomllib
from contextlib import suppress
from copy import deepcopy
from importlib.resources import files
from typing import Any

from distcat.errors import DamagedFileError
from distcat.io.settings import InputSettings
from distcat.io.source import Source
from distcat.job.sharding import Sharded
from distcat.progress import warn
from distcat.store.location import Location
from distcat.store.run import Version
from distcat.store.work import digest
from distcat.text.fingerprint import Fingerprint, text_digest
from distcat.text.shards import read_shard

_OLD_DEFAULTS: dict[str, list[tuple[str, str, object]]] = {
    "segmentation": [("words", "longest", 10), ("train", "trainer", "gradient")],
    "alignment": [
        ("", "warm_up", 3),
        ("", "max_pairs", 10_000_000),
        ("", "templates", ["distance", "dictionary", "stem", "parts"]),
        ("train", "rounds", 5),
    ],
    "dependency": [
        ("", "max_words", 10),
        *(("bias", name, 0.05) for name in ("function_head", "adposition")),
        ("bias", "modifier_head", 0.3),
        ("bias", "length", 0.1),
        ("bias", "verb_root", 5),
        ("train", "trainer", "gradient"),
        ("train", "rounds", 100),
    ],
}
_NEVER_PLAIN = re.compile(r"(?i)\.(conllu?|jsonl?|ndjson|csv|tsv|xml|eaf|tar|tgz|zip)(\.\w+)?$")


def warn_of_new_formats(version: Version | None, sources: list[Source], settings: InputSettings) -> None:
    """Release 0.2 took a file for plain text unless it knew the extension. Its settings had no tier."""
    if version and "tier" not in version.manifest.settings["input"] and settings.format == "auto":
        changed = (one for one in sources if one.format != "text" and not _NEVER_PLAIN.search(one.name))
        if source := next((one for one in changed if one.format != "parquet"), None):
            earlier = f"release 0.2, which learnt version {version.number}, took such a file for plain text"
            warn(f"{source.label} is read as {source.format}, but {earlier}; --input-format text reads it as before.")


def stored_text(version: Version, corpus: Sharded) -> int | None:
    """The digest of its text. None if that cannot be the corpus's, or if its shards are gone."""
    manifest, work = version.manifest, version.run.work
    if version.facts.tokens != corpus.tokens or version.is_pruned:
        return None
    shards = [version.run.folder / name for name in version.facts.shards] or [
        entry.location
        for step in manifest.work
        for entry in (work.folder / step).files()
        if entry.location.name.startswith("shard-")
    ]
    with suppress(DamagedFileError, KeyError):
        if manifest.kind == "dependency":  # its shards had no words
            return corpus.digest if (old := _tags_digest(shards)) == _tags_digest(corpus.locations) else old
        return text_digest((Fingerprint.of(read_shard(shard)) for shard in shards), manifest.kind == "alignment")
    return None


def _tags_digest(shards: list[Location]) -> int:
    return text_digest((Fingerprint.of({"tags": read_shard(shard)["tags"]}) for shard in shards), False)


def stored_settings(version: Version) -> dict[str, Any]:
    """Less the defaults that have changed since, which its user did not ask for."""
    settings = deepcopy(version.manifest.settings)
    for table, key, default in _OLD_DEFAULTS.get(version.manifest.kind, ()):
        if (own := settings[table] if table else settings)[key] == default:
            del own[key]
    if version.manifest.kind == "alignment" and (settings["prune"], settings["jump_words"]) == (0.05, 30):  # `fast`
        fast = tomllib.loads((files("distcat") / "alignment/presets/fast.toml").read_text("utf-8"))
        train = {key: value for key, value in settings["train"].items() if (key, value) != ("rounds", 3)}
        settings = fast | settings | {"train": fast["train"] | train}
    if version.manifest.kind == "dependency":
        if (settings.get("max_words"), settings["train"].get("rounds")) == (8, 30):  # `fast`
            del settings["train"]["rounds"]
        if len(settings["bias"]) == 5 and settings["bias"]["length"] == 0:  # `berg-kirkpatrick`
            settings["scorer"] = {"use": "never"}
    return settings


def stored_other_inputs(version: Version) -> str | None:
    manifest = version.manifest
    if manifest.kind == "categories":
        return str(manifest.facts["seeds"])
    if manifest.kind == "dependency":
        return digest(sorted(checksum for name, checksum in manifest.files.items() if "/" in name))
    if manifest.kind == "segmentation":
        return None if manifest.settings["symbols"]["table"] else digest({})
    # Only the name of its training step shows whether an aligner had a dictionary.
    warm_up = next(step for step in manifest.work if step.startswith("warm-up/"))
    settings = {key: value for key, value in manifest.settings.items() if key not in ("input", "seed")}
    return digest([[], []]) if f"train/{digest(2, warm_up, settings, [[], []])}" in manifest.work else None
