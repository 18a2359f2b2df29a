#!/usr/bin/env python3
"""Mimics krew's `install --manifest M --archive A` and `uninstall NAME`, and its index's checks.

It is stricter than krew in two ways. It refuses unknown fields, which krew ignores. It also
refuses what our manifests do not use (`files`, `matchExpressions`, zip archives), so as not to
pass anything unchecked.
"""

import argparse
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

API_VERSION = "krew.googlecontainertools.github.com/v1alpha2"
KNOWN_ARCHITECTURES = {"linux": ("386", "amd64", "arm", "arm64"), "darwin": ("amd64", "arm64")}
KNOWN_PLATFORMS = [{"os": system, "arch": arch}
                   for system in KNOWN_ARCHITECTURES for arch in KNOWN_ARCHITECTURES[system]]
SEMANTIC_VERSION = r"v(0|[1-9]\d*)(\.(0|[1-9]\d*)){2}(-[\w.-]+)?(\+[\w.-]+)?"


def require(condition, complaint):
    if not condition:
        sys.exit(f"krew: {complaint}")


def require_fields(mapping, required, optional=()):
    for field in required:
        require(mapping.get(field), f"{field} is missing or empty")
    for field in mapping:
        require(field in (*required, *optional), f"unknown field {field}")


def read_manifest(path):
    """kubectl has the YAML parser that krew has."""
    return json.loads(subprocess.check_output(
        ["kubectl", "patch", "--local", "-f", path, "--type=merge", "-p", "{}", "-o", "json"]))


def matches(platform, machine):
    return platform["selector"]["matchLabels"].items() <= machine.items()


def validate_platform(platform):
    require_fields(platform, ["uri", "sha256", "bin", "selector"])
    require(re.fullmatch("[0-9a-f]{64}", platform["sha256"]), "sha256 is not 64 hex digits")
    require_fields(platform["selector"], ["matchLabels"])
    require_fields(platform["selector"]["matchLabels"], [], ["os", "arch"])
    require(any(matches(platform, machine) for machine in KNOWN_PLATFORMS),
            "a selector matches no known platform")


def validate(manifest, file_name):
    require_fields(manifest, ["apiVersion", "kind", "metadata", "spec"])
    require(manifest["apiVersion"] == API_VERSION, "wrong apiVersion")
    require(manifest["kind"] == "Plugin", "wrong kind")
    name, spec = manifest["metadata"]["name"], manifest["spec"]
    require(re.fullmatch(r"[\w-]+", name), "the name is not safe")
    require(file_name == f"{name}.yaml", "the file is not named for the plugin")
    require_fields(spec, ["version", "shortDescription", "description", "platforms"],
                   ["homepage", "caveats"])
    require(re.fullmatch(SEMANTIC_VERSION, spec["version"]), "the version is not v and semantic")
    require(not re.search("[\r\n]", spec["shortDescription"]), "shortDescription is not one line")
    for platform in spec["platforms"]:
        validate_platform(platform)
    for machine in KNOWN_PLATFORMS:
        require(sum(matches(platform, machine) for platform in spec["platforms"]) <= 1,
                f"two selectors match {machine}")


def unpack(archive, store):
    with tarfile.open(archive, "r:gz") as tar:
        for entry in tar:
            require(not entry.name.startswith(("/", "\\")) and ".." not in entry.name,
                    f"{entry.name} leaves the archive")
            require(entry.isfile() and "/" not in entry.name, f"{entry.name} is not a plain file")
            (store / entry.name).write_bytes(tar.extractfile(entry).read())
            (store / entry.name).chmod(entry.mode)


def open_root():
    """krew takes anything in bin/, when there is no receipt, for the work of a version 0.2."""
    root = Path(os.environ["KREW_ROOT"]).resolve()
    for directory in ("bin", "receipts"):
        (root / directory).mkdir(parents=True, exist_ok=True)
    require(os.listdir(root / "receipts") or not os.listdir(root / "bin"), "krew home outdated")
    return root


def link_of(name, root):
    return root / "bin" / f"kubectl-{name.replace('-', '_')}"


def install(manifest, archive, root, machine):
    name, spec = manifest["metadata"]["name"], manifest["spec"]
    platform = next((each for each in spec["platforms"] if matches(each, machine)), None)
    require(platform, f"no platform matches {machine}")
    require(hashlib.sha256(archive.read_bytes()).hexdigest() == platform["sha256"],
            "the archive's checksum does not match")
    store = root / "store" / name / spec["version"]
    store.mkdir(parents=True)
    unpack(archive, store)
    require((store / platform["bin"]).is_file(), "bin is not among the installed files")
    require((store / "LICENSE").is_file(), "no licence is among the installed files")
    link_of(name, root).symlink_to(store / platform["bin"])
    (root / "receipts" / f"{name}.yaml").write_text(json.dumps(manifest))
    print(spec.get("caveats", ""), end="")


def uninstall(name, root):
    link_of(name, root).unlink()
    shutil.rmtree(root / "store" / name)
    (root / "receipts" / f"{name}.yaml").unlink()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    command = commands.add_parser("install")
    command.add_argument("--manifest", type=Path, required=True)
    command.add_argument("--archive", type=Path, required=True)
    commands.add_parser("uninstall").add_argument("names", nargs="+")
    options = parser.parse_args()
    root = open_root()
    if options.command == "uninstall":
        for name in options.names:
            uninstall(name, root)
        return
    manifest = read_manifest(options.manifest)
    validate(manifest, options.manifest.name)
    machine = {"os": os.environ.get("KREW_OS", "linux"), "arch": os.environ["KREW_ARCH"]}
    install(manifest, options.archive, root, machine)


if __name__ == "__main__":
    main()
