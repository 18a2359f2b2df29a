#!/usr/bin/env python3
"""Stand-ins for the operators of a bundle, on the test cluster that the environment names.

  stand_ins.py prepare ID SEED   reads JSON objects, and prints them shuffled, ready for stand-ins
  stand_ins.py run ID            plays the operators of that bundle until it is ended

A pod starts once the Secrets that it mounts exist. It then answers for the Services that select it,
and writes its CA into the webhook configurations and APIServices that call them. A Secret that is
mounted as optional is one that the pod writes itself. A Certificate gets its Secret once its Issuer
exists. A pod annotation stand-in.test/registers holds a configuration that the pod completes.
"""

import contextlib
import json
import os
import random
import sys
import threading
import time
import urllib.request
from pathlib import Path

sys.dont_write_bytecode = True
import pki  # noqa: E402
from apiclient import CONNECTION_ERRORS, ApiError, Client  # noqa: E402
from serving import Handler, Server  # noqa: E402

LABEL = "stand-in.test/id"
START = "kubelet.test/start"
ADMISSION = "/apis/admissionregistration.k8s.io/v1"
CONFIGS = [f"{ADMISSION}/{kind}webhookconfigurations" for kind in ("mutating", "validating")]
API_SERVICES = "/apis/apiregistration.k8s.io/v1/apiservices"
PODS, SERVICES = "/api/v1/pods", "/api/v1/services"
RETRY_SECONDS = 0.1


def aim_at_test_webhook(client_config, path, port):
    if "url" in client_config:
        raise SystemExit(f"a webhook calls {client_config['url']}, which may be off this machine")
    if client_config["service"].get("port") != port:
        client_config["service"].update(port=port, path=path)


def prepare(each, identity, environment):
    port, kind, spec = int(environment["WEBHOOK_PORT"]), each["kind"], each.get("spec", {})
    each["metadata"].setdefault("labels", {})[LABEL] = identity
    if kind in ("Deployment", "DaemonSet"):
        metadata = spec["template"]["metadata"]
        metadata["labels"][LABEL] = identity
        metadata["annotations"] = {START: "never", **(metadata.get("annotations") or {})}
    elif kind == "Service":
        for entry in spec["ports"]:
            if entry["port"] == 443:
                entry.update(port=port, targetPort=port)
    elif kind == "APIService":
        spec["service"]["port"] = port
    elif conversion := spec.get("conversion", {}).get("webhook"):
        aim_at_test_webhook(conversion["clientConfig"], "/convert", port)
        conversion["clientConfig"]["caBundle"] = environment["CLUSTER_CA_BUNDLE"]
    for webhook in each.get("webhooks") or []:
        marks = kind.startswith("Mutating")
        aim_at_test_webhook(webhook["clientConfig"],
                            "/default/metadata.labels.mutated/yes" if marks else "/allow", port)


def shuffled(objects, identity, seed, environment):
    """Returns the text of a file."""
    for each in objects:
        prepare(each, identity, environment)
    random.Random(seed).shuffle(objects)
    return "".join(json.dumps(each) + "\n" for each in objects)


def json_objects(text):
    decoder, at, objects = json.JSONDecoder(), 0, []
    while (at := text.find("{", at)) >= 0:
        each, at = decoder.raw_decode(text, at)
        objects += each["items"] if each["kind"] == "List" else [each]
    return objects


class EmptyApi(Handler):
    def do_GET(self):
        parts = self.path.partition("?")[0].split("/")
        if len(parts) == 4 and parts[1] == "apis":
            self.reply(200, {"kind": "APIResourceList", "apiVersion": "v1", "resources": [],
                             "groupVersion": "/".join(parts[2:])})
        else:
            self.reply(404, "404 page not found")


def key_of(reference):
    return reference.get("namespace"), reference.get("name")


def is_ready(pod):
    return any(each["type"] == "Ready" and each["status"] == "True"
               for each in pod["status"].get("conditions", []))


