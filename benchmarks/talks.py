"""Both talks' comparisons, as tables and as plots: python benchmarks/talks.py DATA [--plots docs]"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import matplotlib
import numpy as np
import pyarrow.parquet as pq
from common import print_header, print_row

import distcat

matplotlib.use("Agg")
from matplotlib import pyplot

STAGED = {
    "the preset: 10 stages, NRPMI, pseudo-targets": {},
    "1 stage": {"stages.count": 1},
    "conditional, Spearman": {"stages.profile": "conditional"},
    "unweighted pseudo-targets": {"stages.weigh_pseudo_targets": False},
    "attachment": {"stages.newcomers": "attach"},
}
BAUM_WELCH_ROUNDS = (0, 1, 2, 5, 10, 20)
TRAINERS = {
    "plain EM": {"train.trainer": "em", "train.features": False},
    "feature EM": {"train.trainer": "em"},
    "direct gradient": {},
    "gradient, all n-grams": {"hmm.templates": "word,digit,hyphen,capital,ngrams"},
}
SEEDS = range(3)


def outcome(gold: Path, column: str, config: str, settings: dict[str, Any]) -> dict[str, Any]:
    with TemporaryDirectory() as run:
        tagger = distcat.induce(gold, run, config=config, settings=settings, execution=distcat.Execution(workers=1))
        lexicon = pq.read_table(Path(run, "lexicon.parquet")).sort_by([("count", "descending"), ("word", "ascending")])
        shares = [np.array([m["probability"] for m in row]) for row in lexicon["memberships"].to_pylist()]
        ends = tagger.version.manifest.facts["stage_ends"]
        ambiguity = [part.mean() for part in np.split(np.array([2 ** -(p @ np.log2(p)) for p in shares]), ends[:-1])]
        return distcat.evaluate(run, gold, column=column) | {"ambiguity": ambiguity, "ends": ends}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--plots", type=Path, default=Path("docs"))
    given = parser.parse_args()
    german, english = (given.data / "udt-de.conllu.gz", "upos", "jurish"), (given.data / "wsj-sample.conllu.gz", "xpos")
    with ProcessPoolExecutor() as pool:
        staged = {
            name: pool.submit(outcome, *german, changes | {"train.rounds": 0}) for name, changes in STAGED.items()
        }
        rounds = [pool.submit(outcome, *german, {"train.rounds": count}) for count in BAUM_WELCH_ROUNDS]
        trained = {
            name: [pool.submit(outcome, *english, "berg-kirkpatrick", changes | {"seed": seed}) for seed in SEEDS]
            for name, changes in TRAINERS.items()
        }
    figure, ((by_method, by_stage), (by_round, by_trainer)) = pyplot.subplots(
        2, 2, figsize=(10, 7), layout="constrained"
    )

    print_header("udt-de, 50 clusters, before re-estimation", "many-to-one", "meta-accuracy", "categories a word")
    for name, result in ((name, future.result()) for name, future in staged.items()):
        print_row(name, result["many_to_one"], result["meta_accuracy"], f"{result['categories_per_word']:.2f}")
        by_method.semilogx(result["ends"], result["accuracy_by_stage"], "o-", label=name)
        by_stage.semilogx(result["ends"], result["ambiguity"], "o-")
    by_method.set(title="Accuracy on each stage's targets", xlabel="last rank of the stage", ylabel="many-to-one")
    by_method.legend(fontsize="small")
    by_stage.set(title="Ambiguity by stage", xlabel="last rank of the stage", ylabel="effective clusters a word")

    results = [future.result() for future in rounds]
    print_header("Baum-Welch rounds", *map(str, BAUM_WELCH_ROUNDS))
    print_row("many-to-one", *(result["many_to_one"] for result in results))
    print_row("perplexity", *(round(result["perplexity"]) for result in results))
    print_row(
        f"categories a word (gold: {results[0]['gold_tags_per_word']:.2f})",
        *(f"{r['categories_per_word']:.2f}" for r in results),
    )
    by_round.plot(BAUM_WELCH_ROUNDS, [result["many_to_one"] for result in results], "o-")
    by_round.set(title="Accuracy over Baum-Welch rounds", xlabel="rounds", ylabel="many-to-one")

    print_header("wsj-sample, 45 states, random start", "many-to-one", "by seed")
    for name, futures in trained.items():
        scores = [future.result()["many_to_one"] for future in futures]
        print_row(name, float(np.mean(scores)), ", ".join(f"{score:.1f}" for score in scores))
        by_trainer.bar(name, np.mean(scores), color="lightsteelblue")
        by_trainer.plot([name] * len(scores), scores, "k.")
    by_trainer.tick_params("x", labelsize="small")
    by_trainer.set(title="Trainers on wsj-sample, three seeds", ylabel="many-to-one")
    figure.savefig(given.plots / "talks.png", dpi=80)


if __name__ == "__main__":
    main()
