"""Small HTTP servers on loopback: a proxy that spoils S3's answers, and a bucket that keeps GCS's rules."""

import hashlib
import itertools
import re
import threading
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from email.utils import format_datetime
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit
from xml.sax.saxutils import escape


class Request(NamedTuple):
    method: str
    target: str
    bucket: str
    key: str
    query: dict
    headers: dict
    body: bytes


def refusal(status, code, **headers):
    return status, headers, f"<Error><Code>{code}</Code></Error>".encode()


@contextmanager
def serving(answer):
    """The URL of a server whose `answer` gives each request its status, headers and body."""

    class Handler(BaseHTTPRequestHandler):
        def handle_any(self):
            url = urlsplit(self.path)
            bucket, _, key = unquote(url.path)[1:].partition("/")
            query = dict(parse_qsl(url.query, keep_blank_values=True))
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, headers, body = answer(Request(self.command, self.path, bucket, key, query, self.headers, body))
            with suppress(ConnectionError):  # the client gave up
                self.send_response_only(status)
                for name, value in ({"Content-Length": len(body), "Connection": "close"} | headers).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(b"" if self.command == "HEAD" else body)

        do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = handle_any

    class Server(ThreadingHTTPServer):
        request_queue_size = 128

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


class Proxy:
    """Passes a request on to the S3 server, unless `fault` answers it."""

    def __init__(self, port):
        self.port, self.seen, self.fault = port, [], lambda request: None

    def __call__(self, request):
        self.seen.append(request)
        return self.fault(request) or self.forward(request)

    def forward(self, request):
        with closing(HTTPConnection("127.0.0.1", self.port)) as server:
            server.request(request.method, request.target, request.body, dict(request.headers))
            answer = server.getresponse()
            headers = {name: value for name, value in answer.getheaders() if name != "Transfer-Encoding"}
            return answer.status, headers, answer.read()

    def spoil(self, is_due, fault, times=1):
        """Give the first such requests to `fault`, and return the list that they are added to."""
        spoiled = []

        def spoil(request):
            if is_due(request) and len(spoiled) < times:
                spoiled.append(request)
                return fault(request)
            return None

        self.fault = spoil
        return spoiled


class GoogleBucket:
    """The part of GCS's XML API that obstore uses. Every write makes a generation, and 0 stands for no object."""

    def __init__(self):
        self.objects, self.uploads, self.numbers, self.lock = {}, {}, itertools.count(1), threading.Lock()

    def __call__(self, request):
        with self.lock:
            if request.bucket != "distcat":
                return refusal(404, "NoSuchBucket")
            if not request.key:
                return self.listing(request.query.get("prefix", ""), request.query.get("delimiter"))
            if request.query.keys() & {"uploads", "uploadId"}:
                return self.multipart(request)
            return self.put(request) if request.method == "PUT" else self.get_or_delete(request)

    def store(self, key, body):
        headers = {"ETag": f'"{hashlib.md5(body).hexdigest()}"', "x-goog-generation": str(next(self.numbers))}
        self.objects[key] = body, headers, datetime.now(UTC)
        return headers

    def put(self, request):
        generation = self.objects[request.key][1]["x-goog-generation"] if request.key in self.objects else "0"
        if request.headers.get("x-goog-if-generation-match", generation) != generation:
            return refusal(412, "PreconditionFailed")
        source = unquote(request.headers.get("x-goog-copy-source", "")).partition("/")[2]
        if source and source not in self.objects:
            return refusal(404, "NoSuchKey")
        return 200, self.store(request.key, self.objects[source][0] if source else request.body), b""

    def get_or_delete(self, request):
        if request.key not in self.objects:
            return refusal(404, "NoSuchKey")
        if request.method == "DELETE":
            del self.objects[request.key]
            return 204, {}, b""
        body, headers, time = self.objects[request.key]
        headers = headers | {"Last-Modified": format_datetime(time, usegmt=True)}
        if not (wanted := re.findall(r"\d+", request.headers.get("Range", ""))):
            return 200, headers, body
        first, last = map(int, wanted)
        return 206, headers | {"Content-Range": f"bytes {first}-{last}/{len(body)}"}, body[first : last + 1]

    def multipart(self, request):
        if "uploads" in request.query:
            self.uploads[name := str(next(self.numbers))] = {}
            return 200, {}, f"<Result><UploadId>{name}</UploadId></Result>".encode()
        if request.method == "PUT":
            self.uploads[request.query["uploadId"]][int(request.query["partNumber"])] = request.body
            return 200, {"ETag": '"part"'}, b""
        parts = self.uploads.pop(request.query["uploadId"])
        if request.method == "DELETE":
            return 204, {}, b""
        headers = self.store(request.key, b"".join(parts[number] for number in sorted(parts)))
        return 200, headers, f"<Result><ETag>{headers['ETag']}</ETag></Result>".encode()

    def listing(self, prefix, delimiter):
        files, folders = [], set()
        for key, (body, headers, time) in sorted(self.objects.items()):
            if not key.startswith(prefix):
                continue
            name, slash, _ = key.removeprefix(prefix).partition("/")
            if delimiter and slash:
                folders.add(f"<CommonPrefixes><Prefix>{escape(prefix + name)}/</Prefix></CommonPrefixes>")
            else:
                facts = f"<Size>{len(body)}</Size><LastModified>{time.isoformat()}</LastModified>"
                files.append(f"<Contents><Key>{escape(key)}</Key>{facts}<ETag>{headers['ETag']}</ETag></Contents>")
        return 200, {}, f"<ListBucketResult>{''.join(files + sorted(folders))}</ListBucketResult>".encode()
