#!/usr/bin/env bash
# A nightly update: Spark counts, Ray trains and publishes, and old versions go. Schedule it with the line in crontab.
# Needs CORPUS, RUN, SPARK_MASTER and RAY_DASHBOARD in the environment. With nothing new, no version is made.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
arguments=(induce "$CORPUS" --out "$RUN" --skip-bad-rows --max-drift 10)

spark-submit --master "$SPARK_MASTER" --properties-file "$here/../conf/spark-defaults.conf" "$here/spark_job.py" "${arguments[@]}"
ray job submit --address "$RAY_DASHBOARD" --working-dir "$here" -- python ray_job.py "${arguments[@]}"
distcat prune "$RUN" --keep 14
