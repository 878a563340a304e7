import json
import uuid

import pytest

from distcat.store.location import Location
from tests.store.loopback import GoogleBucket, Proxy, serving


@pytest.fixture
def google(monkeypatch):
    with serving(bucket := GoogleBucket()) as url:
        account = {
            "gcs_base_url": url,
            "disable_oauth": True,
            "client_email": "",
            "private_key": "",
            "private_key_id": "",
        }
        monkeypatch.setenv("GOOGLE_SERVICE_ACCOUNT_KEY", json.dumps(account))
        monkeypatch.setenv("GOOGLE_BASE_URL", url)
        yield bucket


@pytest.fixture(params=["s3", "az", "gs"])
def folder(request):
    """An empty folder in each store."""
    request.getfixturevalue({"s3": "s3_server", "az": "azurite", "gs": "google"}[request.param])
    return Location.of(f"{request.param}://distcat/{uuid.uuid4().hex}")


@pytest.fixture
def proxy(s3_server, s3_port, monkeypatch):
    """While it is in use, all requests to S3 go through it."""
    with serving(proxy := Proxy(s3_port[0])) as url:
        monkeypatch.setenv("AWS_ENDPOINT_URL", url)
        yield proxy
