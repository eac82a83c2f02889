"""S3, played by moto on the loopback. The clients get its address, a region and dummy keys, and look nothing up."""

import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

REQUESTS = []


class Flaky:
    """Refuses to read past the start of a key with "flaky" in it, and to write one with "locked"."""

    def __init__(self, application):
        self.application = application

    def __call__(self, environ, respond):
        key, later = environ["PATH_INFO"], not environ.get("HTTP_RANGE", "bytes=0-").startswith("bytes=0-")
        refused = ("flaky" in key and later) or ("locked" in key and environ["REQUEST_METHOD"] in ("PUT", "POST"))
        if not refused:
            return self.application(environ, respond)
        environ["wsgi.input"].read(int(environ.get("CONTENT_LENGTH") or 0))
        respond("403 Forbidden", [("Content-Type", "application/xml")])
        return [b"<Error><Code>AccessDenied</Code><Message>The token has expired</Message></Error>"]


class KeptAlive(BaseHTTPRequestHandler):
    """Hands requests to moto, but leaves the connection open as S3 does. moto's own server closes each."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self):
        from werkzeug.test import Client

        REQUESTS.append(SimpleNamespace(port=self.client_address[1], method=self.command, path=self.path))
        headers = [(name, value) for name, value in self.headers.items() if name.lower() != "transfer-encoding"]
        base = f"http://{self.headers['Host']}"
        request = {"method": self.command, "headers": headers, "data": self.content(), "base_url": base}
        response = Client(self.server.application).open(self.path, **request)
        body = response.get_data()
        self.send_response_only(response.status_code)
        for name, value in response.headers:
            if name.lower() != "content-length":
                self.send_header(name, value)
        self.send_header("Content-Length", (response.content_length or 0) if self.command == "HEAD" else len(body))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = answer

    def content(self):
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        return body


@pytest.fixture(scope="module")
def server():
    from moto.server import create_backend_app

    running = ThreadingHTTPServer(("127.0.0.1", 0), KeptAlive)
    running.application = Flaky(create_backend_app("s3"))
    threading.Thread(target=running.serve_forever, daemon=True).start()
    settings = {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{running.server_port}",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_REGION": "us-east-1",
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": "dummy",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "NO_PROXY": "127.0.0.1",
        "no_proxy": "127.0.0.1",
    }
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        for name, value in settings.items():
            patch.setenv(name, value)
        yield settings["AWS_ENDPOINT_URL"]
    running.shutdown()


@pytest.fixture
def bucket(server):
    """Filled and listed through moto's own store, which is quicker than requests and apart from the code under test."""
    from moto.core import DEFAULT_ACCOUNT_ID
    from moto.s3.models import s3_backends

    store, name = s3_backends[DEFAULT_ACCOUNT_ID]["aws"], f"bucket-{os.urandom(4).hex()}"
    made = store.create_bucket(name, "us-east-1")
    REQUESTS.clear()
    # The address stands in every URL too, so that no version of pyarrow can fall back to the real S3.
    query = f"?endpoint_override={server.removeprefix('http://')}&scheme=http&region=us-east-1"
    return SimpleNamespace(
        name=name,
        requests=REQUESTS,
        url=lambda key: f"s3://{name}/{key}{query}",
        put=lambda key, content: store.put_object(name, key, content),
        listing=lambda: sorted(key for key in made.keys if not key.endswith("/")),
    )
