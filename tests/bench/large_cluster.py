"""A stand-in for the API server of a cluster that is too large to build on a small machine.

Each node has 30 pods, as a kubelet would report them. They belong to Deployments of 10 replicas
with a required anti-affinity, a budget and a Secret, and a tenth of those also spread over zones.
"""

import json
import os
import threading
from collections.abc import Callable, Sequence
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlparse

Object = dict[str, Any]

PODS_PER_NODE, REPLICAS, APPS_PER_NAMESPACE = 30, 10, 30
POD_MILLICPU = 100
WHEN = "2024-01-01T00:00:00Z"
HOSTNAME, ZONE = "kubernetes.io/hostname", "topology.kubernetes.io/zone"


def metadata(kind: str, name: str, app: int | None = None, **more: Any) -> Object:
    where = {} if app is None else {"namespace": f"team{app // APPS_PER_NAMESPACE}"}
    return {"name": name, **where, "uid": f"{kind}-{name}".rjust(36, "0"), "resourceVersion": "1",
            "creationTimestamp": WHEN, **more}


def owned_by(kind: str, name: str) -> list[Object]:
    return [{"apiVersion": "apps/v1", "kind": kind, "name": name, "controller": True,
             "uid": metadata(kind, name)["uid"], "blockOwnerDeletion": True}]


def selector(app: int) -> Object:
    return {"matchLabels": {"app": f"app{app}"}}


def template(app: int) -> Object:
    spec = {
        "containers": [{
            "name": "main", "image": f"example.com/app{app}:1",
            "env": [{"name": f"SETTING_{n}", "value": "an ordinary value"} for n in range(4)],
            "envFrom": [{"secretRef": {"name": f"app{app}"}}],
            "resources": {"requests": {"cpu": f"{POD_MILLICPU}m", "memory": "128Mi"}}}],
        "restartPolicy": "Always", "dnsPolicy": "ClusterFirst",
        "schedulerName": "default-scheduler",
        "affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [
            {"labelSelector": selector(app), "topologyKey": HOSTNAME}]}}}
    if app % 10 == 0:
        spec["topologySpreadConstraints"] = [{"labelSelector": selector(app), "topologyKey": ZONE,
                                              "maxSkew": 2, "whenUnsatisfiable": "DoNotSchedule"}]
    return {"metadata": {"labels": {"app": f"app{app}", "pod-template-hash": "h"}}, "spec": spec}


def workload(kind: str, name: str, app: int, **more: Any) -> Object:
    counts = dict.fromkeys(("replicas", "readyReplicas", "updatedReplicas"), REPLICAS)
    return {"metadata": metadata(kind, name, app, **more), "status": counts,
            "spec": {"replicas": REPLICAS, "selector": selector(app), "template": template(app)}}


def deployment(app: int) -> Object:
    return workload("Deployment", f"app{app}", app)


def replica_set(app: int) -> Object:
    return workload("ReplicaSet", f"app{app}-h", app,
                    ownerReferences=owned_by("Deployment", f"app{app}"))


def budget(app: int) -> Object:
    return {"metadata": metadata("Budget", f"app{app}", app),
            "spec": {"maxUnavailable": 1, "selector": selector(app)},
            "status": {"disruptionsAllowed": 1, "currentHealthy": REPLICAS,
                       "desiredHealthy": REPLICAS - 1, "expectedPods": REPLICAS}}


def secret(app: int) -> Object:
    return {"metadata": metadata("Secret", f"app{app}", app)}


def pod_status(number: int) -> Object:
    conditions = ("PodReadyToStartContainers", "Initialized", "Ready", "ContainersReady",
                  "PodScheduled")
    return {"phase": "Running", "startTime": WHEN, "qosClass": "Burstable",
            "podIP": f"127.{number >> 16}.{number >> 8 & 255}.{number & 255}",
            "conditions": [{"type": name, "status": "True", "lastProbeTime": None,
                            "lastTransitionTime": WHEN} for name in conditions],
            "containerStatuses": [{"name": "main", "ready": True, "restartCount": 0,
                                   "image": f"example.com/app{number // REPLICAS}:1",
                                   "containerID": f"containerd://{number:064x}",
                                   "state": {"running": {"startedAt": WHEN}}}]}


