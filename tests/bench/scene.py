"""A control plane of a row's own, and the objects that the rows fill it with."""

import contextlib
import json
import os
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from apiclient import ApiError, Client

CLUSTER = Path(__file__).resolve().parents[1] / "cluster" / "cluster"
CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
APPS = "/apis/apps/v1/namespaces/default"
CORE = "/api/v1/namespaces/default"
GROUP = "bench.example.com"


class Scene:
    def __init__(self, directory, *cluster_options):
        self.directory = directory
        self.options = cluster_options
        self.threads = threading.local()

    def __enter__(self):
        subprocess.run([CLUSTER, "up", self.directory, "--owner", str(os.getpid()), *self.options],
                       check=True)
        listing = subprocess.check_output(["bash", "-c", 'source "$0" && env -0',
                                           self.directory / "env"], text=True)
        self.environment = dict(entry.split("=", 1) for entry in listing.split("\0") if entry)
        return self

    def __exit__(self, *_):
        subprocess.run([CLUSTER, "down", self.directory], check=True)

    @contextlib.contextmanager
    def latency(self, seconds):
        """Commands go through a relay that adds this to each round trip."""
        relay, direct = self.directory / "relay", self.environment
        with subprocess.Popen([CLUSTER.with_name("faultproxy.py"), relay, "--relay", "--latency",
                               str(seconds)], env=direct, stdout=subprocess.DEVNULL) as proxy:
            try:
                wait_until((relay / "addresses").exists)
                server = (relay / "addresses").read_text().split()[0]
                kubeconfig = Path(direct["KUBECONFIG"]).read_text()
                (relay / "config").write_text(kubeconfig.replace(direct["CLUSTER_SERVER"], server))
                self.environment = {**direct, "KUBECONFIG": str(relay / "config")}
                yield
            finally:
                self.environment = direct
                proxy.terminate()

    def restart_apiserver(self):
        subprocess.run([CLUSTER, "restart-apiserver", self.directory], check=True)
        self.threads = threading.local()

    def request(self, method, path, body=None):
        if not hasattr(self.threads, "client"):
            self.threads.client = Client(int(self.environment["CLUSTER_SERVER"].rsplit(":")[-1]),
                                         self.environment["CLUSTER_CA"],
                                         self.environment["CLUSTER_SETUP_TOKEN"])
        return json.loads(self.threads.client.request(method, path, body))

    def create_all(self, path, objects):
        """Returns their UIDs."""
        with ThreadPoolExecutor(8) as pool:
            return list(pool.map(lambda body: self.request("POST", path, body)["metadata"]["uid"],
                                 objects))

    def create_crds(self, count, fields=20):
        self.create_all(CRDS, (crd(number, fields) for number in range(count)))
        wait_until(lambda: self.served_types() == count)

    def served_types(self):
        try:
            return len(self.request("GET", f"/apis/{GROUP}/v1")["resources"])
        except ApiError:
            return 0

    def requests_so_far(self):
        with open(self.directory / "audit.log") as log:
            return sum('"RequestReceived"' in line and '"username":"admin"' in line for line in log)


def wait_until(condition, limit=600):
    deadline = time.monotonic() + limit
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError("the cluster did not reach the state that this row needs")
        time.sleep(0.2)


def crd_name(number):
    return f"kind{number}s.{GROUP}"


def crd(number, fields):
    description = "What this field is for, at the length that generated schemas have. " * 2
    spec = {f"field{index}": {"type": "string", "description": description}
            for index in range(fields)}
    schema = {"type": "object", "properties": {"spec": {"type": "object", "properties": spec}}}
    return {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
            "metadata": {"name": crd_name(number)},
            "spec": {"group": GROUP, "scope": "Namespaced",
                     "names": {"kind": f"Kind{number}", "plural": f"kind{number}s"},
                     "versions": [{"name": "v1", "served": True, "storage": True,
                                   "schema": {"openAPIV3Schema": schema}}]}}


def resource(number, name):
    return {"apiVersion": f"{GROUP}/v1", "kind": f"Kind{number}", "metadata": {"name": name},
            "spec": {f"field{index}": "a value of ordinary length" for index in range(20)}}


def resources_path(number):
    return f"/apis/{GROUP}/v1/namespaces/default/kind{number}s"


def pod_template(app):
    container = {"name": "main", "image": f"example.com/{app}:1",
                 "resources": {"requests": {"cpu": "10m", "memory": "16Mi"}}}
    return {"metadata": {"labels": {"app": app}}, "spec": {"containers": [container]}}


def workload(name, replicas):
    return {"metadata": {"name": name},
            "spec": {"replicas": replicas, "selector": {"matchLabels": {"app": name}},
                     "template": pod_template(name)}}
