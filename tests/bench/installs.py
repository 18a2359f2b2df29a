"""crdwait --apply beside a loop of kubectl apply, on a shuffled bundle of several operators."""

import contextlib
import gzip
import json
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import stand_ins
from measure import measure, median, print_row
from recorder import replay_command
from scene import GROUP, Scene, crd, pod_template, resource, workload

OPERATORS = 4
RBAC = "rbac.authorization.k8s.io"
FOUNDATION = "Namespace", "CustomResourceDefinition"
RETRY_LOOP = 'until kubectl apply --server-side -f "$0" 2>/dev/null; do :; done'
RESOURCES = Path(__file__).resolve().parents[1] / "e2e" / "crdwait" / "corpus-resources.yaml"

Bundle = Callable[[Scene], list[dict]]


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


def poll(condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + 600
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError("the floor's operators or types did not come up")
        time.sleep(0.05)


def floor(scene: Scene, objects: list[dict]) -> float:
    """The three waves with no check and no webhook, and the cluster's time to start the pods."""
    first = [each for each in objects if each["kind"] in FOUNDATION]
    last = [each for each in objects if each["metadata"].get("namespace") == "default"]
    second = [each for each in objects if "webhooks" not in each and each not in first + last]
    started = time.monotonic()
    if not send_at_once(scene, first) or not send_at_once(scene, second):
        raise RuntimeError("the floor could not apply the operators")
    poll(lambda: all(each["status"].get("availableReplicas")
                     for each in scene.request("GET", "/apis/apps/v1/deployments")["items"]))
    poll(lambda: send_at_once(scene, last, "&dryRun=All"))
    send_at_once(scene, last)
    return time.monotonic() - started


@contextlib.contextmanager
def fresh_cluster(directory: Path, bundle: Bundle, seed: int) -> Iterator[tuple]:
    """Yields a scene with stand-ins for the operators, the bundle's objects, and its file."""
    with Scene(Path(tempfile.mkdtemp(dir=directory.parent)) / "cluster") as scene:
        objects, file = bundle(scene), scene.directory / "bundle.json"
        file.write_text(stand_ins.shuffled(objects, "bench", str(seed), scene.environment))
        with subprocess.Popen([stand_ins.__file__, "run", "bench"], env=scene.environment,
                              stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as operators:
            try:
                operators.stdout.readline()
                yield scene, objects, str(file)
            finally:
                operators.terminate()


def compare_installs(directory: Path, name: str, bundle: Bundle, seeds: int) -> None:
    """Each run is the first install in its cluster."""
    ours, theirs, floors = [], [], []
    for seed in range(seeds):
        with fresh_cluster(directory, bundle, seed) as (scene, objects, file):
            ours.append(measure(scene, ["kubectl-crdwait", "-f", file, "--apply", "--timeout=10m"]))
        with fresh_cluster(directory, bundle, seed) as (scene, objects, file):
            theirs.append(measure(scene, ["timeout", "10m", "bash", "-c", RETRY_LOOP, file]))
        with fresh_cluster(directory, bundle, seed) as (scene, objects, file):
            floors.append(floor(scene, objects))
    print_row(f"crdwait `--apply`, {name}, {len(objects)} objects", median(ours), median(theirs),
              statistics.median(floors))


def real_operators(scene: Scene) -> list[dict]:
    texts = [gzip.decompress(file.read_bytes()).decode()
             for file in sorted(Path(os.environ["CORPUS"]).glob("installs/*.yaml.gz"))]
    return stand_ins.json_objects(subprocess.check_output(
        ["kubectl", "label", "--local", "-f", "-", "of=bench", "-o", "json"], text=True,
        input="\n---\n".join([*texts, RESOURCES.read_text()]), env=scene.environment))


def install(directory: Path, scaled: Callable[[int], int]) -> None:
    """With CORPUS, there is a second line for its installs."""
    def made_up_operators(_: Scene) -> list[dict]:
        kinds = scaled(12)
        return [each for number in range(OPERATORS) for each in
                operator(f"operator{number}", range(number * kinds, (number + 1) * kinds))]

    compare_installs(directory, f"{OPERATORS} small operators", made_up_operators, scaled(3))
    if os.environ.get("CORPUS"):
        compare_installs(directory, "the corpus's installs", real_operators, scaled(3))
