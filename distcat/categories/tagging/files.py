"""`tag`: files of text to tagged text, a block at a time."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.arguments import checked
from distcat.arrays import Array, Ints, take_rows
from distcat.categories.segmenters import named_segmenter
from distcat.categories.settings import TaggingSettings
from distcat.categories.tagger import Tagger
from distcat.categories.tagging.unseen import warn_if_mostly_unseen, warn_if_prose
from distcat.categories.universal.tags import GUESSED
from distcat.engines.local import LocalEngine
from distcat.errors import UserError
from distcat.io.archives import parts
from distcat.io.blocks import Block, Records
from distcat.io.columns import column_warning
from distcat.io.conllu import Conllu
from distcat.io.pieces import Reading
from distcat.io.readers import checked_block, read_blocks, read_records, readings_of, workers_for
from distcat.io.settings import LearntInput
from distcat.io.source import PathLike
from distcat.io.sources import find_sources
from distcat.io.writers import WRITERS, check_writable, labelled
from distcat.job.by_column.choice import Choice, any_of, rows_by_value
from distcat.job.by_column.folders import Value
from distcat.job.by_column.models import Models
from distcat.job.migration import warn_of_new_formats
from distcat.progress import notice, warn
from distcat.settings import Overrides, check_choice, load_settings
from distcat.text.bulk import labelled_lines
from distcat.text.sentences import SPACE, STRING, Sentences, as_lines, joined, numbers, text
from distcat.text.settings import TextSettings

_LAYERS = {"text": ("category",), "ids": ("category",), "upos": ("upos",), "conllu": ("category", "upos", "unspaced")}
FORMATS = (*_LAYERS, *WRITERS)

Groups = list[tuple[Value, Block]]  # some rows, by the value that picks their model


class _Labeller(NamedTuple):
    tagger: Tagger
    labels: pa.Array  # of the categories
    text: TextSettings
    layers: tuple[str, ...]

    def label(self, sentences: Sentences) -> dict[str, pa.Array]:
        layers = {}
        if "category" in self.layers:
            layers["category"] = self.labels.take(self.tagger.categories(sentences))
        if "upos" in self.layers:
            layers["upos"] = self.tagger.universal_tags(sentences)[0]
        return layers


def reading_settings(tagger: Tagger, overrides: Overrides) -> tuple[LearntInput, TextSettings]:
    """The tokenizer, column and tiers are the corpus's, unless the user says otherwise. Nothing else carries over."""
    stored = {f"text.{name}": value for name, value in tagger.decoder.text.model_dump().items()}
    stored["input.tier"] = tagger.version.manifest.settings["input"].get("tier", ())
    given = {key: value for key, value in (overrides or {}).items() if (key, value) != ("text.tokenizer", "auto")}
    if segmenter := named_segmenter(given.get("text.tokenizer")):
        del given["text.tokenizer"]
    elif "text.tokenizer" not in given:
        segmenter = tagger.decoder.segmenter
    settings = load_settings(TaggingSettings, None, stored | given)
    if settings.text.fold_case != tagger.decoder.text.fold_case:
        raise UserError("text.fold_case is fixed when a model is learnt, so tagging cannot change it")
    return LearntInput(**dict(settings.input), learnt=tagger.learnt_column), settings.text.using(segmenter or "auto")


@checked
def tag_files(
    tagger: Tagger | Models[Tagger],
    paths: PathLike | Iterable[PathLike],
    format: str = "text",
    settings: Overrides = None,
    workers: int | None = None,
) -> Iterator[bytes]:
    """What `tag` prints, as blocks of UTF-8, with one sentence for each sentence of the input."""
    check_choice("--format", format, FORMATS)
    input_settings = reading_settings(any_of(tagger), settings)[0]
    sources = find_sources(paths, input_settings)

    def labeller(one: Tagger) -> _Labeller:
        one = one.with_answers()
        names = {} if format == "ids" else one.names
        labels = pa.array([names.get(number, str(number)) for number in range(one.classes)], STRING)
        labels = pc.replace_substring_regex(labels, rf"{SPACE}|[/|]", "_")
        layers = _LAYERS.get(format, ("category", "upos")) if one.has_universal or format == "upos" else ("category",)
        if "upos" in layers:
            _ = one.universal  # refuses a model that has none, before any output
        return _Labeller(one, labels, reading_settings(one, settings)[1], layers)

    choice = Choice.of(tagger, sources, labeller)
    warn_of_new_formats(any_of(tagger).version, sources, input_settings)
    if with_tags := [own.tagger for own in choice.options.values() if "upos" in own.layers]:
        caveats = {one.overlay.caveat for one in with_tags}
        notice(caveats.pop() if len(caveats) == 1 else GUESSED)
    if format in WRITERS:
        check_writable(format, sources)
        if any(map(choice.keys, sources)) or {*map(choice.value_of, sources)} != {next(iter(choice.options))}:
            raise UserError(f"--format {format} takes one model; name its run folder, and choose its rows with --where")
        yield from labelled(format, readings_of(sources, input_settings), choice.first.text, choice.first.label)
        return

    def read() -> Iterator[tuple[Groups, int]]:
        """With the number of sentences before."""
        tell, before = column_warning(input_settings.learnt), 0
        for reading in readings_of(sources, input_settings):
            for part in parts(reading):
                for groups in _groups(choice, part):
                    tell(part.piece.source.label, part.column)
                    yield groups, before
                    before += sum(len(block.sentences) for _, block in groups)

    def render(numbered: tuple[Groups, int]) -> tuple[Groups, list[int], Block, bool, bytes]:
        groups, before = numbered
        unseen = [  # just before the tagging, which then need not look the words up again
            own.tagger.decoder.count_unseen(some.sentences) if (own := choice.options.get(value)) else 0
            for value, some in groups
        ]
        block, layers = _labelled(choice, groups, _LAYERS[format])
        words = block.sentences.words
        if has_spaces := format in ("text", "upos") and pc.match_substring_regex(words, SPACE).true_count > 0:
            words = pc.replace_substring_regex(words, SPACE, "_")
        if format == "conllu":
            output = _as_conllu(block, before, *layers)
        elif format == "ids":
            output = as_lines(joined(layers[0], block.sentences.offsets, " "))
        else:
            output = labelled_lines(words, block.sentences.ids, block.sentences.offsets, layers[0])
        return groups, unseen, block, has_spaces, output

    engine = LocalEngine(workers_for(sources, workers))
    has_warned = line_is_open = False
    unseen, total = Counter[Value](), Counter[Value]()
    is_as_corpus = (settings or {}).get("text.tokenizer", "auto") == "auto"
    for groups, counts, block, has_spaces, output in engine.map(render, read()):
        for (value, some), count in zip(groups, counts, strict=True):
            own = choice.options.get(value)
            if is_as_corpus and own and not (total[value] or some.conllu):
                warn_if_prose(own.tagger.version, some.sentences)
            total[value] += len(some.sentences.ids)
            unseen[value] += count
        if not has_warned and (has_warned := has_spaces):
            warn("Spaces inside words are written as _; --format conllu keeps them.")
        if format != "conllu" and output:
            output = b" " * (line_is_open and not output.startswith(b"\n")) + output
            output, line_is_open = output[: -1 if block.is_open else None], block.is_open
        yield output
    for value in choice.options:
        warn_if_mostly_unseen(unseen[value], total[value])
    choice.warn_of_missing(total, "token", "_ for a category")


