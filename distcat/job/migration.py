"""The request behind a version of release 0.2, which stored no digest of its text."""

from collections.abc import Callable
from contextlib import suppress

from pydantic import ValidationError

from distcat.errors import DamagedFileError
from distcat.job.sharding import Sharded
from distcat.settings import Section
from distcat.store.run import Version
from distcat.store.work import digest
from distcat.text.fingerprint import Fingerprint, text_digest
from distcat.text.shards import read_shard


def stored_request(
    version: Version, schema: type[Section], corpus: Sharded, request_of: Callable[[Section, int, str], str]
) -> str | None:
    """None if it cannot be the corpus's, or if the version's shards or other inputs are no longer known."""
    manifest, work = version.manifest, version.run.work
    if version.facts.tokens != corpus.tokens or (other := _other_inputs(version)) is None:
        return None
    shards = [version.run.folder / name for name in version.facts.shards] or [
        entry.location
        for step in manifest.work
        for entry in (work.folder / step).files()
        if entry.location.name.startswith("shard-")
    ]
    with suppress(DamagedFileError, ValidationError):
        text = text_digest((Fingerprint.of(read_shard(shard)) for shard in shards), manifest.kind == "alignment")
        return request_of(schema.model_validate(manifest.settings), text, other)
    return None


def _other_inputs(version: Version) -> str | None:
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
