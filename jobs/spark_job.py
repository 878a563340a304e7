"""Run distcat under spark-submit. The arguments are distcat's, and `induce` stops at the hand-over to Ray.

spark-submit --master MASTER jobs/spark_job.py induce s3://bucket/corpus --out s3://bucket/run
spark-submit --master MASTER jobs/spark_job.py tag s3://bucket/run s3://bucket/corpus --out s3://bucket/tagged
"""

import sys
import warnings

from pyspark.sql import SparkSession

from distcat.cli.main import main

if __name__ == "__main__":
    command, *arguments = sys.argv[1:] or ["--help"]
    hand_over = ["--until", "vectors"] if command == "induce" else []
    warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")  # tasks pass only Arrow batches
    with SparkSession.builder.appName("distcat").getOrCreate():
        main([command, "--spark", "auto", *hand_over, *arguments])
