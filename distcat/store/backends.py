"""Connections to object stores, and their failures in plain words."""

import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from datetime import timedelta
from functools import cache
from typing import Any, TypeVar

from obstore import exceptions
from obstore.store import LocalStore, ObjectStore, from_url

from distcat.environment import seconds_in
from distcat.errors import DistcatError, StorageError, UserError
from distcat.store.traffic import record, waiting

_AWS_CREDENTIALS = (
    "AWS_ACCESS_KEY_ID",
    "AWS_WEB_IDENTITY_TOKEN_FILE",
    "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
    "AWS_CONTAINER_CREDENTIALS_FULL_URI",
    "AWS_SKIP_SIGNATURE",
)
_PREFIXES = ("AWS_", "AZURE_", "GOOGLE_", "DISTCAT_STORE_")
_STALL = re.compile(r"kind: (Timeout|Interrupted)|TimedOut")
_WRONG_REGION = re.compile("BareRedirect|400 Bad Request")
_NO_BUCKET = re.compile("NoSuchBucket|ContainerNotFound")
_regions: dict[str, str] = {}  # by bucket, as the store named them

T = TypeVar("T")


class AccessDeniedError(UserError):
    pass


def _patience() -> float:
    return seconds_in("DISTCAT_STORE_PATIENCE", 30)


def bucket_of(url: str) -> str:
    return "/".join(url.split("/")[:3]) if "://" in url else ""


def connect(bucket: str, is_slow: bool = False) -> ObjectStore:
    """The store at `scheme://bucket`, or this machine's disk for an empty string."""
    names = [name for name in os.environ if name.startswith(_PREFIXES)] if bucket else []
    return _connect(bucket, _regions.get(bucket), is_slow, tuple((name, os.environ[name]) for name in names))


