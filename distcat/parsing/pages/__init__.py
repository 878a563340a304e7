"""Trees and word order in the report and in `review`."""
