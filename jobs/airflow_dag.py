"""The crontab's nightly update, for Airflow 3. Copy it into the folder of DAGs.

It needs the Variables distcat_corpus and distcat_run, and `distcat` on the workers' PATH, from any environment.
"""

from datetime import UTC, datetime, timedelta

from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

# The paths reach the shell as variables, so that none of their characters is read as a command.
ENVIRONMENT = {
    "CORPUS": "{{ var.value.distcat_corpus }}",
    "RUN": "{{ var.value.distcat_run }}",
    "DISTCAT_LOG_FORMAT": "json",
}

with DAG(
    "distcat_nightly",
    schedule="30 2 * * *",
    start_date=datetime(2025, 1, 1, tzinfo=UTC),
    catchup=False,  # one run reads all that is new
    max_active_runs=1,
    # A retry goes on from the last checkpoint.
    default_args={"retries": 2, "retry_delay": timedelta(minutes=10), "env": ENVIRONMENT, "append_env": True},
) as dag:
    induce = BashOperator(
        task_id="induce", bash_command='distcat induce "$CORPUS" --out "$RUN" --skip-bad-rows --max-drift 10'
    )
    prune = BashOperator(task_id="prune", bash_command='distcat prune "$RUN" --keep 14')
    induce >> prune
