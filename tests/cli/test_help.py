from distcat.cli import common, queries
from distcat.cli.tasks import TASKS
from distcat.registry import KINDS, module_of


def test_help_lists_every_command_under_its_task(distcat):
    text = distcat("--help").stdout
    starts = [text.index(task) for task in TASKS]
    assert starts == sorted(starts)
    sections = {task: text[start:end] for task, start, end in zip(TASKS, starts, [*starts[1:], None], strict=True)}
    for module in (*(module_of(kind, "cli") for kind in KINDS), queries, common):
        for task, commands in module.COMMANDS.items():
            assert all(f" {command.__name__}  " in sections[task] for command in commands)
