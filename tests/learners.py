"""The four learners behind one signature, each with text that it can learn from."""

from typing import NamedTuple

import distcat
from tests.toy import CLASSES, toy_conllu, toy_sentences, toy_text


def toy_bitext(count, seed):
    return "".join(f"{' '.join(words)} ||| {' '.join(words).upper()}\n" for words in toy_sentences(count, seed))


class Learner(NamedTuple):
    function: str
    extension: str
    text: object  # a function of a count of sentences and a seed
    settings: dict

    def __call__(self, corpus, run, settings=None, **options):
        learn = getattr(distcat, self.function)
        return learn(corpus, run, config="fast", settings=self.settings | (settings or {}), **options)

    def write(self, folder, name, count=40):
        folder.mkdir(parents=True, exist_ok=True)
        (file := folder / f"{name}.{self.extension}").write_text(self.text(count, name))
        return file


LEARNERS = {
    "categories": Learner("induce", "txt", toy_text, {"classes": CLASSES}),
    "alignment": Learner("align", "txt", toy_bitext, {"train.rounds": 1}),
    "segmentation": Learner(
        "segment", "txt", toy_text, {"words.length_penalty": 1, "words.longest": 4, "train.rounds": 3}
    ),
    "dependency": Learner("parse", "conllu", toy_conllu, {"train.rounds": 3}),
}
