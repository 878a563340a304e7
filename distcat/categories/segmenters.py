"""A stored segmenter as a tagger's tokeniser. The tagger keeps a copy, so it outlives the segmenter's run folder."""

import os
from typing import get_args

from distcat.any_model import model_of
from distcat.errors import UserError
from distcat.job.model import SegmentingModel
from distcat.store.archive import from_archive, open_model
from distcat.store.location import Location
from distcat.store.run import Run, Version, kind_name
from distcat.text.settings import Tokenizer

SEGMENTER = "segmenter.zip"


def named_segmenter(tokenizer: object) -> SegmentingModel | None:
    """The segmenter that a user gave as a tokeniser, itself or by its path. A tokeniser's name is never a path."""
    if isinstance(tokenizer, SegmentingModel):
        return tokenizer
    if not isinstance(tokenizer, str | os.PathLike) or tokenizer in get_args(Tokenizer):
        return None
    if not (os.fspath(tokenizer) and ((place := Location.of(tokenizer)).stat() or place.children())):
        names = "auto, unicode, spaced, whitespace"
        raise UserError(f"--tokenizer takes {names} or a stored segmenter, and {os.fspath(tokenizer)!r} is none")
    if not isinstance(model := model_of(version := open_model(place)), SegmentingModel):
        raise UserError(f"{place} holds {kind_name(version.manifest.kind)}; --tokenizer needs a run of `segment`")
    return model


def segmenter_in(version: Version) -> SegmentingModel | None:
    """A tagger's copy."""
    if SEGMENTER not in version.manifest.files:
        return None
    model = model_of(from_archive(version.read(SEGMENTER), Run(version.file(SEGMENTER))))
    assert isinstance(model, SegmentingModel)
    return model
