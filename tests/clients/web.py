"""HTTPS on loopback, in a network namespace from which nothing can leave."""

import json
import os
import select
import socket
import ssl
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

DOMAIN = "servers.test"
JSON = "application/json"
EVENTS = "text/event-stream"
ISOLATED = "ARD_LINT_CLIENTS_ISOLATED"

Object = dict[str, Any]


@dataclass
class Request:
    method: str
    scheme: str
    host: str
    path: str
    query: dict[str, str]
    headers: Message
    body: bytes

    @property
    def origin(self) -> str:
        return f"{self.scheme}://{self.host}"

    @property
    def message(self) -> Object:
        """The JSON object in the body, or an empty one."""
        try:
            parsed = json.loads(self.body)
        except ValueError:
            return {}
        return parsed if isinstance(parsed, dict) else {}


@dataclass
class Response:
    status: int = 200
    body: bytes = b""
    content_type: str | None = None
    headers: dict[str, str] = field(default_factory=dict)
    # The body is sent in chunks of this size.
    chunk_size: int | None = None
    # The body never ends. `on_close` is called when the client leaves.
    stays_open: bool = False
    on_close: Callable[[], None] = lambda: None
    # Not even the status line is sent, as when a proxy buffers a stream.
    withheld: bool = False


Handler = Callable[[Request], Response]


def as_json(value: object, status: int = 200, content_type: str | None = JSON) -> Response:
    return Response(status, json.dumps(value).encode(), content_type)


def as_text(text: str, status: int = 200, content_type: str = "text/plain") -> Response:
    return Response(status, text.encode(), content_type)


def redirect(status: int, location: str) -> Response:
    return Response(status, headers={"Location": location})


def isolate() -> None:
    """Starts this program again in namespaces of its own, unless it is there already."""
    if os.environ.get(ISOLATED):
        if [name for _, name in socket.if_nameindex()] != ["lo"]:
            sys.exit("the network namespace has more than loopback")
        subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
        return
    command = ["unshare", "--net", "--mount"]
    if os.geteuid() != 0:
        command.append("--map-root-user")
    os.execvpe("unshare", [*command, sys.executable, "-B", *sys.argv], os.environ | {ISOLATED: "1"})


def name_hosts(folder: Path, hosts: Iterable[str]) -> None:
    """Makes these names, and no others, resolve. The mounts are seen only inside the namespace."""
    files = {
        "hosts": "".join(f"127.0.0.1 {host}\n" for host in ["localhost", *hosts]),
        "resolv.conf": "nameserver 127.0.0.1\n",
    }
    for name, text in files.items():
        (folder / name).write_text(text)
        subprocess.run(["mount", "--bind", folder / name, f"/etc/{name}"], check=True)


def _make_certificates(folder: Path) -> None:
    common = "openssl req -x509 -nodes -days 2 -newkey ec -pkeyopt ec_paramgen_curve:P-256"
    authority = "-subj /CN=authority -keyout authority.key -out authority.pem -addext keyUsage=critical,keyCertSign"
    server = (
        "-subj /CN=server -keyout server.key -out server.pem -CA authority.pem -CAkey authority.key "
        f"-addext basicConstraints=CA:FALSE -addext subjectAltName=DNS:*.{DOMAIN},DNS:localhost"
    )
    for options in (authority, server):
        subprocess.run(f"{common} {options}".split(), cwd=folder, check=True, capture_output=True)


class _Connection(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: "_Listener"

    def do_POST(self) -> None:
        target = urlsplit(self.path)
        scheme = "https" if isinstance(self.connection, ssl.SSLSocket) else "http"
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        query = dict(parse_qsl(target.query))
        request = Request(self.command, scheme, self.headers.get("Host", ""), target.path, query, self.headers, body)
        response = self.server.answer(request)
        try:
            if not response.withheld:
                self._send(response)
            if response.stays_open or response.withheld:
                self.close_connection = True
                select.select([self.connection], [], [])
        finally:
            response.on_close()

    do_GET = do_HEAD = do_DELETE = do_OPTIONS = do_POST

    def _send(self, response: Response) -> None:
        is_chunked = response.stays_open or response.chunk_size is not None
        self.send_response(response.status)
        if response.content_type:
            self.send_header("Content-Type", response.content_type)
        for name, value in response.headers.items():
            self.send_header(name, value)
        if is_chunked:
            self.send_header("Transfer-Encoding", "chunked")
        elif response.status != 204:
            self.send_header("Content-Length", str(len(response.body)))
        self.end_headers()
        if self.command == "HEAD":
            return
        if is_chunked:
            self._send_chunks(response)
        else:
            self.wfile.write(response.body)

    def _send_chunks(self, response: Response) -> None:
        size = response.chunk_size or len(response.body) + 1
        for start in range(0, len(response.body), size):
            chunk = response.body[start : start + size]
            self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
            time.sleep(0.001)
        if not response.stays_open:
            self.wfile.write(b"0\r\n\r\n")

    def log_message(self, format: str, *args: object) -> None:
        """Requests are not logged."""


class _Listener(ThreadingHTTPServer):
    request_queue_size = 512

    def __init__(self, port: int, answer: Handler) -> None:
        super().__init__(("127.0.0.1", port), _Connection)
        self.answer = answer

    def handle_error(self, request: object, client_address: object) -> None:
        # Clients hang up all the time. Any other exception is a fault of this program.
        if not isinstance(sys.exception(), OSError):
            sys.excepthook(*sys.exc_info())


class Network:
    """Serves ports 80 and 443 in the background."""

    def __init__(self, folder: Path, answer: Handler) -> None:
        _make_certificates(folder)
        # The certificate that clients must trust.
        self.authority = folder / "authority.pem"
        self.answer = answer
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.tls.load_cert_chain(folder / "server.pem", folder / "server.key")
        self._serve_https(443)
        threading.Thread(target=_Listener(80, answer).serve_forever, daemon=True).start()

    def new_local_host(self) -> str:
        return f"localhost:{self._serve_https(0)}"

    def _serve_https(self, port: int) -> int:
        listener = _Listener(port, self.answer)
        listener.socket = self.tls.wrap_socket(listener.socket, server_side=True, do_handshake_on_connect=False)
        threading.Thread(target=listener.serve_forever, daemon=True).start()
        return listener.server_port
