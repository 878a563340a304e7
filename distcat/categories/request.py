"""What a user asks of `induce`."""

from collections.abc import Iterable
from dataclasses import dataclass

from distcat.categories.hmm.features import Template, fingerprint, import_template, name_of, users_names
from distcat.categories.segmenters import named_segmenter, segmenter_in
from distcat.categories.settings import CategorySettings
from distcat.categories.steps.seeds import read_seeds
from distcat.categories.stored import HEAD, UNIVERSAL, CategoryFacts
from distcat.errors import UserError
from distcat.io.source import PathLike
from distcat.job.model import SegmentingModel
from distcat.settings import Config, Overrides, load_settings
from distcat.store.run import Version
from distcat.store.tables import read_arrays
from distcat.text.settings import TokenFunction, Tokenizer


@dataclass(frozen=True)
class Request:
    """All that the user asked for, besides the corpus."""

    settings: CategorySettings
    templates: dict[str, Template]  # the user's own
    seeds: dict[str, str]
    fresh: bool
    tokenizer: TokenFunction | None = None  # the user's own
    segmenter: SegmentingModel | None = None  # a stored one, as the tokeniser

    @classmethod
    def of(
        cls,
        config: Config,
        overrides: Overrides,
        classes: int | None,
        templates: Iterable[Template] = (),
        seeds: PathLike | None = None,
        fresh: bool = False,
        tokenizer: Tokenizer | TokenFunction | SegmentingModel | PathLike = "auto",
    ) -> "Request":
        overrides = {**(overrides or {}), **({} if classes is None else {"classes": classes})}
        if tokenizer != "auto":
            overrides["text.tokenizer"] = tokenizer
        segmenter = named_segmenter(given := overrides.get("text.tokenizer"))
        own = given if callable(given) and not segmenter else None
        if segmenter or own:
            del overrides["text.tokenizer"]
        settings = load_settings(CategorySettings, config, overrides)
        functions = {name: import_template(name) for name in users_names(settings.hmm.templates)}
        for template in templates:
            if not callable(template):
                raise UserError(f"a template is a function from a word to feature names, not {template!r:.60}")
            if functions.setdefault(name_of(template), template) is not template:
                raise UserError(f"two templates are both called {name_of(template)}; give each a name of its own")
        names = tuple(dict.fromkeys([*settings.hmm.templates, *functions]))
        settings = settings.model_copy(update={"hmm": settings.hmm.model_copy(update={"templates": names})})
        return cls(settings, functions, read_seeds(seeds, settings), fresh, own, segmenter)

    def segmenter_after(self, parent: Version | None) -> SegmentingModel | None:
        """A rerun that names no tokeniser goes on with its parent's copy."""
        is_named = self.segmenter or self.tokenizer or self.settings.text.tokenizer != "auto"
        return self.segmenter if is_named or not parent else segmenter_in(parent)

    def supersedes(self, parent: Version | None) -> bool:
        """Whether there is work to do even though the files, settings and seeds are the parent's."""
        if parent is None:
            return False
        learnt = parent.run.last_learnt(parent.number) or parent  # a rollback stands for the command that it undid
        # Release 0.2 clustered in another way and gave no universal tags, but an upgrade must undo no rollback.
        is_outdated = UNIVERSAL not in learnt.manifest.files and learnt.number == parent.number
        if self.fresh and (CategoryFacts.of(learnt).carried_on or is_outdated):
            return True
        if not any(map(self._has_the_vectors, (parent, learnt))):
            return True
        if not any(version.is_pruned or self._has_the_segmenter(version, parent) for version in (parent, learnt)):
            return True
        if not self.templates:
            return False
        # Once that version is pruned, there is no telling.
        return not any(
            version.is_pruned
            or CategoryFacts.of(version).templates
            == fingerprint(self.templates, read_arrays(version.verified(HEAD))["words"])
            for version in (parent, learnt)
        )

    def _has_the_segmenter(self, version: Version, parent: Version) -> bool:
        stored, asked = segmenter_in(version), self.segmenter_after(parent)
        return (stored and stored.identity) == (asked and asked.identity)

    def _has_the_vectors(self, version: Version) -> bool:
        """Release 0.2 made none. Its versions stand unless dimensions are named, so an upgrade undoes no rollback."""
        stored, asked = version.manifest.settings["cluster"], self.settings.cluster.vectors
        return bool(stored["vectors"] == asked if "vectors" in stored else not asked)
