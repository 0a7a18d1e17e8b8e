"""A web server on loopback for `url` handlers to call."""

import contextlib
import socket
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from support.basics import free_port


@dataclass
class Request:
    headers: Message
    body: bytes
    peer: Any
    at: float
    raw: BaseHTTPRequestHandler


Answer = tuple[int, Mapping[str, object], bytes]


class Endpoint:
    """Records each request, and replies with what `answer` returns. It can stop and start."""

    def __init__(self) -> None:
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.requests: list[Request] = []
        self.answer: Callable[[Request], Answer] = lambda request: (200, {}, b"thanks")
        self._server: ThreadingHTTPServer | None = None
        self._connections: list[socket.socket] = []

    def start(self) -> None:
        endpoint = self

        class Recorder(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def setup(self) -> None:
                endpoint._connections.append(self.request)
                super().setup()

            def do_POST(self) -> None:
                body = self.rfile.read(int(self.headers["Content-Length"]))
                request = Request(self.headers, body, self.client_address, time.time(), self)
                endpoint.requests.append(request)
                status, headers, reply = endpoint.answer(request)
                self.send_response(status)
                for name, value in {**headers, "Content-Length": len(reply)}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(reply)

            def log_message(self, format: str, *args: Any) -> None:
                pass

        class Server(ThreadingHTTPServer):
            request_queue_size = 1024

        self._server = Server(("127.0.0.1", self.port), Recorder)
        threading.Thread(target=self._server.serve_forever, args=[0.01]).start()

    def stop(self) -> None:
        """Closes its connections too, as a server that exits does."""
        if self._server:
            self._server.shutdown()
            self._server.server_close()
        self._server = None
        while self._connections:
            with contextlib.suppress(OSError):
                self._connections.pop().shutdown(socket.SHUT_RDWR)