@cache
def _connect(bucket: str, region: str | None, is_slow: bool, environment: tuple[tuple[str, str], ...]) -> ObjectStore:
    if not bucket:
        return LocalStore(automatic_cleanup=False)
    variables = dict(environment)
    # obstore ignores this switch, and would ask the instance metadata service for credentials.
    metadata_is_off = variables.get("AWS_EC2_METADATA_DISABLED", "").lower() == "true"
    if bucket.startswith("s3") and metadata_is_off and not any(map(variables.get, _AWS_CREDENTIALS)):
        raise UserError(f"no credentials for {bucket}: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
    patience = timedelta(seconds=_patience())
    wait = patience * 10 if is_slow else patience  # the read timeout also runs while a body is sent
    client: Any = {"timeout": wait + timedelta(minutes=10), "read_timeout": wait, "allow_http": _allows_http()}
    retries: Any = {"max_retries": 100, "retry_timeout": patience, "backoff": {
        "init_backoff": timedelta(seconds=0.1), "max_backoff": timedelta(seconds=3), "base": 2}}  # fmt: skip
    config: Any = {"region": region} if region else None
    try:
        return from_url(bucket, config=config, client_options=client, retry_config=retries)
    except (ValueError, exceptions.BaseError) as error:
        raise UserError(f"cannot use {bucket}: {str(error).splitlines()[0]}") from None


def _allows_http() -> bool:
    names = (name for name in os.environ if name.startswith(_PREFIXES) and re.search("ENDPOINT|BASE_URL", name))
    return any(os.environ[name].startswith("http://") for name in names)


def _first_set(*names: str) -> str | None:
    return next(filter(None, map(os.environ.get, names)), None)


def _region(bucket: str) -> str:
    return _regions.get(bucket) or _first_set("AWS_REGION", "AWS_DEFAULT_REGION") or "us-east-1"


def _finds_another_region(bucket: str, region: str) -> bool:
    """S3 names a bucket's region in its answer to any HEAD, even an unsigned one that it refuses."""
    from http.client import HTTPException  # slow to import, and seldom needed
    from urllib import request

    aws = f"https://s3.{region}.amazonaws.com" + ".cn" * region.startswith("cn-")
    endpoint = _first_set("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT") or aws
    opener = request.OpenerDirector()  # unlike the default one, it follows no redirect and raises for no status
    for handler in (request.ProxyHandler, request.HTTPHandler, request.HTTPSHandler, request.UnknownHandler):
        opener.add_handler(handler())
    with suppress(OSError, ValueError, HTTPException):
        head = request.Request(f"{endpoint.rstrip('/')}/{bucket.partition('://')[2]}", method="HEAD")
        with opener.open(head, timeout=_patience()) as answer:
            if re.fullmatch(r"[\w-]+", found := answer.headers.get("x-amz-bucket-region", "")):
                _regions[bucket] = found
    return _region(bucket) != region


def storage_options(location_url: str) -> dict[str, str]:
    """What the deltalake package needs, beyond the environment, to reach the same store."""
    connect(bucket := bucket_of(location_url))
    options = {"allow_http": "true"} if bucket and _allows_http() else {}
    if bucket.startswith("s3"):
        if bucket not in _regions:
            _finds_another_region(bucket, _region(bucket))
        options["AWS_REGION"] = _region(bucket)
    return options


def ask(url: str, call: Callable[[ObjectStore], T], is_slow: bool = False) -> T:
    """Make a call that is safe to repeat. obstore retries 5xx and 429, but no stall, conflict or wrong region."""
    bucket, start, attempts = bucket_of(url), time.monotonic(), 0
    with explained(url), waiting() if bucket else nullcontext():
        while True:
            region, attempts = _region(bucket), attempts + 1
            record(requests=1)
            try:
                return call(connect(bucket, is_slow))
            except exceptions.AlreadyExistsError:  # any 409
                if not bucket or time.monotonic() - start > _patience():
                    raise
                time.sleep(min(0.1 * attempts, 3))
            except (OSError, exceptions.BaseError) as error:
                is_misdirected = bucket.startswith("s3") and _WRONG_REGION.search(str(error))
                is_passing = _finds_another_region(bucket, region) if is_misdirected else _STALL.search(str(error))
                if attempts >= 3 or not is_passing:
                    raise


@contextmanager
def explained(url: str) -> Iterator[None]:
    """Turn a store's failure into one line. FileNotFoundError passes, since only the caller knows what it means."""
    try:
        yield
    except (OSError, exceptions.BaseError) as error:
        if isinstance(error, FileNotFoundError) and not _NO_BUCKET.search(str(error)):
            raise
        raise _explain(url, error) from None


def _explain(url: str, error: Exception) -> DistcatError:
    # A server's answer can quote the request and its key, so only status and error codes are passed on.
    text = str(error)
    if isinstance(error, exceptions.InvalidPathError):
        return UserError(f"{url} holds a name that is not UTF-8 or has a control character; rename that file")
    if "Filenames containing trailing" in text:
        return UserError(f"{url}: a file's name must not end in # and a number; give it an extension")
    if "://" not in url:
        cause = re.search(r"([^:]+) \(os error \d+\)", text)
        return StorageError(f"{url}: {cause[1].strip() if cause else text.splitlines()[0]}")
    if _NO_BUCKET.search(text):
        return UserError(f"{url}: the bucket does not exist")
    code = re.search(r"<Code>(\w+)</Code>|status code: (\d{3})", text)
    if isinstance(error, exceptions.PermissionDeniedError | exceptions.UnauthenticatedError) or re.search(
        r"status code: 40[13]", text
    ):
        return AccessDeniedError(f"{url}: access denied; check the credentials in the environment")
    if "BareRedirect" in text:
        return UserError(f"{url}: the bucket is in another region; check the region and the endpoint")
    if code:
        return StorageError(f"{url}: the store answered {code[1] or code[2]}; check the region and the endpoint")
    return StorageError(f"{url}: cannot reach the store; check the endpoint, the network and the credentials")
