"""A model for each value of a column: learning them in one job, and choosing among them."""
