#!/usr/bin/env python3
"""Stands between a client and a test cluster's API server, and injects faults.

It is an HTTPS front end that speaks only HTTP/1.1, or with --relay a TCP relay through which
HTTP/2 and client certificates pass. docs/testing.md lists the faults and the form of a RULE.
"""

import argparse
import contextlib
import http.client
import json
import os
import queue
import re
import socket
import socketserver
import ssl
import struct
import threading
import time
from pathlib import Path
from urllib.parse import urlsplit

import pki
from apiclient import CONNECTION_ERRORS
from faultrules import WATCH, Rule
from serving import Handler, Server, append_json, control_server, wake

HOP_HEADERS = {"connection", "content-length", "host", "keep-alive", "transfer-encoding"}
REASONS = {401: "Unauthorized", 403: "Forbidden", 404: "NotFound", 409: "Conflict", 410: "Expired",
           429: "TooManyRequests", 500: "InternalError", 503: "ServiceUnavailable", 504: "Timeout"}
BAD_GATEWAY_PAGE = ("<html>\r\n<head><title>502 Bad Gateway</title></head>\r\n"
                    "<body><h1>502 Bad Gateway</h1></body>\r\n</html>\r\n")
HALF_AN_EVENT = b'{"type":"MODIFIED","object":{"kind":'
CHUNK_BYTES = 65536


def failure_status(code, message):
    return {"kind": "Status", "apiVersion": "v1", "metadata": {}, "status": "Failure",
            "code": code, "reason": REASONS.get(code, ""), "message": message}


class Proxy:
    """What all connections share: the rules, the logs, and the commands of the control port."""

    def __init__(self, options):
        self.options = options
        self.upstream = ("127.0.0.1", urlsplit(options.server).port)
        self.upstream_tls = ssl.create_default_context(cafile=options.cluster / "pki/ca.crt")
        self.lock = threading.Lock()
        self.rules = []
        self.links = set()
        self.expired_tokens = set()
        self.request_count = 0
        self.not_holding = threading.Event()
        self.not_holding.set()

    def obey(self, command, *arguments):
        with self.lock:
            {"add": self.add_rules, "clear": self.clear, "reset": self.reset_links,
             "silence": self.silence_links}[command](*arguments)

    def add_rules(self, *texts):
        if texts and self.options.relay:
            raise ValueError("a relay sees no requests, so it takes no rules")
        self.rules += [Rule(text, self.options.seed) for text in texts]

    def clear(self):
        self.rules.clear()
        self.expired_tokens.clear()
        self.not_holding.set()

    def reset_links(self):
        for link in self.links.copy():
            link.reset()
            self.log("faults", {"fault": "reset"})

    def silence_links(self):
        for link in self.links.copy():
            link.silent = True
            self.log("faults", {"fault": "silence"})

    def admit(self, method, path, headers):
        """Numbers and logs a request, and returns its record and the settings of its fault."""
        token = headers.get("Authorization")
        while self.not_holding.wait():
            with self.lock:
                if not self.not_holding.is_set():
                    continue
                self.request_count += 1
                # Every rule counts every request, whichever of them wins.
                choices = [(rule.choose(f"{method} {path}"), rule.settings) for rule in self.rules]
                if token in self.expired_tokens:
                    choices.insert(0, ("expired", {}))
                fault, settings = next((each for each in choices if each[0]), (None, {}))
                if fault == "expired":
                    self.expired_tokens.add(token)
                elif fault == "hold":
                    self.not_holding.clear()
                record = {"number": self.request_count, "time": time.time(), "method": method,
                          "path": path, "fault": fault}
                self.log("requests", {**record, "headers": {
                    name.lower(): ", ".join(headers.get_all(name)) for name in headers}})
                return record, settings

    def log(self, name, record):
        append_json(self.options.directory / f"{name}.log", record)


