"""Reading a version of any kind: its rows, SQL, TSV and its report. A kind adds its own in its `queries` module."""
