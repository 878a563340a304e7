"""The spaCy component `distcat`. spaCy imports this for every pipeline, so what is slow to import waits for its use."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Self
from weakref import WeakKeyDictionary

from spacy.language import Language
from spacy.lookups import Table
from spacy.parts_of_speech import IDS
from spacy.pipeline import Sentencizer
from spacy.tokens import Doc, Token
from spacy.util import minibatch
from spacy.vectors import Vectors
from spacy.vocab import Vocab

import distcat
from distcat.errors import DistcatError, UserError
from distcat.progress import warn

_NAME, _FILE = "distcat", "model.zip"
_made = WeakKeyDictionary[Language, set[str]]()
_SENTENCIZER = Sentencizer()


@Language.factory(
    _NAME, default_config={"model": None, "version": None, "vectors": True}, assigns=["token.tag", "token.pos"]
)
def make_component(nlp: Language, name: str, model: str | None, version: int | None, vectors: bool) -> "Component":
    component = Component(nlp.vocab, model, version, vectors)
    # `spacy.load` calls this with the old config, and then `from_disk`. Only the saved meta tells it from `add_pipe`.
    saved, made = nlp.meta.setdefault(_NAME, []), _made.setdefault(nlp, set())
    if name not in saved or name in made or nlp.path:
        # Now, so that `n_process` finds the vocabulary filled. `from_bytes` may follow, so a failure waits for a use.
        with suppress(DistcatError):
            _ = component.tagger
    made.add(name)
    saved[:] = sorted({*saved, name})
    return component


class Component:
    """Tags spaCy's own tokens. The clusters and vectors lie in the vocabulary, which spaCy saves."""

    def __init__(self, vocab: Vocab, model: str | None, version: int | None, vectors: bool) -> None:
        self.vocab, self._model, self._version, self._sets_vectors = vocab, model, version, vectors
        self._tagger: distcat.Tagger | None = None

    @property
    def tagger(self) -> "distcat.Tagger":
        """The model, with the answers that it had when it was added. Assign one that is in memory."""
        if self._tagger is None:
            if self._model is None:
                raise UserError('the component has no tagger: add it with config={"model": path}, or set its `tagger`')
            self.tagger = distcat.Tagger.load(self._model, self._version)
        assert self._tagger
        return self._tagger

    @tagger.setter
    def tagger(self, tagger: "distcat.Tagger") -> None:
        self._set_clusters(tagger := tagger.with_answers())
        # Other components may have been trained on the vectors that a pipeline came with.
        if self._sets_vectors and (not self.vocab.vectors.size or self.vocab.vectors.name == _NAME):
            self._set_vectors(tagger)
        self._tagger = tagger

    def _set_clusters(self, tagger: "distcat.Tagger") -> None:
        from distcat.store.run import LEXICON
        from distcat.store.tables import read_table

        rows = tagger.overlay.grouping.of_rows(read_table(tagger.version.verified(LEXICON), ["word", "category"]))
        words, clusters = rows["word"].to_pylist(), (rows["category"].to_numpy() + 1).tolist()  # 0 means none
        table = Table("lexeme_cluster")
        for spell in (str.upper, str.capitalize, str) if tagger.decoder.text.fold_case else (str,):
            for word, cluster in zip(words, clusters, strict=True):
                table[spell(word)] = cluster
        self.vocab.lookups.set_table("lexeme_cluster", table)

    def _set_vectors(self, tagger: "distcat.Tagger") -> None:
        from distcat.categories.lexicon.vectors import NO_VECTORS, all_vectors

        if not (found := all_vectors(tagger.version)):
            warn(NO_VECTORS)
            self.vocab.vectors = Vectors(strings=self.vocab.strings)
            return
        keys = [self.vocab.strings.add(word) for word in found[0].to_pylist()]
        attribute = "LOWER" if tagger.decoder.text.fold_case else "ORTH"
        self.vocab.vectors = Vectors(strings=self.vocab.strings, data=found[1], keys=keys, name=_NAME, attr=attribute)

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], *, batch_size: int = 1000) -> Iterator[Doc]:
        tagger, names = self.tagger, self.tagger.names
        for batch in minibatch(docs, batch_size):
            sentences = [sentence for doc in batch for sentence in _sentences(doc)]
            tagged = tagger.pipe([token.text for token in sentence] for sentence in sentences)
            for sentence, results in zip(sentences, tagged, strict=True):
                for token, result in zip(sentence, results, strict=True):
                    token.tag_ = names.get(result.category, str(result.category))
                    token.pos = IDS.get(result.upos, 0)  # spaCy allows no tag set of a person's own
            for token in (token for doc in batch for token in doc if token.is_space):
                token.tag_, token.pos_ = "_SP", "SPACE"
            yield from batch

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        return self.tagger.as_bytes()

    def from_bytes(self, content: bytes, *, exclude: Iterable[str] = ()) -> Self:
        from distcat.store.archive import from_archive
        from distcat.store.run import Run

        self._tagger = distcat.Tagger(from_archive(content, Run(_FILE)).of_kind(distcat.Tagger.KIND))
        return self

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        self.tagger.save(Path(path, _FILE))

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        self._tagger = distcat.Tagger.load(Path(path, _FILE))
        return self


def _sentences(doc: Doc) -> list[list[Token]]:
    """Without white space. Where no earlier component has found them, they end at punctuation, but are not marked."""
    has_sentences = doc.has_annotation("SENT_START")
    starts = [token.is_sent_start for token in doc] if has_sentences else _SENTENCIZER.predict([doc])[0]
    sentences: list[list[Token]] = [[]]
    for token, is_start in zip(doc, starts, strict=True):
        if is_start:
            sentences.append([])
        if not token.is_space:
            sentences[-1].append(token)
    return list(filter(None, sentences))