class Link(socketserver.BaseRequestHandler):
    """A client's connection and its counterpart to the API server."""

    silent = False
    upstream_socket = None

    def handle(self):
        self.proxy = self.server.proxy
        self.proxy.links.add(self)
        try:
            self.serve()
        finally:
            self.proxy.links.discard(self)
            if self.upstream_socket:
                self.upstream_socket.close()

    def reset(self):
        """With no time to linger, the close that follows sends a TCP reset."""
        self.silent = self.close_connection = True
        with contextlib.suppress(OSError):
            self.request.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        wake(self.request, socket.SHUT_RD)
        if self.upstream_socket:
            wake(self.upstream_socket, socket.SHUT_RDWR)

    def ignore_client(self):
        self.close_connection = True
        while self.request.recv(CHUNK_BYTES):
            pass


class RelayLink(Link):
    def serve(self):
        self.upstream_socket = socket.create_connection(self.proxy.upstream)
        self.upstream_socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.proxy.log("requests", {"method": "TCP", "time": time.time()})
        threading.Thread(target=self.carry, args=[self.upstream_socket, self.request],
                         daemon=True).start()
        self.carry(self.request, self.upstream_socket)
        wake(self.upstream_socket, socket.SHUT_RDWR)

    def carry(self, source, destination):
        """Reads on while earlier bytes wait, so that latency does not limit throughput."""
        delayed = queue.SimpleQueue()
        sender = threading.Thread(target=self.deliver, args=[delayed, destination], daemon=True)
        sender.start()
        with contextlib.suppress(OSError):
            while data := source.recv(CHUNK_BYTES):
                delayed.put((time.monotonic() + self.proxy.options.latency / 2, data))
        delayed.put(None)
        sender.join()

    def deliver(self, delayed, destination):
        with contextlib.suppress(OSError):
            for due, data in iter(delayed.get, None):
                time.sleep(max(0, due - time.monotonic()))
                if not self.silent:
                    destination.sendall(data)
        if not self.silent:
            wake(destination, socket.SHUT_WR)