class LargeCluster:
    """Has what `measure` needs of a Scene. The first fifth of the nodes has the label pool=old."""

    def __init__(self, directory: Path, nodes: int, is_full: bool = False) -> None:
        self.directory, self.nodes, self.requests = directory, nodes, 0
        self.cpu = f"{PODS_PER_NODE * POD_MILLICPU}m" if is_full else "8"
        apps = nodes * PODS_PER_NODE // REPLICAS
        self.collections: dict[str, tuple[Callable[[int], Object], int]] = {
            "nodes": (self.node, nodes), "pods": (self.pod, nodes * PODS_PER_NODE),
            "deployments": (deployment, apps), "replicasets": (replica_set, apps),
            "poddisruptionbudgets": (budget, apps), "secrets": (secret, apps)}

    def node(self, number: int) -> Object:
        name = f"node-{number}"
        labels = {HOSTNAME: name, ZONE: f"zone-{number % 3}",
                  "pool": "old" if number < self.nodes // 5 else "new"}
        return {"metadata": metadata("Node", name, labels=labels), "spec": {},
                "status": {"allocatable": {"cpu": self.cpu, "memory": "32Gi", "pods": "110"},
                           "conditions": [{"type": "Ready", "status": "True"}]}}

    def pod(self, number: int) -> Object:
        app, token = number // REPLICAS, f"kube-api-access-{number}"
        body = template(app)
        body["metadata"] = metadata("Pod", f"app{app}-h-{number}", app, **body["metadata"],
                                    ownerReferences=owned_by("ReplicaSet", f"app{app}-h"))
        body["spec"]["containers"][0]["volumeMounts"] = [{"name": token, "mountPath": "/token"}]
        sources = [{"serviceAccountToken": {"path": "token"}}]
        body["spec"].update(nodeName=f"node-{number % self.nodes}",
                            volumes=[{"name": token, "projected": {"sources": sources}}])
        return {**body, "status": pod_status(number)}

    def select(self, count: int, namespace: str | None, query: dict[str, str]) -> Sequence[int]:
        """The only selectors are those that safedrain sends."""
        if node := query.get("fieldSelector", "").partition("spec.nodeName=node-")[2]:
            return range(int(node), count, self.nodes)
        if "labelSelector" in query:
            return range(self.nodes // 5)
        if namespace:
            first = int(namespace.removeprefix("team")) * APPS_PER_NAMESPACE
            return range(count)[first:first + APPS_PER_NAMESPACE]
        return range(count)

    def read(self, url: str) -> tuple[int, Object]:
        query = dict(parse_qsl(urlparse(url).query))
        path = urlparse(url).path.partition("/v1/")[2].split("/")
        namespace = None
        if path[0] == "namespaces" and len(path) > 2:
            _, namespace, *path = path
        make, count = self.collections.get(path[0], (secret, 0))
        if len(path) > 1 and count:
            return 200, make(int("".join(filter(str.isdigit, path[1]))))
        if len(path) > 1:
            return 404, {"kind": "Status", "reason": "NotFound", "details": {"name": path[1]}}
        numbers = self.select(count, namespace, query) if count else []
        start = int(query.get("continue", 0))
        end = start + int(query.get("limit", len(numbers)))
        token = str(end) if end < len(numbers) else ""
        return 200, {"kind": "List", "metadata": {"continue": token},
                     "items": [make(number) for number in numbers[start:end]]}

    def requests_so_far(self) -> int:
        return self.requests

    def __enter__(self) -> "LargeCluster":
        cluster = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def reply(self, status: int, body: Object) -> None:
                cluster.requests += 1
                text = json.dumps(body, separators=(",", ":")).encode()
                self.send_response(status)
                self.send_header("Content-Type", "application/json")
                self.send_header("Content-Length", str(len(text)))
                self.end_headers()
                self.wfile.write(text)

            def do_GET(self) -> None:
                self.reply(*cluster.read(self.path))

            def do_POST(self) -> None:
                """Admits each dry run as it is, and allows each access review."""
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                self.reply(201, {**body, "status": {"allowed": True}})

            def log_message(self, *_: Any) -> None:
                pass

        ThreadingHTTPServer.request_queue_size = 64
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=self.server.serve_forever, daemon=True).start()
        self.directory.mkdir(exist_ok=True)
        (self.directory / "config").write_text(json.dumps({
            "current-context": "large",
            "contexts": [{"name": "large", "context": {"cluster": "large"}}],
            "clusters": [{"name": "large",
                          "cluster": {"server": f"http://127.0.0.1:{self.server.server_port}"}}]}))
        self.environment = {**os.environ, "KUBECONFIG": str(self.directory / "config")}
        return self

    def __exit__(self, *_: Any) -> None:
        self.server.shutdown()