def _groups(choice: Choice[_Labeller], reading: Reading) -> Iterator[Groups]:
    def splitting(value: Value) -> TextSettings:
        return choice.options.get(value, choice.first).text

    def numbered(records: Records, value: Value, rows: Ints) -> Block:
        """By its records' places, since several may share a line."""
        block = checked_block(records.take(rows), reading, splitting(value))
        assert block.firsts is not None
        return replace(block, lines=np.repeat(rows, np.diff(block.firsts, append=len(block.sentences))))

    if keys := choice.keys(source := reading.piece.source):
        for records in read_records(reading, [reading.settings.column], keys=keys):
            if groups := list(rows_by_value(records.table, keys[0])):
                yield [(value, numbered(records, value, rows)) for value, rows in groups]
    else:
        value = choice.value_of(source)
        yield from ([(value, block)] for block in read_blocks(reading, splitting(value)))


def _labelled(choice: Choice[_Labeller], groups: Groups, layers: tuple[str, ...]) -> tuple[Block, list[pa.Array]]:
    """The rows in their first order, and each token's label in each of the layers."""
    blocks, labels = [block for _, block in groups], []
    for value, block in groups:
        own, count = choice.options.get(value), len(block.sentences.ids)
        found = own.label(block.sentences) if own else {}
        if "unspaced" in layers:
            found["unspaced"] = pa.array(block.unspaced())
        labels.append([found[layer] if layer in found else pa.repeat(text("_"), count) for layer in layers])
    if len(groups) == 1:
        return blocks[0], labels[0]
    lines, sentences = np.concatenate([own.lines for own in blocks]), Sentences.join([own.sentences for own in blocks])
    order = np.argsort(lines, kind="stable")
    tokens = take_rows(sentences.offsets, order)[1]
    return Block(sentences.take(order), lines[order]), [
        pa.concat_arrays(own).take(tokens) for own in zip(*labels, strict=True)
    ]


def _as_conllu(block: Block, before: int, categories: pa.Array, tags: pa.Array, unspaced: pa.Array) -> bytes:
    """No annotation is lost: the tag fills an empty UPOS, and the category goes in MISC (for other input, XPOS too)."""
    attribute = pc.binary_join_element_wise(text("Category"), categories, text("="))
    if block.conllu is None:
        conllu = Conllu.from_sentences(block.sentences, numbers(unspaced), before)
        misc = pc.binary_join_element_wise(attribute, pc.if_else(unspaced, text("|SpaceAfter=No"), text("")), text(""))
        upos = pc.if_else(pc.equal(tags, "_"), conllu.column("upos"), tags)
        return conllu.render({"upos": upos, "xpos": categories, "misc": misc})
    conllu = block.conllu
    is_tagged: Array = np.repeat(block.sentences.lengths > 0, np.diff(conllu.offsets))  # a bad row's sentence is not
    old = conllu.column("misc")
    others = pc.utf8_ltrim(pc.replace_substring_regex(old.filter(is_tagged), r"^_$|(^|\|)Category=[^|]*", ""), "|")
    misc = pc.utf8_ltrim(pc.binary_join_element_wise(others, attribute, text("|")), "|")
    given = conllu.column("upos")
    upos = pc.if_else(pc.is_in(given, pa.array(["_", ""], STRING)), pc.replace_with_mask(given, is_tagged, tags), given)
    return conllu.render({"upos": upos, "misc": pc.replace_with_mask(old, is_tagged, misc)})
