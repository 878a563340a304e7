"""An aligner's lexicon as a bilingual dictionary."""
