#!/usr/bin/env bash
# A nightly update: Spark counts, Ray trains and publishes, and old versions go. Schedule it with the line in crontab.
# Needs CORPUS, RUN, SPARK_MASTER and RAY_DASHBOARD in the environment. With nothing new, no version is made.
# Its own arguments, such as --force, go to `induce`. It exits with 1 if a retry may help, and with 2 if not.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
arguments=(induce "$CORPUS" --out "$RUN" --skip-bad-rows --max-drift 10 --log-format "${DISTCAT_LOG_FORMAT:-text}" "$@")
job=distcat-$(date -u +%Y%m%dT%H%M%S)-$$

spark-submit --master "$SPARK_MASTER" --properties-file "$here/../conf/spark-defaults.conf" "$here/spark_job.py" "${arguments[@]}"
if ! ray job submit --address "$RAY_DASHBOARD" --submission-id "$job" --working-dir "$here" -- python ray_job.py "${arguments[@]}"; then
    # Ray's command exits with 1 whatever the job's own status was.
    [[ $(ray job status --address "$RAY_DASHBOARD" "$job" 2>&1) == *"failed with exit code 2,"* ]] && exit 2
    exit 1
fi
distcat prune "$RUN" --keep 14
