"""`tag`: files of text to tagged text, a block at a time."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.arrays import Array
from distcat.categories.lexicon.names import category_labels
from distcat.categories.settings import TaggingSettings
from distcat.categories.tagger import Tagger
from distcat.engines.local import LocalEngine
from distcat.errors import UserError
from distcat.io.columns import LearntInput
from distcat.io.conllu import Conllu
from distcat.io.passes import readings_of, workers_for
from distcat.io.readers import Block, read_blocks
from distcat.io.settings import InputSettings
from distcat.io.sources import PathLike, find_sources
from distcat.progress import warn
from distcat.settings import check_choice, load_settings
from distcat.text.sentences import SPACE, STRING, Sentences, as_lines, joined, text
from distcat.text.settings import TextSettings

FORMATS = ("text", "ids", "conllu")


def learnt_column(tagger: Tagger) -> str | None:
    column: str | None = tagger.version.manifest.settings["input"]["column"]
    return column


def reading_settings(tagger: Tagger, overrides: Mapping[str, Any] | None) -> tuple[InputSettings, TextSettings]:
    """Text is tokenised as the corpus was, unless the user says otherwise. How files are read is not carried over."""
    stored = {f"text.{name}": value for name, value in tagger.text.model_dump().items()}
    given = {key: value for key, value in (overrides or {}).items() if (key, value) != ("text.tokenizer", "auto")}
    settings = load_settings(TaggingSettings, None, stored | given)
    if settings.text.fold_case != tagger.text.fold_case:
        raise UserError("text.fold_case is fixed when a model is learnt, so tagging cannot change it")
    return LearntInput(**dict(settings.input), learnt=learnt_column(tagger)), settings.text


def column_warning(tagger: Tagger) -> Callable[[str, str | None], None]:
    """A function of an input and the column found in it. It tells once of each that the model was not learnt from."""
    learnt = learnt_column(tagger)
    known = {None, learnt}

    def tell(label: str, column: str | None) -> None:
        if learnt and column not in known:
            known.add(column)
            warn(f"Tagging {column!r} of {label}, though the model was learnt from {learnt!r}; see --text-column.")

    return tell


def tag_files(
    tagger: Tagger,
    paths: Iterable[PathLike],
    format: str = "text",
    settings: Mapping[str, Any] | None = None,
    workers: int | None = None,
) -> Iterator[bytes]:
    """UTF-8 output, with one sentence for each sentence of the input."""
    check_choice("--format", format, FORMATS)
    input_settings, text_settings = reading_settings(tagger, settings)
    sources = find_sources(paths, input_settings)
    names = [str(number) for number in range(tagger.preload().classes)]
    labels = pa.array(names if format == "ids" else category_labels(tagger.version), STRING)
    labels = pc.replace_substring_regex(labels, rf"{SPACE}|[/|]", "_")

    def blocks() -> Iterator[Block]:
        tell = column_warning(tagger)
        for reading in readings_of(sources, input_settings):
            for block in read_blocks(reading, text_settings):
                tell(reading.piece.source.label, reading.column)
                yield block

    def render(block: Block) -> tuple[Block, bytes]:
        categories = labels.take(tagger.categories(block.sentences))
        if format == "conllu":
            return block, _as_conllu(block, categories)
        tokens = categories if format == "ids" else _word_and_category(block.sentences, categories)
        return block, as_lines(joined(tokens, block.sentences.offsets, " "))

    engine = LocalEngine(workers_for(sources, workers))
    has_warned = line_is_open = False
    for block, output in engine.map(render, blocks()):
        if format == "text" and not has_warned and (has_warned := _has_spaces(block.sentences)):
            warn("Spaces inside words are written as _; --format conllu keeps them.")
        if format != "conllu" and output:
            output = b" " * (line_is_open and not output.startswith(b"\n")) + output
            output, line_is_open = output[: -1 if block.is_open else None], block.is_open
        yield output


def _has_spaces(sentences: Sentences) -> bool:
    return bool(pc.any(pc.match_substring_regex(sentences.words, SPACE)).as_py())


def _word_and_category(sentences: Sentences, categories: pa.Array) -> pa.Array:
    words = pc.replace_substring_regex(sentences.words, SPACE, "_")
    return pc.binary_join_element_wise(words.take(sentences.ids), categories, text("/"))


def _as_conllu(block: Block, categories: pa.Array) -> bytes:
    """The category goes in MISC, so that no annotation is lost, and for other input in XPOS too."""
    attribute = pc.binary_join_element_wise(text("Category"), categories, text("="))
    if block.conllu is None:
        return Conllu.from_sentences(block.sentences).render({"xpos": categories, "misc": attribute})
    conllu = block.conllu
    is_tagged: Array = np.repeat(block.sentences.lengths > 0, np.diff(conllu.offsets))  # a bad row's sentence is not
    old = conllu.column("misc")
    others = pc.utf8_ltrim(pc.replace_substring_regex(old.filter(is_tagged), r"^_$|(^|\|)Category=[^|]*", ""), "|")
    misc = pc.utf8_ltrim(pc.binary_join_element_wise(others, attribute, text("|")), "|")
    return conllu.render({"misc": pc.replace_with_mask(old, is_tagged, misc)})
