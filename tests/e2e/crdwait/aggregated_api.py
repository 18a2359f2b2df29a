#!/usr/bin/env python3
"""The least that passes for an aggregated API: ADDRESS GROUP CERTIFICATE_PREFIX. Writes ./port."""

import http.server
import json
import pathlib
import ssl
import sys

address, group, certificate = sys.argv[1:]
PAGES = {
    f"/apis/{group}/v1": {
        "kind": "APIResourceList",
        "apiVersion": "v1",
        "groupVersion": f"{group}/v1",
        "resources": [{"name": "meters", "singularName": "meter", "kind": "Meter",
                       "namespaced": False, "verbs": ["get", "list"]}],
    },
    f"/apis/{group}/v1/meters": {"kind": "MeterList", "apiVersion": f"{group}/v1", "items": []},
}


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        page = PAGES.get(self.path.partition("?")[0])
        self.send_response(200 if page else 404)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(page or {}).encode())


context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain(f"{certificate}.crt", f"{certificate}.key")
server = http.server.ThreadingHTTPServer((address, 0), Handler)
server.socket = context.wrap_socket(server.socket, server_side=True)
pathlib.Path("port").write_text(str(server.server_port))
print("listening", flush=True)
server.serve_forever()
