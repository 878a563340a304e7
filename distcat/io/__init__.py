"""From paths and tables to blocks of sentences."""
