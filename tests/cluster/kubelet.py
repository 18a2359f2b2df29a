"""A stand-in for the kubelet of every node. It runs nothing, and only writes what one would.

Annotations under kubelet.test/ steer it; docs/testing.md lists them. Two watches keep a copy of
nodes and pods, and workers bring each changed object to the state that its annotations ask for.
"""

import heapq
import ipaddress
import itertools
import json
import math
import sys
import threading
import time
from pathlib import Path

from apiclient import CONNECTION_ERRORS, ApiError, Client

PREFIX = "kubelet.test/"
WORKERS = 4
RETRY_SECONDS = 0.25
DEFAULT_CAPACITY = {"cpu": "8", "memory": "32Gi", "ephemeral-storage": "100Gi", "pods": "110"}
NOT_READY_TAINT = "node.kubernetes.io/not-ready"
UNREACHABLE_TAINT = "node.kubernetes.io/unreachable"
CORDON_TAINT = "node.kubernetes.io/unschedulable"
# EndpointSlices refuse loopback addresses. Nothing dials these.
FIRST_POD_ADDRESS = ipaddress.ip_address("198.18.0.1")

# state: (phase, ready, the containers' state, its reason, exit code)
STATES = {
    "Running": ("Running", True, "running", None, None),
    "NotReady": ("Running", False, "running", None, None),
    "ContainerCreating": ("Pending", False, "waiting", "ContainerCreating", None),
    "ImagePullBackOff": ("Pending", False, "waiting", "ImagePullBackOff", None),
    "CrashLoopBackOff": ("Running", False, "waiting", "CrashLoopBackOff", None),
    "Succeeded": ("Succeeded", False, "terminated", "Completed", 0),
    "Failed": ("Failed", False, "terminated", "Error", 1),
}
WAITING_MESSAGES = {
    "ImagePullBackOff": 'Back-off pulling image "{image}"',
    "CrashLoopBackOff": "back-off 5m0s restarting failed container={name}",
}


def timestamp():
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


def settings_of(resource):
    annotations = resource["metadata"].get("annotations", {})
    return {key[len(PREFIX):]: value for key, value in annotations.items()
            if key.startswith(PREFIX)}


def seconds(text):
    return math.inf if text == "never" else float(text.rstrip("s"))


def condition_of(resource, kind):
    conditions = resource["status"].get("conditions", [])
    return next((each["status"] for each in conditions if each["type"] == kind), None)


def changed_conditions(resource, wanted):
    return [{"type": kind, "status": str(status), "lastTransitionTime": timestamp()}
            for kind, status in wanted.items() if condition_of(resource, kind) != str(status)]


def is_dead(node):
    return settings_of(node).get("dead") == "true"


def node_status_patch(node):
    status = node["status"]
    capacity = {**DEFAULT_CAPACITY, **status.get("capacity", {})}
    allocatable = {**capacity, **status.get("allocatable", {})}
    conditions = changed_conditions(node, {"Ready": "Unknown" if is_dead(node) else True})
    for condition in conditions:
        condition["reason"], condition["message"] = (
            ("NodeStatusUnknown", "Kubelet stopped posting node status.") if is_dead(node)
            else ("KubeletReady", "kubelet is posting ready status"))
    if conditions or allocatable != status.get("allocatable"):
        return {"status": {"capacity": capacity, "allocatable": allocatable,
                           "conditions": conditions}}
    return None


def node_patch(node):
    wanted = {
        (NOT_READY_TAINT, "NoSchedule"): False,
        (UNREACHABLE_TAINT, "NoSchedule"): is_dead(node),
        (UNREACHABLE_TAINT, "NoExecute"): is_dead(node),
    }
    if settings_of(node).get("taint-cordon") == "true":
        wanted[CORDON_TAINT, "NoSchedule"] = node["spec"].get("unschedulable", False)
    taints = node["spec"].get("taints", [])
    present = {(taint["key"], taint["effect"]) for taint in taints}
    new_taints = [taint for taint in taints if wanted.get((taint["key"], taint["effect"]), True)]
    new_taints += [{"key": key, "effect": effect} for (key, effect), on in wanted.items()
                   if on and (key, effect) not in present]
    labels = node["metadata"].get("labels", {})
    new_labels = {"kubernetes.io/hostname": node["metadata"]["name"][:63].rstrip("-."),
                  "kubernetes.io/os": "linux", "kubernetes.io/arch": "amd64", **labels}
    if (new_taints, new_labels) != (taints, labels):
        return {"metadata": {"labels": new_labels}, "spec": {"taints": new_taints}}
    return None


