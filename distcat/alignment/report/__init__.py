"""An aligner's report: drawn links, the scores of pairs, and the dictionary."""