class HttpLink(Link, Handler):
    """Each fault_NAME method answers a request with that fault."""

    def serve(self):
        self.upstream = http.client.HTTPSConnection(*self.proxy.upstream,
                                                    context=self.proxy.upstream_tls)
        Handler.handle(self)

    def answer(self):
        options = self.proxy.options
        self.body = self.read_body()
        if self.silent:
            return self.ignore_client()
        if not self.path.startswith(f"{options.prefix}/"):
            return self.reply(404, f"no route outside {options.prefix}/\n")
        self.path = self.path[len(options.prefix):]
        self.is_watch = re.search(WATCH, f"{self.command} {self.path}")
        self.record, self.settings = self.proxy.admit(self.command, self.path, self.headers)
        time.sleep(options.latency)
        fault = self.record["fault"]
        if not fault:
            return self.pass_on(self.forward())
        # These take effect only once the API server has done the work.
        if fault in ("cut", "stall", "lost-reply", "hold"):
            self.upstream_reply = self.forward()
        self.proxy.log("faults", self.record)
        if fault.isdigit():
            return self.reply_status(int(fault), "injected by the fault proxy")
        return getattr(self, f"fault_{fault.replace('-', '_')}")()

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = answer

    def forward(self):
        """Returns the API server's reply, or None if it is down."""
        dropped = HOP_HEADERS
        if self.proxy.options.legacy_discovery and re.match(r"/apis?/?(\?|$)", self.path):
            dropped = dropped | {"accept"}
        try:
            self.upstream.putrequest(self.command, self.path, skip_accept_encoding=True)
            for name, value in self.headers.items():
                if name.lower() not in dropped:
                    self.upstream.putheader(name, value)
            self.upstream.putheader("Content-Length", len(self.body))
            self.upstream.endheaders(self.body)
            self.upstream_socket = self.upstream.sock
            return self.upstream.getresponse()
        except CONNECTION_ERRORS:
            self.upstream.close()
            return None

    def pass_on(self, reply, whole=True):
        if self.silent:
            return self.ignore_client()
        if not reply:
            return self.fault_html()
        streaming = self.is_watch and reply.status == 200
        try:
            body = b"" if streaming else reply.read()
            self.send_response_only(reply.status)
            for name, value in reply.getheaders():
                if name.lower() not in HOP_HEADERS:
                    self.send_header(name, value)
            self.send_header(*(("Transfer-Encoding", "chunked") if streaming
                               else ("Content-Length", len(body))))
            self.end_headers()
            if not streaming:
                self.wfile.write(body if whole else body[:len(body) // 2])
            elif whole:
                self.stream(reply)
            else:
                self.write_chunk(HALF_AN_EVENT)
        except CONNECTION_ERRORS:
            self.close_connection = True
        if self.silent:
            self.ignore_client()

    def stream(self, reply):
        while (data := reply.read1(CHUNK_BYTES)) and not self.silent:
            self.write_chunk(data)
        if not self.silent:
            self.write_chunk(b"")

    def write_chunk(self, data):
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))

    def reply_status(self, code, message):
        status, headers = failure_status(code, message), []
        if seconds := self.settings.get("retry-after"):
            status["details"] = {"retryAfterSeconds": int(seconds)}
            headers.append(("Retry-After", seconds))
        self.reply(code, status, headers=headers)

    fault_reset = fault_lost_reply = Link.reset
    fault_silence = Link.ignore_client

    def fault_cut(self):
        self.pass_on(self.upstream_reply, whole=False)
        self.close_connection = True

    def fault_stall(self):
        self.pass_on(self.upstream_reply, whole=False)
        self.ignore_client()

    def fault_hold(self):
        self.proxy.not_holding.wait()
        self.pass_on(self.upstream_reply)

    def fault_latency(self):
        time.sleep(float(self.settings.get("seconds", 0.1)))
        self.pass_on(self.forward())

    def fault_html(self):
        self.reply(502, BAD_GATEWAY_PAGE, "text/html")

    def fault_shed(self):
        self.reply(429, "Too many requests, please try again later.\n",
                   headers=[("Retry-After", "1")])

    def fault_expired(self):
        self.reply_status(401, "Unauthorized")

    def fault_gone(self):
        if self.is_watch:
            event = {"type": "ERROR", "object": failure_status(410, "too old resource version")}
            self.reply(200, json.dumps(event) + "\n", "application/json")
        else:
            self.reply_status(410, "The provided continue parameter is too old")

    def fault_redirect(self):
        location = self.settings.get("to", self.proxy.options.prefix) + self.path
        self.reply(307, "", headers=[("Location", location)])


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path,
                        help="gets requests.log, faults.log, and `addresses` once it listens")
    parser.add_argument("rules", nargs="*", metavar="RULE")
    parser.add_argument("--cluster", type=Path, default=os.environ.get("CLUSTER_DIR"))
    parser.add_argument("--server", default=os.environ.get("CLUSTER_SERVER"))
    parser.add_argument("--listen", default="127.0.0.1", help="a loopback address, such as ::1")
    parser.add_argument("--seed", default=os.environ.get("FAULT_SEED", "1"))
    parser.add_argument("--latency", type=float, default=0, help="seconds for each round trip")
    parser.add_argument("--prefix", default="", help="serve the API only under this path")
    parser.add_argument("--legacy-discovery", action="store_true")
    parser.add_argument("--relay", action="store_true")
    options = parser.parse_intermixed_args()
    if not options.cluster or not options.server:
        parser.error("source a test cluster's env first")
    return options


def main():
    options = parse_options()
    proxy = Proxy(options)
    try:
        proxy.add_rules(*options.rules)
    except (ValueError, re.error) as error:
        raise SystemExit(f"faultproxy: {error}")
    if options.relay:
        server = Server((options.listen, 0), RelayLink)
    else:
        tls = pki.server_context(options.cluster / "pki/server")
        server = Server((options.listen, 0), HttpLink, tls)
    server.proxy = proxy
    server.start()
    control = control_server(0, proxy.obey)

    options.directory.mkdir(exist_ok=True)
    for name in ("requests.log", "faults.log"):
        (options.directory / name).write_text("")
    host = f"[{options.listen}]" if ":" in options.listen else options.listen
    addresses = options.directory / "addresses.partial"
    addresses.write_text(f"https://{host}:{server.server_address[1]}{options.prefix} "
                         f"{control.server_address[1]}\n")
    addresses.rename(options.directory / "addresses")
    print(f"fault proxy: FAULT_SEED={options.seed}, rules {options.rules}", flush=True)
    control.serve_forever()


if __name__ == "__main__":
    main()
