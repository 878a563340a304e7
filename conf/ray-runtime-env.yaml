# For `ray job submit --runtime-env conf/ray-runtime-env.yaml`, where the nodes do not have distcat installed.
# The nodes' Python needs pip, which `uv venv` leaves out unless it is given --seed.
# First put the wheel beside the entry point: uv build --wheel && cp dist/*.whl jobs
# Do not build straight into jobs: uv leaves a .gitignore there, and Ray would then upload nothing.
working_dir: jobs
pip:
  - ${RAY_RUNTIME_ENV_CREATE_WORKING_DIR}/distcat-0.3.0-py3-none-any.whl
env_vars:
  # How long to wait for an autoscaling cluster's first worker, in seconds.
  DISTCAT_CLUSTER_PATIENCE: "600"