def was_marked_unready(pod):
    """This kubelet gives no reason for a pod's conditions."""
    return condition_of(pod, "ContainersReady") == "True" and any(
        (each["type"], each["status"]) == ("Ready", "False") and each.get("reason")
        for each in pod["status"]["conditions"])


def container_status(container, state):
    _, ready, activity, reason, exit_code = STATES[state]
    details = {
        "running": {"startedAt": timestamp()},
        "waiting": {"reason": reason,
                    "message": WAITING_MESSAGES.get(reason, "").format(**container)},
        "terminated": {"reason": reason, "exitCode": exit_code, "finishedAt": timestamp()},
    }[activity]
    return {"name": container["name"], "image": container["image"], "imageID": "", "ready": ready,
            "started": activity == "running", "state": {activity: details},
            "restartCount": 5 if state == "CrashLoopBackOff" else 0}


def containers_summary(statuses):
    return [(each["ready"], activity, details.get("reason"))
            for each in statuses for activity, details in each["state"].items()]


def pod_status_patch(pod, state, addresses):
    status = pod["status"]
    phase, ready = STATES[state][:2]
    if phase == "Pending":
        phase = status["phase"]
    gates_open = all(condition_of(pod, gate["conditionType"]) == "True"
                     for gate in pod["spec"].get("readinessGates", []))
    conditions = changed_conditions(pod, {"PodScheduled": True, "Initialized": True,
                                          "ContainersReady": ready, "Ready": ready and gates_open})
    containers = [container_status(each, state) for each in pod["spec"]["containers"]]
    if not conditions and phase == status["phase"] and (
            containers_summary(containers)
            == containers_summary(status.get("containerStatuses", []))):
        return None
    address = status.get("podIP") or str(FIRST_POD_ADDRESS + next(addresses))
    return {"status": {"phase": phase, "conditions": conditions, "containerStatuses": containers,
                       "podIP": address, "podIPs": [{"ip": address}],
                       "startTime": status.get("startTime", timestamp())}}


class Queue:
    """Keys that are due at some time. A key waits at most once, for the earliest of its times."""

    def __init__(self):
        self.heap = []
        self.due = {}
        self.changed = threading.Condition()

    def put(self, key, delay=0):
        when = time.monotonic() + delay
        with self.changed:
            if when < self.due.get(key, math.inf):
                self.due[key] = when
                heapq.heappush(self.heap, (when, key))
                self.changed.notify()

    def get(self):
        with self.changed:
            while True:
                wait = self.heap[0][0] - time.monotonic() if self.heap else 3600
                if wait > 0:
                    self.changed.wait(wait)
                    continue
                when, key = heapq.heappop(self.heap)
                if self.due.get(key) == when:
                    del self.due[key]
                    return key


