"""The headings under which `--help` lists the commands, in the order in which a user meets them."""

START = "See it work"
LEARN = "Learn from text"
APPLY = "Use a model (parse, segment and align take --model)"
EXPLORE = "Explore what was learnt"
CORRECT = "Correct it"
MAINTAIN = "Keep a run folder up to date"

TASKS = (START, LEARN, APPLY, EXPLORE, CORRECT, MAINTAIN)
