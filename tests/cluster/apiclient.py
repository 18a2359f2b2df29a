"""The little of a Kubernetes client that the test cluster's own programs need."""

import http.client
import json
import ssl

CONNECTION_ERRORS = (OSError, http.client.HTTPException)


class ApiError(Exception):
    def __init__(self, code, message):
        super().__init__(f"{code}: {message}")
        self.code = code


class Client:
    """One kept-alive connection to a loopback API server, for one thread."""

    def __init__(self, port, ca_file, token, timeout=60):
        context = ssl.create_default_context(cafile=ca_file)
        self.connection = http.client.HTTPSConnection("127.0.0.1", port, timeout=timeout,
                                                      context=context)
        self.token = token

    def request(self, method, path, body=None):
        """Returns the reply's bytes. PATCH is a strategic merge patch."""
        try:
            return self._send(method, path, body).read()
        except CONNECTION_ERRORS:
            self.connection.close()
            raise

    def watch(self, path):
        """Yields events until the server ends the watch."""
        try:
            yield from map(json.loads, self._send("GET", path))
        finally:
            self.connection.close()

    def _send(self, method, path, body=None):
        media_type = "strategic-merge-patch+json" if method == "PATCH" else "json"
        self.connection.request(method, path, body and json.dumps(body).encode(), {
            "Authorization": f"Bearer {self.token}",
            "Content-Type": f"application/{media_type}",
        })
        reply = self.connection.getresponse()
        if reply.status >= 300:
            raise ApiError(reply.status, reply.read().decode(errors="replace"))
        return reply
