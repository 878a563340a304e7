"""Where the work runs: local threads, Spark or Ray."""
