"""A backup of many resources, beside the list that people save in its place."""

import os
from collections.abc import Callable
from pathlib import Path

from measure import compare
from scene import Scene, crd_name, resource, resources_path


def backup(directory: Path, scaled: Callable[[int], int]) -> None:
    """A backup never replaces a file, so each run names its own, in the working directory."""
    count = scaled(20000)
    start = Path.cwd()
    with Scene(directory, "--bare") as scene:
        scene.create_crds(1)
        scene.create_all(resources_path(0), (resource(0, f"r{n}") for n in range(count)))
        os.chdir(directory)
        try:
            compare(scene, f"crdorphans `backup`, {count:,} resources",
                    ["crdorphans", "backup", crd_name(0)],
                    ["get", crd_name(0), "-A", "-o", "json"], runs=3)
        finally:
            os.chdir(start)
