"""Arguments and options that several commands share."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import distcat
from distcat.errors import UserError
from distcat.progress import notice

if TYPE_CHECKING:
    from distcat.job.by_column.models import Model
    from distcat.job.running import LearningOptions

_LEARNING, _INPUT, _ENGINES = "Learning", "Input", "Where it runs"
_OUT = "Learn, and store the model in this folder; with --model, write the results there as Parquet."

RunArgument = Annotated[str, Argument(metavar="RUN", help="A run folder or its URL.", show_default=False)]
ModelArgument = Annotated[str, Argument(metavar="RUN", help="A run folder or a saved model.", show_default=False)]
VersionOption = Annotated[int | None, Option("--version", min=1, help="Read this version, not the newest.")]
JsonOption = Annotated[bool, Option("--json", help="Print JSON.")]
LimitOption = Annotated[int, Option("--limit", "-n", min=1, help="How many to show.")]
TrustTemplatesOption = Annotated[
    bool, Option("--trust-templates", help="Run the feature templates that the model names, for unseen words.")
]
OutOption = Annotated[str | None, Option("--out", metavar="RUN", help=_OUT)]
ModelOption = Annotated[str | None, Option("--model", metavar="RUN", help="Apply this run or saved model.")]
ByOption = Annotated[
    str | None, Option("--by", metavar="COLUMN", help="Learn or pick a model for each value of a column or partition.")
]
DropMissingOption = Annotated[bool, Option("--drop-missing", help="Drop a table's rows whose input is gone.")]
QuietOption = Annotated[bool, Option("--quiet", help="Learn, and print no results.")]


def _option(panel: str, name: str, help: str, **details: Any) -> Any:
    return Option(name, help=help, rich_help_panel=panel, show_default=False, **details)


ConfigOption = Annotated[str | None, _option(_LEARNING, "--config", "A preset's name, or a TOML file.")]
SetOption = Annotated[list[str] | None, _option(_LEARNING, "--set", "Change one setting.", metavar="KEY=VALUE")]
TokenizerOption = Annotated[str | None, _option(_INPUT, "--tokenizer", "auto, unicode, spaced or whitespace.")]
SegmentingOption = Annotated[
    str | None, _option(_INPUT, "--tokenizer", "auto, unicode, spaced, whitespace, or a run of segment.")
]
LanguageOption = Annotated[str | None, _option(_INPUT, "--language", "Of raw text, for its abbreviations: de, ru, ...")]


class Named(str):
    """A string that can only be a path. `Path` would spoil a URL."""

    def __fspath__(self) -> str:
        return str(self)


def given(settings: dict[str, object]) -> dict[str, object]:
    """Without those whose option was left out."""
    return {key: value for key, value in settings.items() if value is not False and value not in (None, [], "")}


@dataclass(frozen=True)
class Learning:
    config: ConfigOption = None
    assignments: SetOption = None
    seed: Annotated[int | None, _option(_LEARNING, "--seed", "The random seed.")] = None
    trainer: Annotated[str | None, _option(_LEARNING, "--trainer", "em, hard-em or gradient.")] = None
    no_features: Annotated[bool, _option(_LEARNING, "--no-features", "Train plain multinomials.")] = False
    until: Annotated[str | None, _option(_LEARNING, "--until", "Stop after this step.", metavar="STEP")] = None
    force: Annotated[bool, _option(_LEARNING, "--force", "Override the guards, and check all stored work.")] = False

    def settings(self) -> dict[str, object]:
        from distcat.settings import parse_assignments

        changed = parse_assignments(self.assignments or ()) | given({"seed": self.seed, "train.trainer": self.trainer})
        return changed | ({"train.features": False} if self.no_features else {})

    def of(self, settings: dict[str, object], engines: "Placement") -> "LearningOptions":
        return {"config": self.config, "settings": settings, "execution": engines.execution(), "force": self.force}


@dataclass(frozen=True)
class FileInput:
    encoding: Annotated[str | None, _option(_INPUT, "--encoding", "Of the input, if it is not UTF-8.")] = None
    input_format: Annotated[
        str | None, _option(_INPUT, "--input-format", "Such as text, conllu, jsonl or csv, if the name does not tell.")
    ] = None
    text_column: Annotated[str | None, _option(_INPUT, "--text-column", "The column or key that holds the text.")] = (
        None
    )
    tier: Annotated[
        list[str] | None, _option(_INPUT, "--tier", "Of ELAN, FLEx, Toolbox or CHAT: tx, 'tx@*'.", metavar="NAME")
    ] = None
    members: Annotated[
        list[str] | None, _option(_INPUT, "--members", "The files to read in an archive: '*.txt'.", metavar="GLOB")
    ] = None

    def settings(self) -> dict[str, object]:
        chosen = {"input.column": self.text_column, "input.tier": self.tier, "input.members": self.members}
        return given({"input.encoding": self.encoding, "input.format": self.input_format, **chosen})


@dataclass(frozen=True)
class CorpusInput(FileInput):
    where: Annotated[
        list[str] | None, _option(_INPUT, "--where", "Keep some rows or partitions: lang=en, day>=7.", metavar="TEST")
    ] = None
    skip_bad_rows: Annotated[bool, _option(_INPUT, "--skip-bad-rows", "Set unreadable rows aside, and go on.")] = False

    def settings(self) -> dict[str, object]:
        return super().settings() | given({"input.where": self.where, "input.skip_bad_rows": self.skip_bad_rows})


@dataclass(frozen=True)
class Placement:
    workers: Annotated[int | None, _option(_ENGINES, "--workers", "Threads or Ray actors; default: all cores.")] = None
    spark: Annotated[str | None, _option(_ENGINES, "--spark", "A Spark master or sc:// URL.", metavar="MASTER")] = None
    ray: Annotated[str | None, _option(_ENGINES, "--ray", "A Ray address, or local.", metavar="ADDRESS")] = None

    def execution(self) -> "distcat.Execution":
        return distcat.Execution(**vars(self))


@dataclass(frozen=True)
class TrainingPlacement(Placement):
    worker_memory: Annotated[
        int, _option(_ENGINES, "--worker-memory", "Megabytes of shards that a process holds; default: 1024.", min=0)
    ] = 1024


@dataclass(frozen=True)
class Mode:
    """Whether a command learns or applies a model, and where its results go."""

    out: OutOption = None
    model: ModelOption = None
    version: VersionOption = None
    by: ByOption = None
    drop_missing: DropMissingOption = False
    quiet: QuietOption = False

    def check(
        self,
        settings: Iterable[str],
        learning: Learning,
        engines: Placement,
        format: str | None = None,
        open_settings: tuple[str, ...] = (),
        **own_learning_options: object,
    ) -> None:
        """Refuse what would be ignored. A stored model takes the input's settings and the `open_settings`."""
        if "" in (self.out, self.model):
            raise UserError("--out and --model need a folder's name")
        if self.model is None:
            if self.out is None:
                raise UserError("give either --out RUN, to learn a model, or --model RUN, to apply one")
            _tell_of_a_folder(self.out)
            if self.version is not None or self.drop_missing:
                raise UserError(
                    f"{'--version' if self.version else '--drop-missing'} goes with --model, not --out alone"
                )
            if format and (self.quiet or self.by is not None):
                raise UserError(f"{'--quiet' if self.quiet else '--by'} prints no results, so it takes no --format")
            return
        shared = {"config": learning.config, "until": learning.until, "force": learning.force, "quiet": self.quiet}
        given = [f"--{name}" for name, value in (own_learning_options | shared).items() if value]
        given += [f"the setting {key}" for key in settings if not key.startswith(("input.", *open_settings))]
        if given:
            raise UserError(f"{given[0]} is for learning, so it goes with --out alone, not with --model")
        if self.by is not None and self.out is None:
            raise UserError("with --model, --by writes Parquet, so it needs --out")
        check_output(self.out, engines, self.drop_missing, format)

    def models(self, kind: "type[Model]") -> "Model | distcat.Models[Model]":
        from distcat.job.by_column.models import open_models

        return open_models(kind, kind.KIND, self.model or "", self.version, self.by)


def check_output(out: str | None, engines: Placement, drop_missing: bool, format: str | None) -> None:
    """Of a command that applies a stored model."""
    if out is None and (engines.spark or engines.ray):
        raise UserError("--spark and --ray write Parquet, so they need --out")
    if out is None and drop_missing:
        raise UserError("--drop-missing changes a table, so it needs --out")
    if out is not None and format:
        raise UserError("--out writes Parquet, so it takes no --format; to save what is printed, add > FILE")
    _tell_of_a_folder(out or "")


def _tell_of_a_folder(out: str) -> None:
    if out.lower().endswith((".txt", ".csv", ".tsv", ".conllu")):
        notice(f"--out names a folder, so {out} will be one. To save what is printed in a file, add > FILE.")
