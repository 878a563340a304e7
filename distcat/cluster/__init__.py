"""Word classes from counts: pure functions over arrays."""
