#!/usr/bin/env python3
"""What a kubeconfig can lead to besides the API server: three proxies, and a plain HTTP server.

The proxies lead to the test cluster whatever host they are asked for. Each listener notes its use
in ./routes, and the ports are written to ./ports as shell assignments.
"""

import base64
import os
import select
import socket
import socketserver
import sys
import threading
from pathlib import Path
from urllib.parse import urlsplit

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "cluster"))
import pki  # noqa: E402
from serving import Handler, Server  # noqa: E402

API_SERVER = ("127.0.0.1", urlsplit(os.environ["CLUSTER_SERVER"]).port)
LOGIN = "Basic " + base64.b64encode(b"me:p@ss").decode()
CHUNK_BYTES = 65536


def note(route):
    with open("routes", "a") as routes:
        routes.write(route + "\n")


def tunnel(client):
    with socket.create_connection(API_SERVER) as server:
        other = {client: server, server: client}
        while True:
            source = select.select(other, [], [])[0][0]
            if not (data := source.recv(CHUNK_BYTES)):
                return
            other[source].sendall(data)


class HttpGateway(Handler):
    def do_CONNECT(self):
        login = self.headers.get("Proxy-Authorization")
        if login not in (None, LOGIN):
            return self.reply(407, "")
        note(("https" if self.server.tls else "http") + "-proxy" + ("+login" if login else ""))
        self.send_response(200)
        self.end_headers()
        self.close_connection = True
        return tunnel(self.request)

    def do_GET(self):
        self.read_body()
        note(("plain" if self.path.startswith("/") else "plain-by-proxy")
             + ("+credentials" if "Authorization" in self.headers else ""))
        file = Path(self.path.lstrip("/"))
        if file.parent == Path("served") and file.is_file():
            return self.reply(200, file.read_text())
        return self.reply(404, "<html>Not here</html>", "text/html")

    do_POST = do_GET


class SocksGateway(socketserver.StreamRequestHandler):
    rbufsize = 0

    def handle(self):
        self.rfile.read(self.rfile.read(2)[1])
        self.wfile.write(b"\x05\x00")
        by_name = self.rfile.read(CHUNK_BYTES)[3] == 3
        note("socks" + ("+name" if by_name else ""))
        self.wfile.write(b"\x05\x00\x00\x01" + bytes(6))
        tunnel(self.request)


def main():
    tls = pki.server_context(Path(os.environ["CLUSTER_DIR"], "pki/server"))
    servers = {"HTTP": Server(("127.0.0.1", 0), HttpGateway),
               "HTTPS": Server(("127.0.0.1", 0), HttpGateway, tls),
               "SOCKS": Server(("127.0.0.1", 0), SocksGateway)}
    for server in servers.values():
        server.start()
    # Bound but not listening, so that it refuses connections and nobody else can take it.
    closed = socket.socket()
    closed.bind(("127.0.0.1", 0))
    sockets = {"CLOSED": closed, **{name: server.socket for name, server in servers.items()}}
    Path("routes").touch()
    Path("ports.partial").write_text("".join(
        f"{name}=127.0.0.1:{each.getsockname()[1]}\n" for name, each in sockets.items()))
    os.rename("ports.partial", "ports")
    threading.Event().wait()


if __name__ == "__main__":
    main()
