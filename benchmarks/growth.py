"""Quality against corpus size: python benchmarks/growth.py DATA HELD.txt TEXT... [--peers TEXT --clustercat PROGRAM]"""

import argparse
import pickle
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow.parquet as pq
from common import DISTCAT, Cost, measure, print_header, print_row, word_count_seconds
from downstream import scorers, vector_supersense

CLASSES = 1000
_WORD2VEC = """
import pickle, sys
from gensim.models import Word2Vec
vectors = Word2Vec(corpus_file=sys.argv[1], vector_size=200, workers=1).wv
with open(sys.argv[2], "wb") as file:
    pickle.dump(dict(zip(vectors.index_to_key, vectors.vectors)), file)
"""

Result = tuple[Cost, dict[str, str] | None, dict[str, np.ndarray] | None]  # with each word's path and vector


def ours(text: Path, scratch: Path) -> Result:
    run = scratch / text.stem
    cost = measure(*DISTCAT, "induce", text, "--out", run, "--classes", CLASSES, "--workers", 1)
    lexicon = pq.read_table(run / "lexicon.parquet", columns=["word", "path"]).to_pydict()
    table = pq.read_table(next(run.glob("versions/*/vectors.parquet")))
    rows = table["vector"].combine_chunks().flatten().to_numpy().reshape(len(table), -1)
    vectors = dict(zip(table["word"].to_pylist(), rows, strict=True))
    return cost, dict(zip(lexicon["word"], lexicon["path"], strict=True)), vectors


def clustercat(program: str, text: Path, scratch: Path) -> Result:
    """Its classes have no tree, so every prefix of a word's path is its class."""
    cost = measure(program, "--in", text, "--out", scratch / "classes", "--classes", CLASSES, "--threads", 1)
    rows = (line.rsplit("\t", 1) for line in (scratch / "classes").read_text("utf-8").splitlines())
    return cost, {word: number.zfill(4) for word, number in rows}, None


def word2vec(text: Path, scratch: Path) -> Result:
    cost = measure(sys.executable, "-c", _WORD2VEC, text, scratch / "vectors")
    return cost, None, pickle.loads((scratch / "vectors").read_bytes())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("held", type=Path, help="text of the same kind that none of the others holds")
    parser.add_argument("texts", type=Path, nargs="+", help="tokenised, a sentence to a line")
    parser.add_argument("--peers", type=Path, help="the text on which to time word2vec, and ClusterCat if it is given")
    parser.add_argument("--clustercat", help="its program")
    given = parser.parse_args()
    score, units = scorers(given.data), {}

    def report(name: str, text: Path, cost: Cost, paths: dict | None, vectors: dict | None) -> None:
        unit = units[text] = units.get(text) or word_count_seconds(text)
        classes = ["", "", ""]
        if paths:
            classes = score["supersense"](paths), score["entities"](paths), score["perplexity"](paths, text, given.held)
        by_vector = vector_supersense(given.data, vectors) if vectors else ""
        print_row(name, text.name, *classes, by_vector, cost.cpu / unit, round(cost.cpu), round(cost.megabytes))

    columns = "supersense", "entities", "perplexity", "supersense by vector", "word counts", "CPU, s", "memory, MB"
    print_header("", "text", *columns)
    with TemporaryDirectory() as folder:
        scratch = Path(folder)
        if given.peers:
            report("word2vec", given.peers, *word2vec(given.peers, scratch))
            if given.clustercat:
                report("ClusterCat", given.peers, *clustercat(given.clustercat, given.peers, scratch))
        ours(given.held, scratch)  # compiles the kernels
        for text in given.texts:
            report("distcat", text, *ours(text, scratch))


if __name__ == "__main__":
    main()
