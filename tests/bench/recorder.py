"""Records the requests that a plugin makes, for replay.c."""

import http.client
import http.server
import json
import ssl
import subprocess
import threading
import urllib.parse

HEADERS = {"accept": "Accept", "contentType": "Content-Type"}


class Forwarder(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def forward(self):
        environment = self.server.environment
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode() or None
        headers = {name: self.headers[name] for name in HEADERS.values() if name in self.headers}
        upstream = http.client.HTTPSConnection(environment["CLUSTER_SERVER"].split("//")[1],
                                               context=self.server.trust)
        token = environment["CLUSTER_SETUP_TOKEN"]
        upstream.request(self.command, self.path, body,
                         {**headers, "Authorization": f"Bearer {token}"})
        reply = upstream.getresponse()
        content = reply.read()
        upstream.close()
        self.server.requests.append({"method": self.command, "path": self.path, "body": body,
                                     "status": reply.status,
                                     **{key: headers.get(name) for key, name in HEADERS.items()}})
        self.send_response(reply.status)
        self.send_header("Content-Type", reply.getheader("Content-Type"))
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PATCH = forward

    def log_message(self, *_):
        pass


class Recorder(http.server.ThreadingHTTPServer):
    request_queue_size = 64


def chained(requests):
    """A page follows the one before it in its list. All else is independent."""
    chains, lists = [], {}
    for request in requests:
        url = urllib.parse.urlsplit(request["path"])
        query = dict(urllib.parse.parse_qsl(url.query))
        is_later_page = query.pop("continue", None)
        key = (url.path, request["accept"], *sorted(query.items()))
        if not is_later_page:
            lists[key] = []
            chains.append(lists[key])
        lists[key].append(request)
    return chains


def replay_command(scene, chains):
    file = scene.directory / "requests.json"
    file.write_text(json.dumps(chains))
    return ["replay", str(file)]


def record(scene, command):
    """Runs COMMAND, which must neither write nor watch. Returns the command that replays it."""
    with Recorder(("127.0.0.1", 0), Forwarder) as server:
        server.environment, server.requests = scene.environment, []
        server.trust = ssl.create_default_context(cafile=scene.environment["CLUSTER_CA"])
        threading.Thread(target=server.serve_forever, daemon=True).start()
        subprocess.run([*command, "--server", f"http://127.0.0.1:{server.server_port}"],
                       env=scene.environment, capture_output=True)
        server.shutdown()
    if not server.requests:
        raise RuntimeError(f"{command[0]} made no request")
    # The ping of a quiet connection is not part of the work.
    return replay_command(scene, chained(r for r in server.requests if r["path"] != "/version"))
