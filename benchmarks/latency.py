"""A run on S3, with and without a delay to each request: python benchmarks/latency.py TEXT... [--delay 20]

It needs SeaweedFS's `weed` on the PATH, and Linux.
"""

import argparse
import asyncio
import os
import re
import sys
import threading
import uuid
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from common import print_header, print_row
from runs import ENGINES, induce

from distcat.store.location import Location

sys.path.append(str(Path(__file__).parent.parent))

from tests.servers import free_ports, make_bucket, s3_environment, seaweed

_REQUEST = re.compile(rb"[A-Z]+ /\S* HTTP/1")


def delayed(port: int, seconds: float) -> int:
    """The port of a proxy that holds each request for so long."""

    async def relay(source: asyncio.StreamReader, sink: asyncio.StreamWriter, wait: float) -> None:
        with suppress(OSError):
            while data := await source.read(1 << 20):
                if wait and _REQUEST.match(data):
                    await asyncio.sleep(wait)
                sink.write(data)
                await sink.drain()
        sink.close()

    async def connect(from_client: asyncio.StreamReader, to_client: asyncio.StreamWriter) -> None:
        from_server, to_server = await asyncio.open_connection("127.0.0.1", port, limit=1 << 20)
        await asyncio.gather(relay(from_client, to_server, seconds), relay(from_server, to_client, 0))

    loop = asyncio.new_event_loop()
    server = loop.run_until_complete(asyncio.start_server(connect, "127.0.0.1", 0, limit=1 << 20))
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return server.sockets[0].getsockname()[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("texts", type=Path, nargs="+")
    parser.add_argument("--delay", type=float, default=20, help="in milliseconds")
    parser.add_argument("--engine", choices=ENGINES, default="threads")
    given, ports = parser.parse_args(), free_ports(4, spare=10000)
    with TemporaryDirectory() as folder, seaweed(folder, ports):
        make_bucket(ports[0])
        proxies = [delayed(ports[0], seconds) for seconds in (0, given.delay / 1000)]
        print_header("text", "tokens", "requests", "no delay, s", f"{given.delay:g} ms, s", "ratio")
        for text in given.texts:
            os.environ.update(s3_environment(ports[0]))
            (corpus := (place := Location(f"s3://distcat/{uuid.uuid4().hex}")) / text.name).write(text)
            induce(corpus, place / "warm-up")  # or the run without delay would also compile and fill the caches
            runs = []
            for proxy in proxies:
                os.environ.update(s3_environment(proxy))
                runs.append(induce(corpus, place / f"run-{proxy}", *ENGINES[given.engine]))
            near, far = runs
            counts = f"{far['counts']['tokens']:,}", f"{far['usage']['total']['requests']:,}"
            print_row(text.name, *counts, near["wall"], far["wall"], f"{far['wall'] / near['wall']:.2f}")


if __name__ == "__main__":
    main()