class Kubelet:
    def __init__(self, connect):
        self.connect = connect
        self.objects = {"nodes": {}, "pods": {}}
        self.queues = [Queue() for _ in range(WORKERS)]
        self.addresses = itertools.count()

    def run(self):
        for queue in self.queues:
            threading.Thread(target=self.work, args=[queue], daemon=True).start()
        threading.Thread(target=self.follow, args=["nodes", ""], daemon=True).start()
        self.follow("pods", "fieldSelector=spec.nodeName!%3D")

    def follow(self, kind, query):
        client = self.connect(timeout=None)
        while True:
            try:
                listing = json.loads(client.request("GET", f"/api/v1/{kind}?{query}"))
                listed = {self.remember(kind, each) for each in listing["items"]}
                for path in self.objects[kind].keys() - listed:
                    del self.objects[kind][path]
                version = listing["metadata"]["resourceVersion"]
                del listing
                for event in client.watch(
                        f"/api/v1/{kind}?{query}&watch=true&resourceVersion={version}"):
                    if event["type"] == "ERROR":
                        break
                    path = self.remember(kind, event["object"])
                    if event["type"] == "DELETED":
                        del self.objects[kind][path]
            except (ApiError, ValueError, *CONNECTION_ERRORS):
                time.sleep(RETRY_SECONDS)

    def remember(self, kind, resource):
        metadata = resource["metadata"]
        metadata.pop("managedFields", None)
        scope = f"/namespaces/{metadata['namespace']}" if kind == "pods" else ""
        path = f"/api/v1{scope}/{kind}/{metadata['name']}"
        old = self.objects[kind].get(path)
        same = old and old["metadata"]["uid"] == metadata["uid"]
        resource["timers"] = old["timers"] if same else {}
        self.objects[kind][path] = resource
        self.enqueue(kind, path)
        if kind == "nodes" and (not same or settings_of(old) != settings_of(resource)):
            for pod_path, pod in self.objects["pods"].copy().items():
                if pod["spec"]["nodeName"] == metadata["name"]:
                    self.enqueue("pods", pod_path)
        return path

    def enqueue(self, kind, path, delay=0):
        self.queues[hash(path) % WORKERS].put((kind, path), delay)

    def work(self, queue):
        client = self.connect()
        while True:
            kind, path = queue.get()
            resource = self.objects[kind].get(path)
            try:
                if resource:
                    tend = self.tend_node if kind == "nodes" else self.tend_pod
                    tend(client, path, resource)
            except CONNECTION_ERRORS:
                self.enqueue(kind, path, RETRY_SECONDS)
            except ApiError as error:
                # After 404 or 409, the watch brings the newer state.
                if error.code not in (404, 409):
                    print(path, error, file=sys.stderr)
                    self.enqueue(kind, path, 1)
            except (KeyError, ValueError) as error:
                print(f"{path}: bad {PREFIX} annotation: {error}", file=sys.stderr)

    @staticmethod
    def write(client, path, resource, patch):
        """Returns whether there was anything to write."""
        if patch:
            version = resource["metadata"]["resourceVersion"]
            patch.setdefault("metadata", {})["resourceVersion"] = version
            client.request("PATCH", path, patch)
        return bool(patch)

    def tend_node(self, client, path, node):
        if not self.write(client, f"{path}/status", node, node_status_patch(node)):
            self.write(client, path, node, node_patch(node))

    def tend_pod(self, client, path, pod):
        node = self.objects["nodes"].get(f"/api/v1/nodes/{pod['spec']['nodeName']}")
        if not node:
            return
        settings = {**settings_of(node), **settings_of(pod)}
        metadata = pod["metadata"]

        def has_passed(timer, default="0"):
            began = pod["timers"].setdefault(timer, time.monotonic())
            left = began + seconds(settings.get(timer, default)) - time.monotonic()
            if left > 0:
                self.enqueue("pods", path, left)
            return left <= 0

        def enter(state):
            if pod["status"]["phase"] in ("Succeeded", "Failed"):
                return False
            patch = pod_status_patch(pod, state, self.addresses)
            return self.write(client, f"{path}/status", pod, patch)

        def awaits_sync():
            """A kubelet corrects a condition that someone else wrote only at its next sync."""
            if settings.get("state", "Running") == "Running" and was_marked_unready(pod):
                return not has_passed("sync", default="10")
            return False

        if is_dead(node):
            if condition_of(pod, "Ready") == "True":
                patch = {"status": {"conditions": changed_conditions(pod, {"Ready": False})}}
                self.write(client, f"{path}/status", pod, patch)
        elif "deletionTimestamp" in metadata:
            # Whoever holds a finalizer, such as the Job controller, waits to see how the pod ended.
            if not has_passed("stop") or (metadata.get("finalizers") and enter("Failed")):
                return
            if metadata.get("deletionGracePeriodSeconds") != 0:
                client.request("DELETE", path, {"gracePeriodSeconds": 0,
                                                "preconditions": {"uid": metadata["uid"]}})
        elif settings.get("state") == "Manual":
            return
        elif pod["status"]["phase"] == "Pending" and not has_passed("start"):
            enter("ContainerCreating")
        elif has_passed("complete", default="never"):
            enter("Succeeded")
        elif not awaits_sync():
            pod["timers"].pop("sync", None)
            enter(settings.get("state", "Running"))


def main(port, ca_file, token_file):
    token = Path(token_file).read_text()
    Kubelet(lambda **options: Client(int(port), ca_file, token, **options)).run()


if __name__ == "__main__":
    main(*sys.argv[1:])
