"""Admission and conversion webhooks for tests: one process, listening at many Services' addresses.

A request's path is a list of steps, such as /sleep/2/deny/403/not-today; docs/testing.md lists
them. Tests start and stop Services by posting the words of a command to the control port.
"""

import base64
import inspect
import json
import sys
import time
from pathlib import Path

import pki
from serving import Handler, Server, append_json, control_server


class Review:
    """The answer to one request. Each step_NAME method is a step, and takes its arguments."""

    def __init__(self, request):
        self.request = request
        self.object = request.get("object") or request.get("oldObject") or {}
        self.denial = None
        self.patch = []
        self.warnings = []
        self.http_status = 200

    def run(self, words):
        words = list(words)
        while words and not self.denial and self.http_status == 200:
            step = getattr(self, f"step_{words.pop(0)}", None)
            if not step:
                self.http_status = 404
                return
            count = len(inspect.signature(step).parameters)
            step(*words[:count])
            del words[:count]

    def step_allow(self):
        pass

    step_convert = step_allow

    def step_deny(self, code="400", message="denied by the test webhook"):
        self.denial = {"code": int(code),
                       "message": message if " " in message else message.replace("-", " ")}

    def step_require(self, field):
        if self.missing_part(field):
            self.step_deny(message=f"{field} is required")

    def step_forbid(self, field):
        if not self.missing_part(field):
            self.step_deny(message=f"{field} is not allowed")

    def step_default(self, field, value):
        missing = self.missing_part(field)
        if not missing:
            return
        parent, path, (key, *inner_keys) = missing
        try:
            value = json.loads(value)
        except ValueError:
            pass
        for inner_key in reversed(inner_keys):
            value = {inner_key: value}
        self.patch.append({"op": "add", "path": f"{path}/{key}", "value": value})
        parent[key] = json.loads(json.dumps(value))

    def step_warn(self, message):
        self.warnings.append(message)

    def step_sleep(self, seconds):
        time.sleep(float(seconds))

    def step_status(self, code):
        self.http_status = int(code)

    def step_hangup(self):
        self.http_status = None

    def step_expect(self, field):
        if self.missing_part(field):
            self.step_hangup()

    def missing_part(self, field):
        """None if FIELD is set; else its deepest parent, that parent's pointer, the keys left."""
        keys = field.split(".")
        parent, path = self.object, ""
        for depth, key in enumerate(keys):
            if not isinstance(parent, dict) or parent.get(key) is None:
                return parent, path, keys[depth:]
            parent, path = parent[key], f"{path}/{key}"
        return None

    def admission_response(self):
        response = {"allowed": not self.denial, "status": self.denial, "warnings": self.warnings}
        if self.patch and not self.denial:
            response["patchType"] = "JSONPatch"
            response["patch"] = base64.b64encode(json.dumps(self.patch).encode()).decode()
        return response

    def conversion_response(self):
        if self.denial:
            return {"result": {"status": "Failure", **self.denial}}
        return {"result": {"status": "Success"},
                "convertedObjects": [{**each, "apiVersion": self.request["desiredAPIVersion"]}
                                     for each in self.request["objects"]]}


class WebhookHandler(Handler):
    def do_POST(self):
        envelope = json.loads(self.read_body())
        request = envelope.pop("request")
        converting = envelope["kind"] == "ConversionReview"
        path = self.path.partition("?")[0]
        service = self.server.service
        append_json(service.log, {
            "path": path,
            "operation": "CONVERT" if converting else request["operation"],
            "resource": request.get("resource", {}).get("resource"),
            "user": request.get("userInfo", {}).get("username"),
            "dryRun": request.get("dryRun", False),
            **{key: request.get(key) for key in ("subResource", "namespace", "name", "object")},
        })
        review = Review(request)
        review.run(service.routes.get(path) or filter(None, path.split("/")))
        if review.http_status is None:
            self.close_connection = True
        elif review.http_status != 200:
            self.reply(review.http_status, "the test webhook failed on purpose")
        else:
            response = review.conversion_response() if converting else review.admission_response()
            self.reply(200, {**envelope, "response": {"uid": request["uid"], **response}})

    def do_GET(self):
        self.reply(404, "404 page not found")


class Service:
    """The webhook behind NAME.NAMESPACE. Its public methods are the control port's commands."""

    def __init__(self, name, authority, directory):
        self.name = name
        self.authority = authority
        self.prefix = directory / name
        self.log = directory / f"{name}.log"
        self.routes = {}
        self.server = None

    def start(self, address, port, certificate):
        host = {"good": self.name, "expired": self.name, "other-name": "other.example"}[certificate]
        pki.issue(self.authority, self.prefix, "/CN=test webhook", [f"{host}.svc"],
                  expired=certificate == "expired")
        self.stop()
        self.log.touch()
        self.server = Server((address, int(port)), WebhookHandler, pki.server_context(self.prefix))
        self.server.service = self
        self.server.start()

    def stop(self):
        if self.server:
            self.server.stop()
            self.server = None

    def route(self, path, *steps):
        self.routes[path] = steps


def main(port, authority, directory):
    services = {}

    def obey(command, name, *arguments):
        if "/" in name:
            raise ValueError("not a Service's name")
        service = services.setdefault(name, Service(name, Path(authority), Path(directory)))
        {"start": service.start, "stop": service.stop, "route": service.route}[command](*arguments)

    control_server(int(port), obey).serve_forever()


if __name__ == "__main__":
    main(*sys.argv[1:])
