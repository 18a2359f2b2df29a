"""nsaudit on a repository of many roots, beside rendering those roots one after another."""

import json
from pathlib import Path
from typing import Any, Callable

from measure import measure, median, print_row
from scene import Scene, workload

RENDER_EACH = 'for root in "$1"/apps/*; do kubectl kustomize "$root"; done'
RENDER_SIDE_BY_SIDE = 'printf "%s\\0" "$1"/apps/* | xargs -0 -n 1 -P "$(nproc)" kubectl kustomize'


def write(path: Path, *documents: dict[str, Any]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n---\n".join(map(json.dumps, documents)))


def flux_kustomization(name: str) -> dict[str, Any]:
    return {"apiVersion": "kustomize.toolkit.fluxcd.io/v1", "kind": "Kustomization",
            "metadata": {"name": name, "namespace": "flux-system"},
            "spec": {"path": f"./apps/{name}", "targetNamespace": name,
                     "sourceRef": {"kind": "GitRepository", "name": "flux-system"}}}


def write_repository(top: Path, count: int) -> None:
    """Each application is an overlay of one base, and calls the next application's Service."""
    write(top / "base/kustomization.yaml", {"resources": ["web.yaml"]})
    write(top / "base/web.yaml",
          {**workload("web", 1), "apiVersion": "apps/v1", "kind": "Deployment"},
          {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "web"}})
    names = [f"app{number}" for number in range(count)]
    for name, peer in zip(names, names[1:] + names[:1]):
        write(top / "apps" / name / "kustomization.yaml", {
            "resources": ["../../base"], "namePrefix": f"{name}-",
            "configMapGenerator": [{"name": "peer", "literals": [f"url={peer}-web.{peer}.svc"]}]})
    write(top / "clusters/prod/apps.yaml", *map(flux_kustomization, names))


def repository(directory: Path, scaled: Callable[[int], int]) -> None:
    count = scaled(200)
    with Scene(directory, "--bare") as scene:
        top = directory / "repository"
        write_repository(top, count)
        commands = (["kubectl-nsaudit", "--repo", str(top), "--strict"],
                    ["bash", "-ec", RENDER_EACH, "-", str(top)],
                    ["bash", "-ec", RENDER_SIDE_BY_SIDE, "-", str(top)])
        turns = [[measure(scene, command) for command in commands] for _ in range(3)]
        ours, theirs, floor = map(median, zip(*turns))
        print_row(f"nsaudit `--repo`, {count} roots", ours, theirs, floor.wall)
