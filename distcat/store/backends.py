"""Connections to object stores, and their failures in plain words."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import cache
from typing import Any

from obstore import exceptions
from obstore.store import LocalStore, ObjectStore, from_url

from distcat.environment import seconds_in
from distcat.errors import DistcatError, StorageError, UserError

_AWS_CREDENTIALS = (
    "AWS_ACCESS_KEY_ID",
    "AWS_WEB_IDENTITY_TOKEN_FILE",
    "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
    "AWS_CONTAINER_CREDENTIALS_FULL_URI",
    "AWS_SKIP_SIGNATURE",
)
_PREFIXES = ("AWS_", "AZURE_", "GOOGLE_", "DISTCAT_STORE_")


def connect(bucket: str) -> ObjectStore:
    """The store at `scheme://bucket`, or this machine's disk for an empty string."""
    names = [name for name in os.environ if name.startswith(_PREFIXES)] if bucket else []
    return _connect(bucket, tuple((name, os.environ[name]) for name in names))


@cache
def _connect(bucket: str, environment: tuple[tuple[str, str], ...]) -> ObjectStore:
    if not bucket:
        return LocalStore(automatic_cleanup=False)
    variables = dict(environment)
    # obstore ignores this switch, and would ask the instance metadata service for credentials.
    metadata_is_off = variables.get("AWS_EC2_METADATA_DISABLED", "").lower() == "true"
    if bucket.startswith("s3") and metadata_is_off and not any(map(variables.get, _AWS_CREDENTIALS)):
        raise UserError(f"no credentials for {bucket}: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
    patience = timedelta(seconds=seconds_in("DISTCAT_STORE_PATIENCE", 30))
    client: Any = {"timeout": timedelta(minutes=10), "read_timeout": patience}
    if any("ENDPOINT" in name and value.startswith("http://") for name, value in environment):
        client["allow_http"] = True
    retries: Any = {"max_retries": 100, "retry_timeout": patience, "backoff": {
        "init_backoff": timedelta(seconds=0.1), "max_backoff": timedelta(seconds=3), "base": 2}}  # fmt: skip
    try:
        return from_url(bucket, client_options=client, retry_config=retries)
    except (ValueError, exceptions.BaseError) as error:
        raise UserError(f"cannot use {bucket}: {str(error).splitlines()[0]}") from None


@contextmanager
def explained(url: str) -> Iterator[None]:
    """Turn a store's failure into one line. FileNotFoundError passes, since only the caller knows what it means."""
    try:
        yield
    except (OSError, exceptions.BaseError) as error:
        if isinstance(error, FileNotFoundError) and "NoSuchBucket" not in str(error):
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
    if "NoSuchBucket" in text:
        return UserError(f"{url}: the bucket does not exist")
    code = re.search(r"<Code>(\w+)</Code>|status code: (\d{3})", text)
    if isinstance(error, exceptions.PermissionDeniedError | exceptions.UnauthenticatedError) or re.search(
        r"status code: 40[13]", text
    ):
        return UserError(f"{url}: access denied; check the credentials in the environment")
    if code:
        return StorageError(f"{url}: the store answered {code[1] or code[2]}; check the region and the endpoint")
    return StorageError(f"{url}: cannot reach the store; check the endpoint, the network and the credentials")
