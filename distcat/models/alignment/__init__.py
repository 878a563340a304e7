"""Word alignment: IBM Model 1 and the HMM aligner, in both directions at once."""
