"""`tag`: files of text to tagged text, a block at a time."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.arguments import checked
from distcat.arrays import Array
from distcat.categories.settings import TaggingSettings
from distcat.categories.tagger import Tagger
from distcat.categories.tagging.unseen import warn_if_mostly_unseen
from distcat.engines.local import LocalEngine
from distcat.errors import UserError
from distcat.io.blocks import Block
from distcat.io.columns import column_warning
from distcat.io.conllu import Conllu
from distcat.io.readers import read_blocks, readings_of, workers_for
from distcat.io.settings import LearntInput
from distcat.io.source import PathLike
from distcat.io.sources import find_sources
from distcat.io.writers import WRITERS, check_writable, labelled
from distcat.job.migration import warn_of_new_formats
from distcat.progress import warn
from distcat.settings import Overrides, check_choice, load_settings
from distcat.text.sentences import SPACE, STRING, Sentences, as_lines, joined, text
from distcat.text.settings import TextSettings

FORMATS = ("text", "ids", "conllu", *WRITERS)


def reading_settings(tagger: Tagger, overrides: Overrides) -> tuple[LearntInput, TextSettings]:
    """The tokenizer, column and tiers are the corpus's, unless the user says otherwise. Nothing else carries over."""
    stored = {f"text.{name}": value for name, value in tagger.decoder.text.model_dump().items()}
    stored["input.tier"] = tagger.version.manifest.settings["input"].get("tier", ())
    given = {key: value for key, value in (overrides or {}).items() if (key, value) != ("text.tokenizer", "auto")}
    settings = load_settings(TaggingSettings, None, stored | given)
    if settings.text.fold_case != tagger.decoder.text.fold_case:
        raise UserError("text.fold_case is fixed when a model is learnt, so tagging cannot change it")
    learnt = tagger.version.manifest.settings["input"]["column"]
    return LearntInput(**dict(settings.input), learnt=learnt), settings.text


@checked
def tag_files(
    tagger: Tagger,
    paths: PathLike | Iterable[PathLike],
    format: str = "text",
    settings: Overrides = None,
    workers: int | None = None,
) -> Iterator[bytes]:
    """What `tag` prints, as blocks of UTF-8, with one sentence for each sentence of the input."""
    check_choice("--format", format, FORMATS)
    input_settings, text_settings = reading_settings(tagger, settings)
    sources = find_sources(paths, input_settings)
    decoder, names = tagger.decoder, {} if format == "ids" else tagger.names
    labels = pa.array([names.get(number, str(number)) for number in range(decoder.classes)], STRING)
    labels = pc.replace_substring_regex(labels, rf"{SPACE}|[/|]", "_")
    warn_of_new_formats(tagger.version, sources, input_settings)
    if format in WRITERS:
        check_writable(format, sources)
        readings = readings_of(sources, input_settings)
        yield from labelled(
            format, readings, text_settings, lambda some: {"category": labels.take(decoder.categories(some))}
        )
        return

    def blocks() -> Iterator[Block]:
        tell = column_warning(input_settings.learnt)
        for reading in readings_of(sources, input_settings):
            for block in read_blocks(reading, text_settings):
                tell(reading.piece.source.label, reading.column)
                yield block

    def render(block: Block) -> tuple[Block, bytes]:
        categories = labels.take(decoder.categories(block.sentences))
        if format == "conllu":
            return block, _as_conllu(block, categories)
        tokens = categories if format == "ids" else _word_and_category(block.sentences, categories)
        return block, as_lines(joined(tokens, block.sentences.offsets, " "))

    engine = LocalEngine(workers_for(sources, workers))
    has_warned = line_is_open = False
    unseen = total = 0
    for block, output in engine.map(render, blocks()):
        unseen, total = unseen + decoder.count_unseen(block.sentences), total + len(block.sentences.ids)
        if format == "text" and not has_warned and (has_warned := _has_spaces(block.sentences)):
            warn("Spaces inside words are written as _; --format conllu keeps them.")
        if format != "conllu" and output:
            output = b" " * (line_is_open and not output.startswith(b"\n")) + output
            output, line_is_open = output[: -1 if block.is_open else None], block.is_open
        yield output
    warn_if_mostly_unseen(unseen, total)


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
