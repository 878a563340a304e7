"""The run folder: reusable work, checkpoints and published versions."""