class StandIns:
    def __init__(self, identity, environment):
        self.identity, self.environment = identity, environment
        self.client = self.connect()
        self.changed = threading.Event()
        self.lock = threading.Lock()
        self.seen = {path: {} for path in (PODS, SERVICES, API_SERVICES, *CONFIGS)}
        self.listening, self.registered = set(), set()

    def connect(self):
        return Client(int(self.environment["CLUSTER_SERVER"].rsplit(":")[-1]),
                      self.environment["CLUSTER_CA"], self.environment["CLUSTER_SETUP_TOKEN"], None)

    def follow(self, path):
        while True:
            with contextlib.suppress(ApiError, *CONNECTION_ERRORS):
                query = f"?watch=1&resourceVersion=0&labelSelector={LABEL}={self.identity}"
                for event in self.connect().watch(path + query):
                    if event["type"] == "ERROR":
                        break
                    with self.lock:
                        key = key_of(event["object"]["metadata"])
                        self.seen[path][key] = event["object"]
                        if event["type"] == "DELETED":
                            del self.seen[path][key]
                    self.changed.set()
            time.sleep(RETRY_SECONDS)

    def all_of(self, path):
        with self.lock:
            return list(self.seen[path].values())

    def get(self, path):
        """None if there is no such thing."""
        with contextlib.suppress(ApiError):
            return json.loads(self.client.request("GET", path))

    def write_secret(self, namespace, name):
        self.client.request("POST", f"/api/v1/namespaces/{namespace}/secrets",
                            {"metadata": {"name": name}})

    def is_issued(self, namespace, secret):
        for group in self.environment.get("GROUP"), "cert-manager.io":
            prefix = f"/apis/{group}/v1/namespaces/{namespace}"
            for certificate in (self.get(f"{prefix}/certificates") or {}).get("items", []):
                spec = certificate["spec"]
                if spec["secretName"] == secret:
                    return self.get(f"{prefix}/issuers/{spec['issuerRef']['name']}")
        return False

    def has_its_secrets(self, pod):
        namespace = pod["metadata"]["namespace"]
        for secret in filter(None, (each.get("secret") for each in pod["spec"].get("volumes", []))):
            name = secret["secretName"]
            if self.get(f"/api/v1/namespaces/{namespace}/secrets/{name}"):
                continue
            if not secret.get("optional") and not self.is_issued(namespace, name):
                return False
            self.write_secret(namespace, name)
        return True

    def listen(self, service):
        namespace, name = key = key_of(service["metadata"])
        if key in self.listening:
            return
        host, address = f"{name}.{namespace}", service["spec"]["clusterIP"]
        port = self.environment["WEBHOOK_PORT"]
        if any(key_of(api["spec"]["service"]) == key for api in self.all_of(API_SERVICES)):
            directory = Path(self.environment["CLUSTER_DIR"])
            prefix = directory / "webhooks" / host
            pki.issue(directory / "pki" / "ca", prefix, "/CN=stand-in", [f"{host}.svc"])
            Server((address, int(port)), EmptyApi, pki.server_context(prefix)).start()
        else:
            opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            opener.open(f"http://127.0.0.1:{self.environment['WEBHOOK_CONTROL_PORT']}/",
                        "\n".join(["start", host, address, port, "good"]).encode()).close()
        self.listening.add(key)

    def serve(self, service):
        """Listens if anything calls the Service, and gives those callers the CA."""
        key, ca = key_of(service["metadata"]), self.environment["CLUSTER_CA_BUNDLE"]
        for path in CONFIGS:
            for config in self.all_of(path):
                ours = [each for each in config.get("webhooks", [])
                        if key_of(each["clientConfig"].get("service", {})) == key]
                if ours:
                    self.listen(service)
                if any("caBundle" not in each["clientConfig"] for each in ours):
                    self.client.request("PATCH", f"{path}/{config['metadata']['name']}", {
                        "webhooks": [{"name": each["name"], "clientConfig": {"caBundle": ca}}
                                     for each in ours]})
        for api in self.all_of(API_SERVICES):
            if key_of(api["spec"]["service"]) == key and "caBundle" not in api["spec"]:
                self.listen(service)
                self.client.request("PATCH", f"{API_SERVICES}/{api['metadata']['name']}",
                                    {"spec": {"caBundle": ca}})

    def register(self, pod):
        text = pod["metadata"]["annotations"].get("stand-in.test/registers")
        if text and text not in self.registered:
            config = json.loads(text)
            path = f"{ADMISSION}/{config['kind'].lower()}s/{config['metadata']['name']}"
            self.client.request("PATCH", path, {"webhooks": config["webhooks"]})
            self.registered.add(text)

    def play(self, pod):
        """Returns whether the pod waits for something that no watch of ours would show."""
        metadata = pod["metadata"]
        if is_ready(pod):
            self.register(pod)
            for service in self.all_of(SERVICES):
                selects = service["spec"].get("selector", {}).items() <= metadata["labels"].items()
                if selects and service["metadata"]["namespace"] == metadata["namespace"]:
                    self.serve(service)
        elif metadata["annotations"][START] == "never":
            if not self.has_its_secrets(pod):
                return True
            self.client.request(
                "PATCH", f"/api/v1/namespaces/{metadata['namespace']}/pods/{metadata['name']}",
                {"metadata": {"annotations": {START: "0"}}})
        return False

    def run(self):
        for path in self.seen:
            threading.Thread(target=self.follow, args=[path], daemon=True).start()
        print("playing", flush=True)
        while True:
            self.changed.clear()
            must_poll = False
            for pod in self.all_of(PODS):
                try:
                    must_poll |= self.play(pod)
                except (ApiError, *CONNECTION_ERRORS) as error:
                    print(f"{pod['metadata']['name']}: {error}", file=sys.stderr)
                    must_poll = True
            self.changed.wait(RETRY_SECONDS if must_poll else None)


if __name__ == "__main__":
    if sys.argv[1:2] == ["prepare"] and len(sys.argv) == 4:
        sys.stdout.write(shuffled(json_objects(sys.stdin.read()), *sys.argv[2:], os.environ))
    elif sys.argv[1:2] == ["run"] and len(sys.argv) == 3:
        StandIns(sys.argv[2], os.environ).run()
    else:
        sys.exit(__doc__)
