"""Run distcat under `ray job submit`. The arguments are distcat's; it goes on from whatever the run folder holds.

ray job submit --working-dir jobs -- python ray_job.py induce s3://bucket/corpus --out s3://bucket/run
"""

import sys

from distcat.cli.main import main

if __name__ == "__main__":
    command, *arguments = sys.argv[1:] or ["--help"]
    main([command, "--ray", "auto", *arguments])
