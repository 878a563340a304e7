"""`--use-trees`: reading the trees that the input has, and making answers of their tags."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.arrays import Bools, rows_of
from distcat.categories.answers.learner import guessed_neighbours
from distcat.categories.answers.overlay import Overlay
from distcat.categories.answers.reading import Given
from distcat.categories.tagger import Tagger
from distcat.categories.universal.tags import TAGS
from distcat.errors import UserError, several
from distcat.io.archives import parts
from distcat.io.conllu import Conllu
from distcat.io.formats import formats
from distcat.io.pieces import Reading
from distcat.io.readers import read_conllu
from distcat.job.job import Job
from distcat.job.sharding import first_of, plan_steps, read_packs
from distcat.parsing.model.corrections import Corrections, keys_of
from distcat.parsing.model.grammar import LONGEST_SENTENCE
from distcat.parsing.model.relations import RELATIONS, UNLEARNT
from distcat.parsing.model.trees import NO_HEAD
from distcat.parsing.reading import NO_TAG, tags_in
from distcat.progress import notice, warn
from distcat.store.work import Step, digest
from distcat.text.sentences import STRING, Sentences, numbers

MOST_TOKENS = 400_000
_TOO_MANY = f"--use-trees takes trees of at most {MOST_TOKENS:,} tokens in all"
_EMPTY = pa.array(["_", ""], STRING)


class Tree(NamedTuple):
    words: list[str]
    heads: list[int]
    relations: list[str]
    tags: list[str]


@dataclass(frozen=True)
class Corrected:
    trees: list[Tree]  # one for each sentence, in the order of their hashes
    is_all_tagged: bool  # the CoNLL-U, with trees or without

    @property
    def identity(self) -> str:
        return digest(self.trees)

    def column(self, name: str) -> Sentences:
        return Sentences.of([getattr(tree, name) for tree in self.trees])

    def corrections(self) -> Corrections:
        words, heads = self.column("words"), np.array([head for tree in self.trees for head in tree.heads], np.int64)
        return Corrections(keys_of(words), words.offsets, heads, self.column("relations").tokens())

    def teach(self, tagger: Tagger) -> Tagger:
        """A copy that has the trees' universal tags as its latest answers. The tagger's run folder gets none."""
        given = Given()
        for tree in self.trees:
            for index in (index for index, tag in enumerate(tree.tags) if tag in TAGS):
                given.token(tree.words, index, tree.tags[index])
        if not given.records:
            return tagger
        sentences, tokens = given.in_sentences()
        before, after = guessed_neighbours(tagger.universal, sentences)
        for record, token in tokens:
            record.before, record.after = before[token], after[token]
        return tagger.with_answers(Overlay(tagger.version, (*tagger.overlay.records, *given.records), tagger.overlay))


def read_trees(job: Job, column: str) -> Corrected:
    able = [one for one in job.sources if formats()[one.format].read_conllu or formats()[one.format].read_members]
    plan = plan_steps(job.run.work, able, job.reading, ["trees", column])
    job.used |= {step.name for _, step in plan}
    task = partial(_read_pack, column)
    packs, bad = read_packs("Reading trees", lambda: job.engines.check().tables, plan, job.reading, task)
    if len(bad):
        warn(f"Took no tree from {several(len(bad), 'bad row')}. First: {first_of(bad)}")
    trees = [Tree(*tree) for pack in packs for tree in pack["trees"]]
    if not trees:
        raise UserError("--use-trees needs CoNLL-U in which some words have a HEAD, and the input has none")
    if sum(len(tree.words) for tree in trees) > MOST_TOKENS:
        raise UserError(_TOO_MANY)
    # Of several trees for one sentence, the fullest holds, in whatever order they came.
    trees.sort(key=lambda tree: (tree.heads.count(NO_HEAD), tree))
    firsts = np.unique(keys_of(Sentences.of([tree.words for tree in trees])), return_index=True)[1]
    if odd := sorted({own.partition(":")[0] for tree in trees for own in tree.relations} - {*RELATIONS, *UNLEARNT}):
        warn(f"Only the given trees will have these relations, which are not universal ones: {' '.join(odd[:20])}")
    notice(f"Taking the trees of {several(len(firsts), 'sentence')} as right.")
    job.summary.counts["given_trees"] = len(firsts)
    is_all_tagged = len(able) == len(job.sources) and all(pack["is_all_tagged"] for pack in packs)
    return Corrected([trees[row] for row in firsts], is_all_tagged)


def _read_pack(column: str, readings: list[Reading], _: Step) -> dict[str, object]:
    trees, tokens, is_all_tagged = list[Tree](), 0, True
    for part in (part for reading in readings for part in parts(reading)):
        if not formats()[part.piece.source.format].read_conllu:
            is_all_tagged = False
            continue
        for conllu in read_conllu(part):
            tags = tags_in(conllu, column)
            is_all_tagged &= np.array_equal(tags.lengths > 0, _has_any(conllu, column))
            trees += (new := list(_trees_in(conllu, tags, part)))
            if (tokens := tokens + sum(len(tree.words) for tree in new)) > MOST_TOKENS:
                raise UserError(_TOO_MANY)
    return {"trees": trees, "is_all_tagged": is_all_tagged}


def _has_any(conllu: Conllu, column: str) -> Bools:
    """For each sentence, whether some word has a value there."""
    is_filled = ~numbers(pc.is_in(conllu.column(column), _EMPTY))
    return np.bincount(rows_of(conllu.offsets), is_filled, len(conllu.offsets) - 1) > 0


def _trees_in(conllu: Conllu, tags: Sentences, reading: Reading) -> Iterator[Tree]:
    rows = np.flatnonzero(_has_any(conllu, "head") & (tags.lengths <= LONGEST_SENTENCE))
    columns = conllu.sentences(), tags_in(conllu, "head"), tags_in(conllu, "deprel"), tags
    for row, words, cells, relations, own in zip(rows, *(one.take(rows).to_lists() for one in columns), strict=True):
        numbered = {str(head): head for head in range(len(words) + 1)} | {NO_TAG: NO_HEAD}
        heads = [numbered.get(cell) for cell in cells]
        if problem := _fault(heads):
            reading.reject(conllu.word_lines[conllu.offsets[row] + problem[0]], problem[1])
        else:
            yield Tree(words, [numbered[cell] for cell in cells], relations, own)


def _fault(heads: Sequence[int | None]) -> tuple[int, str] | None:
    """The first word that keeps these from being a tree, or a part of one, and why."""
    if None in heads:
        return heads.index(None), "a HEAD must be _, 0 or the number of a word of its sentence"
    if heads.count(0) > 1:
        return heads.index(0, heads.index(0) + 1), "only one word of a sentence can have the HEAD 0"
    try:
        TopologicalSorter({word: [head] for word, head in enumerate(heads, 1)}).prepare()
    except CycleError as error:
        return min(error.args[1]) - 1, "the HEADs from this word on go in a circle"
    return None
