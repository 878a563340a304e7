"""Arguments and options that several commands share."""

from typing import Annotated, Any

from typer import Argument, Option

_LEARNING, _INPUT, _ENGINES = "Learning", "Input", "Where it runs"

RunArgument = Annotated[str, Argument(metavar="RUN", help="A run folder or its URL.", show_default=False)]
VersionOption = Annotated[int | None, Option("--version", min=1, help="Read this version, not the newest.")]
JsonOption = Annotated[bool, Option("--json", help="Print JSON.")]
TrustTemplatesOption = Annotated[
    bool, Option("--trust-templates", help="Run the feature templates that the model names, for unseen words.")
]
OutOption = Annotated[str | None, Option("--out", metavar="RUN", help="Learn, and store the model in this folder.")]
ModelOption = Annotated[str | None, Option("--model", metavar="RUN", help="Apply this stored model.")]


def _option(panel: str, name: str, help: str, **details: Any) -> Any:
    return Option(name, help=help, rich_help_panel=panel, show_default=False, **details)


ConfigOption = Annotated[str | None, _option(_LEARNING, "--config", "A preset's name, or a TOML file.")]
SetOption = Annotated[list[str] | None, _option(_LEARNING, "--set", "Change one setting.", metavar="KEY=VALUE")]
SeedOption = Annotated[int | None, _option(_LEARNING, "--seed", "The random seed.")]
TrainerOption = Annotated[str | None, _option(_LEARNING, "--trainer", "em, hard-em or gradient.")]
NoFeaturesOption = Annotated[bool, _option(_LEARNING, "--no-features", "Train plain multinomials.")]
UntilOption = Annotated[str | None, _option(_LEARNING, "--until", "Stop after this step.", metavar="STEP")]
ForceOption = Annotated[bool, _option(_LEARNING, "--force", "Publish even if the corpus shrank or the result drifted.")]

TokenizerOption = Annotated[str | None, _option(_INPUT, "--tokenizer", "auto, unicode or whitespace.")]
EncodingOption = Annotated[str | None, _option(_INPUT, "--encoding", "Of the input, if it is not UTF-8.")]
InputFormatOption = Annotated[
    str | None, _option(_INPUT, "--input-format", "text, conllu, jsonl or parquet, where the name does not tell.")
]
TextColumnOption = Annotated[str | None, _option(_INPUT, "--text-column", "The column or key that holds the text.")]
WhereOption = Annotated[list[str] | None, _option(_INPUT, "--where", "Keep some Hive partitions: lang=en, day>=7.")]
SkipBadRowsOption = Annotated[bool, _option(_INPUT, "--skip-bad-rows", "Set unreadable rows aside, and go on.")]

WorkersOption = Annotated[int | None, _option(_ENGINES, "--workers", "Threads or Ray actors; default: all cores.")]
SparkOption = Annotated[str | None, _option(_ENGINES, "--spark", "A Spark master URL.", metavar="MASTER")]
RayOption = Annotated[str | None, _option(_ENGINES, "--ray", "A Ray address, or local.", metavar="ADDRESS")]
WorkerMemoryOption = Annotated[
    int, _option(_ENGINES, "--worker-memory", "Megabytes of shards that a process holds; default: 1024.", min=0)
]

_SETTING_OF_OPTION = {
    "classes": "classes",
    "max_drift": "max_drift",
    "seed": "seed",
    "trainer": "train.trainer",
    "tokenizer": "text.tokenizer",
    "encoding": "input.encoding",
    "input_format": "input.format",
    "text_column": "input.column",
    "where": "input.where",
    "skip_bad_rows": "input.skip_bad_rows",
}


def overrides(assignments: list[str] | None = None, no_features: bool = False, **options: Any) -> dict[str, Any]:
    """The settings that `--set` and the given options change."""
    from distcat.settings.loading import parse_assignments

    given = {_SETTING_OF_OPTION[name]: value for name, value in options.items() if value is not False}
    given = {key: value for key, value in given.items() if value not in (None, [])}
    return parse_assignments(assignments or ()) | given | ({"train.features": False} if no_features else {})
