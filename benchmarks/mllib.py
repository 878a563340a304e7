"""`induce` against MLlib's Word2Vec, each in its own Spark of two cores: python benchmarks/mllib.py DATA TEXT"""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow.parquet as pq
from common import print_header, print_row
from downstream import vector_supersense
from runs import ENGINES, induce, measure_all

# Its defaults: 100 dimensions, one pass, and one partition, which is the most accurate.
_WORD2VEC = """
import sys
from pyspark.ml.feature import Word2Vec
from pyspark.ml.functions import vector_to_array
from pyspark.sql import SparkSession
settings = {"spark.ui.enabled": "false", "spark.driver.host": "127.0.0.1", "spark.driver.memory": "4g"}
with SparkSession.builder.master("local[2]").config(map=settings).getOrCreate() as spark:
    sentences = spark.read.text(sys.argv[1]).selectExpr("split(value, ' ') AS words")
    vectors = Word2Vec(inputCol="words", seed=0).fit(sentences).getVectors()
    vectors.withColumn("vector", vector_to_array("vector")).write.parquet(sys.argv[2])
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("text", type=Path, help="tokenised, a sentence to a line")
    given = parser.parse_args()

    def report(name: str, cost: dict, file: Path) -> None:
        table = pq.read_table(file)
        rows = table["vector"].combine_chunks().flatten().to_numpy().reshape(len(table), -1)
        score = vector_supersense(given.data, dict(zip(table["word"].to_pylist(), rows, strict=True)))
        print_row(name, rows.shape[1], score, round(cost["cpu"]), round(cost["wall"]))

    print_header(given.text.name, "dimensions", "supersense", "CPU, s", "wall, s")
    with TemporaryDirectory() as folder:
        run, theirs = Path(folder, "run"), Path(folder, "vectors")
        report("distcat", induce(given.text, run, *ENGINES["Spark"]), next(run.glob("versions/*/vectors.parquet")))
        report("MLlib's Word2Vec", measure_all(sys.executable, "-c", _WORD2VEC, given.text, theirs), theirs)


if __name__ == "__main__":
    main()
