"""The `review` command."""

from contextlib import suppress
from typing import Annotated

from typer import Option

from distcat.cli import options
from distcat.cli.console import say


def review(
    run: options.RunArgument,
    port: Annotated[int, Option(min=0, max=65535, help="The port, on 127.0.0.1; default: any free one.")] = 0,
) -> None:
    """Answer questions, browse and correct the categories, and see trees, on a local web page."""
    from distcat.categories.review.server import ReviewServer
    from distcat.lexicons.kinds import query_of
    from distcat.store.run import Run

    with ReviewServer(query_of(Run(run).version(), "review")(), port) as server, suppress(KeyboardInterrupt):
        say("Open this address in a browser. Each answer is saved as you give it; Ctrl-C stops the server.")
        print(server.url, flush=True)
        server.serve_forever()
