"""How a run reads its text. The first decides, from a sample, and later ones go on in the same way."""

from collections.abc import Collection

import pyarrow as pa

from distcat.categories.request import Request
from distcat.categories.stored import CategoryFacts
from distcat.errors import UserError
from distcat.io.samples import Sample, raw_text, samples_of
from distcat.io.source import Source
from distcat.progress import notice, warn
from distcat.store.run import Version
from distcat.text.habits import with_habits
from distcat.text.judging import JUDGED_CHARACTERS
from distcat.text.sentences import STRING
from distcat.text.settings import NEW_RULES, OLD_RULES, OwnTokenizer, TextSettings
from distcat.text.tokenizers import tokenise


def reads_alike(asked: TextSettings, parent: Version) -> bool:
    """Whether the parent's way of reading is what is asked. What is left unsaid is as it was."""
    stored, before = CategoryFacts.of(parent).text, TextSettings(**parent.manifest.settings["text"])
    inherited = {"tokenizer": "auto", "language": None, "rules": None}
    return all(
        value in (inherited[name], getattr(stored, name)) if name in inherited else value == getattr(before, name)
        for name, value in asked
    )


def text_settings(sources: list[Source], request: Request, parent: Version | None) -> TextSettings:
    """With the tokenizer "auto", each file is judged by itself."""
    settings, own = request.settings, request.tokenizer or request.segmenter_after(parent)
    title = "your own" if request.tokenizer else "a stored segmenter"
    text, facts = settings.text, CategoryFacts.of(parent) if parent else None
    reason = "as asked" if text.tokenizer != "auto" else None
    if facts and parent:
        if facts.text.tokenizer == "own" and not (own or reason):
            raise UserError(
                f"version {parent.number} was learnt with your own tokeniser: pass it, or name a --tokenizer"
            )
        tokenizer = text.tokenizer if reason or facts.judges_files else facts.text.tokenizer
        reason = reason or f"as in version {parent.number}"
        if reads_alike(text, parent) and (facts.text.has_old_rules or not request.fresh):
            text = facts.text.model_copy(update={"tokenizer": tokenizer})
            named = "the one that suits each file" if tokenizer == "auto" else tokenizer
            notice(f"Tokenizer: {title}." if own else f"Tokenizer: {named}, {reason}.")
            if text.has_old_rules and not (own or settings.text.rules) and _was_chosen(parent, text):
                _compare_with_new_rules(samples_of(sources, settings.input), text, parent)
            return text.using(own or "auto")
        rules = text.rules or (NEW_RULES if text.language else facts.text.rules)
        if rules != facts.text.rules and parent.manifest.settings["text"]["tokenizer"] == "auto":
            tokenizer, reason = text.tokenizer, reason * (text.tokenizer != "auto")
        language = text.language or facts.text.language
        text = text.model_copy(update={"tokenizer": tokenizer, "language": language, "rules": rules})
    text = text.model_copy(update={"rules": text.rules or NEW_RULES})
    samples = [] if text.tokenizer == "whitespace" else samples_of(sources, settings.input)
    raw = [sample for sample in samples if sample.is_raw or text.tokenizer != "auto"]
    notice(
        f"Tokenizer: {title}."
        if own
        else f"Tokenizer: {f'{text.tokenizer}, {reason}' if reason else _verdict(samples)}."
    )
    if raw and text.learn and not text.has_old_rules:
        asked, text = text, with_habits(text, raw_text(raw))
        if marks := " and ".join(text.word_characters[len(set(asked.word_characters)) :]):
            notice(f"The apostrophe {marks} is a letter in this text, and stays in its words; see text.learn.")
    return text.using(own or "auto")


def for_tagging(text: TextSettings, chosen: Collection[str]) -> TextSettings:
    """A model splits new text as its corpus was split. If its files differed, it too judges each."""
    tokenizer: str = "own" if isinstance(text, OwnTokenizer) else text.tokenizer
    if tokenizer == "auto" and len(chosen) > 1:
        notice("Raw and tokenised files are mixed. Each was read as what it is, and so will be those that are tagged.")
    elif tokenizer == "auto":
        tokenizer = next(iter(chosen), "whitespace")
    return text.plain.model_copy(update={"tokenizer": tokenizer})


def _verdict(samples: list[Sample]) -> str:
    found = {sample.tokenizer for sample in samples} - {None}
    if len(found) > 1:
        return "auto, since the files differ"
    if any(sample.is_raw for sample in samples):
        return f"{found.pop()}, since the text is raw prose"
    return "whitespace, since the text is already tokenised"


def _was_chosen(parent: Version, text: TextSettings) -> bool:
    """No rules change what white space parts, if that is what the user asked for."""
    return text.tokenizer != "whitespace" or parent.manifest.settings["text"]["tokenizer"] == "auto"


def _compare_with_new_rules(samples: list[Sample], old: TextSettings, parent: Version) -> None:
    is_named = parent.manifest.settings["text"]["tokenizer"] != "auto"
    for label, text, suitable in samples:
        tokenizer = old.tokenizer if is_named else suitable or "whitespace"
        if old.tokenizer == tokenizer == "whitespace":
            continue
        new, start = old.model_copy(update={"tokenizer": tokenizer, "rules": NEW_RULES}), text[:JUDGED_CHARACTERS]
        readings = (tokenise(pa.array([start], STRING), one)[0].to_lists() for one in (old, with_habits(new, start)))
        if len({tuple(map(tuple, filter(None, sentences))) for sentences in readings}) > 1:
            warn(
                f"This run folder goes on reading text as release 0.2 did, and the new rules would read {label} "
                f"differently. Adopt them with --set text.rules={NEW_RULES}; --set text.rules={OLD_RULES} keeps these."
            )
            return
