"""The threaded loopback server under the test webhook and the fault proxy."""

import contextlib
import http.server
import ipaddress
import json
import socket
import socketserver
import sys
import threading


def wake(connection, how):
    """Shuts a socket down beneath its TLS, which wakes the thread that waits on it."""
    with contextlib.suppress(OSError):
        socket.socket.shutdown(connection, how)


class Server(socketserver.ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = 512

    def __init__(self, address, handler, tls=None):
        host = ipaddress.ip_address(address[0])
        if not host.is_loopback:
            raise ValueError(f"{host} is not a loopback address")
        self.address_family = socket.AF_INET6 if host.version == 6 else socket.AF_INET
        super().__init__(address, handler)
        self.tls = tls
        self.connections = set()
        self.stopped = False

    def start(self):
        self.acceptor = threading.Thread(target=self.accept_until_stopped, daemon=True)
        self.acceptor.start()

    def accept_until_stopped(self):
        while not self.stopped:
            self.handle_request()

    def stop(self):
        """Also ends open connections, or a client's kept-alive one would go on working."""
        self.stopped = True
        for connection in [self.socket, *self.connections]:
            wake(connection, socket.SHUT_RDWR)
        self.acceptor.join()
        self.server_close()

    def finish_request(self, request, client_address):
        request.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        # The handshake runs here, in the connection's thread, where it holds up nobody else.
        with self.tls.wrap_socket(request, server_side=True) if self.tls else request as connection:
            self.connections.add(connection)
            try:
                if not self.stopped:
                    super().finish_request(connection, client_address)
            finally:
                self.connections.discard(connection)

    def handle_error(self, request, client_address):
        # Clients that hang up or refuse our certificate are what the tests are about.
        if not isinstance(sys.exc_info()[1], OSError):
            super().handle_error(request, client_address)


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def read_body(self):
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size)
            self.rfile.readline()
        self.rfile.readline()
        return body

    def reply(self, code, body, content_type="text/plain", headers=()):
        """BODY is text, or a dictionary to send as JSON."""
        if isinstance(body, dict):
            body, content_type = json.dumps(body), "application/json"
        body = body.encode()
        self.send_response(code)
        for name, value in [("Content-Type", content_type), ("Content-Length", len(body)),
                            *headers]:
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class ControlHandler(Handler):
    """Passes the lines of a POST's body, as arguments, to its server's `obey`, one call at once."""

    lock = threading.Lock()

    def do_POST(self):
        words = self.read_body().decode().splitlines()
        try:
            with self.lock:
                self.server.obey(*words)
        except (KeyError, OSError, RuntimeError, TypeError, ValueError) as error:
            self.reply(400, f"cannot {' '.join(words)}: {error!r}\n")
        else:
            self.reply(200, "")


def control_server(port, obey):
    server = Server(("127.0.0.1", port), ControlHandler)
    server.obey = obey
    return server


def append_json(path, record):
    """One write for each line, so that lines from several threads never mix."""
    with open(path, "ab", buffering=0) as log:
        log.write(json.dumps(record).encode() + b"\n")
