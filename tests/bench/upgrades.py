"""The check of a CRD upgrade that takes a field from every resource, at two sizes."""

import json
from collections.abc import Callable
from pathlib import Path

from measure import compare
from scene import Scene, crd, crd_name, resource, resources_path


def upgrade(directory: Path, scaled: Callable[[int], int]) -> None:
    """The two rows show how memory grows with the number of resources."""
    with Scene(directory, "--bare") as scene:
        scene.create_crds(1, fields=20)
        file = directory / "new-crd.json"
        file.write_text(json.dumps(crd(0, fields=19)))
        stored = 0
        for count in scaled(2000), scaled(20000):
            scene.create_all(resources_path(0),
                             (resource(0, f"r{number}") for number in range(stored, count)))
            stored = count
            compare(scene, f"crdorphans `impact --upgrade-to`, {count:,} resources",
                    ["crdorphans", "impact", "--upgrade-to", str(file)],
                    ["get", crd_name(0), "-A", "-o", "json"], runs=3, status=1)
