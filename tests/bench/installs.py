"""crdwait --apply beside a loop of kubectl apply, on a shuffled bundle of several operators."""

import contextlib
import json
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import stand_ins
from measure import Cost, measure, median, print_row
from recorder import replay_command
from scene import GROUP, Scene, crd, pod_template, resource, workload

OPERATORS = 4
RBAC = "rbac.authorization.k8s.io"
FOUNDATION = "Namespace", "CustomResourceDefinition"
RETRY_LOOP = 'until kubectl apply --server-side -f "$0" 2>/dev/null; do :; done'


def named(api_version: str, kind: str, name: str, namespace: str = "", **fields: object) -> dict:
    metadata = {"name": name, **({"namespace": namespace} if namespace else {})}
    return {"apiVersion": api_version, "kind": kind, **fields, "metadata": metadata}


def permissions(name: str, plurals: list[str]) -> Iterator[dict]:
    yield named("v1", "ServiceAccount", name, name)
    for plural in plurals:
        yield named(f"{RBAC}/v1", "ClusterRole", plural, rules=[
            {"apiGroups": [GROUP], "resources": [plural, f"{plural}/status"], "verbs": ["*"]}])
        yield named(f"{RBAC}/v1", "ClusterRoleBinding", plural,
                    roleRef={"apiGroup": RBAC, "kind": "ClusterRole", "name": plural},
                    subjects=[{"kind": "ServiceAccount", "name": name, "namespace": name}])


def operator(name: str, kinds: range) -> Iterator[dict]:
    """Its CRDs, its Deployment and webhook, and one resource."""
    plurals = [f"kind{kind}s" for kind in kinds]
    template = pod_template(name)
    template["spec"]["serviceAccountName"] = name
    yield named("v1", "Namespace", name)
    yield from (crd(kind, 200) for kind in kinds)
    yield from permissions(name, plurals)
    yield named("apps/v1", "Deployment", name, name,
                spec={**workload(name, 1)["spec"], "template": template})
    yield named("v1", "Service", name, name,
                spec={"selector": {"app": name}, "ports": [{"port": 443}]})
    yield named("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", name, webhooks=[{
        "name": f"{name}.{GROUP}", "admissionReviewVersions": ["v1"], "sideEffects": "None",
        "clientConfig": {"service": {"namespace": name, "name": name}},
        "rules": [{"apiGroups": [GROUP], "apiVersions": ["v1"], "resources": plurals,
                   "operations": ["CREATE", "UPDATE"]}]}])
    yield {**resource(kinds[0], name), "metadata": {"name": name, "namespace": "default"}}


def path_of(each: dict) -> str:
    prefix = "/api" if each["apiVersion"] == "v1" else "/apis"
    namespace = each["metadata"].get("namespace")
    scope = f"/namespaces/{namespace}" if namespace else ""
    return (f"{prefix}/{each['apiVersion']}{scope}/{each['kind'].lower()}s/"
            f"{each['metadata']['name']}")


def send_at_once(scene: Scene, objects: list[dict], query: str = "") -> bool:
    chains = [[{"method": "PATCH", "path": f"{path_of(each)}?fieldManager=floor{query}",
                "contentType": "application/apply-patch+yaml", "body": json.dumps(each),
                "status": 201}] for each in objects]
    return not subprocess.run(replay_command(scene, chains), env=scene.environment,
                              stderr=subprocess.DEVNULL).returncode


def floor(scene: Scene, objects: list[dict]) -> float:
    """The three waves with no check at all, and the cluster's own time to start the operators."""
    resources = [each for each in objects if each["apiVersion"].startswith(GROUP)]
    first = [each for each in objects if each["kind"] in FOUNDATION]
    second = [each for each in objects if each not in first + resources]
    started = time.monotonic()
    if not send_at_once(scene, first) or not send_at_once(scene, second):
        raise RuntimeError("the floor could not apply the operators")
    while not send_at_once(scene, resources, "&dryRun=All"):
        if time.monotonic() > started + 600:
            raise TimeoutError("the operators did not start")
    send_at_once(scene, resources)
    return time.monotonic() - started


@contextlib.contextmanager
def fresh_cluster(directory: Path, kinds_each: int, seed: int) -> Iterator[tuple]:
    """Yields a scene with stand-ins for the operators, the bundle's objects, and its file."""
    objects = [each for number in range(OPERATORS) for each in operator(
        f"operator{number}", range(number * kinds_each, (number + 1) * kinds_each))]
    with Scene(Path(tempfile.mkdtemp(dir=directory.parent)) / "cluster") as scene:
        file = scene.directory / "bundle.json"
        file.write_text(stand_ins.shuffled(objects, "bench", str(seed), scene.environment))
        with subprocess.Popen([stand_ins.__file__, "run", "bench"], env=scene.environment,
                              stdout=subprocess.PIPE) as operators:
            try:
                operators.stdout.readline()
                yield scene, objects, str(file)
            finally:
                operators.terminate()


def install(directory: Path, scaled: Callable[[int], int]) -> None:
    """Each run is the first install in its cluster."""
    kinds_each = scaled(12)
    ours: list[Cost] = []
    theirs: list[Cost] = []
    floors = []
    for seed in range(scaled(3)):
        with fresh_cluster(directory, kinds_each, seed) as (scene, objects, file):
            ours.append(measure(scene, ["kubectl-crdwait", "-f", file, "--apply", "--timeout=10m"]))
        with fresh_cluster(directory, kinds_each, seed) as (scene, objects, file):
            theirs.append(measure(scene, ["bash", "-c", RETRY_LOOP, file]))
        with fresh_cluster(directory, kinds_each, seed) as (scene, objects, file):
            floors.append(floor(scene, objects))
    print_row(f"crdwait `--apply`, {OPERATORS} operators, {len(objects)} objects, shuffled",
              median(ours), median(theirs), sorted(floors)[len(floors) // 2])
