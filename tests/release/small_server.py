"""A TLS server on loopback that stands in for an API server where none can be installed."""

import contextlib
import gzip
import http.server
import json
import socket
import socketserver
import threading

# Every plugin prints the message of a refusal, which shows that it has read the whole reply.
GREETING = "greetings from the small server"
REFUSAL = {"kind": "Status", "code": 403, "message": GREETING, "padding": "x" * 100_000}

DATA, HEADERS, SETTINGS = 0, 1, 4
END_STREAM, ACK, END_HEADERS = 1, 1, 4
PREFACE_BYTES, FRAME_HEADER_BYTES = 24, 9


def frame(kind, flags, stream, payload=b""):
    return len(payload).to_bytes(3, "big") + bytes([kind, flags]) + stream.to_bytes(4, "big") \
        + payload


def header(name, value):
    """HPACK's literal field, for a short name and value."""
    return bytes([0, len(name)]) + name + bytes([len(value)]) + value


def packed(body):
    return gzip.compress(json.dumps(body).encode())


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def handle(self):
        with contextlib.suppress(OSError):
            self.connection.do_handshake()
            if self.connection.selected_alpn_protocol() == "h2":
                self.refuse_over_http2()
            else:
                super().handle()

    def refuse_over_http2(self):
        self.rfile.read(PREFACE_BYTES)
        self.wfile.write(frame(SETTINGS, 0, 0))
        while head := self.rfile.read(FRAME_HEADER_BYTES):
            kind, flags, stream = head[3], head[4], int.from_bytes(head[5:], "big")
            self.rfile.read(int.from_bytes(head[:3], "big"))
            if kind == SETTINGS and not flags & ACK:
                self.wfile.write(frame(SETTINGS, ACK, 0))
            if kind == HEADERS:
                self.server.protocols.add("h2")
                fields = header(b":status", b"403") + header(b"content-encoding", b"gzip")
                self.wfile.write(frame(HEADERS, END_HEADERS, stream, fields)
                                 + frame(DATA, END_STREAM, stream, packed(REFUSAL)))

    def do_GET(self):
        self.server.protocols.add("http/1.1")
        self.server.authorization = self.headers["Authorization"]
        self.server.was_asked.set()
        if self.server.is_silent:
            self.rfile.read()
            return
        reply = self.server.replies.get(self.path.partition("?")[0], REFUSAL)
        body = packed(reply)
        self.send_response(reply.get("code", 200))
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Encoding", "gzip")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


class SmallServer(socketserver.ThreadingTCPServer):
    """Over HTTP/1.1 it answers from `replies`, by path. It refuses everything else."""

    daemon_threads = True
    request_queue_size = socket.SOMAXCONN

    def __init__(self, context):
        super().__init__(("127.0.0.1", 0), Handler)
        self.socket = context.wrap_socket(self.socket, server_side=True,
                                          do_handshake_on_connect=False)
        self.url = f"https://127.0.0.1:{self.server_address[1]}"
        self.replies, self.is_silent = {}, False
        self.protocols, self.authorization, self.was_asked = set(), None, threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def stop(self):
        self.shutdown()
        self.server_close()
