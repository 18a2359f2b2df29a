#!/usr/bin/env python3
"""Fails if the plugins have lost anything that the lists and samples in released/ hold.

usage: released.py flags
       released.py codes
       released.py runs DIRECTORY SECTION...
       released.py stored SAMPLE FILE

A list has sections, each under a [heading]. A row is a name, and then words that must all stay
true of it. New rows and new words pass, and new rows are printed, to be listed at a release.
"""

import json
import re
import subprocess
import sys
from pathlib import Path

RELEASED = Path(__file__).parent / "released"
TYPES = {str: "string", bool: "boolean", int: "integer", float: "fraction", type(None): "null"}


def read_list(name):
    """Returns {heading: {row's name: words}}."""
    sections = {}
    for line in (RELEASED / name).read_text().splitlines():
        if line.startswith("["):
            rows = sections.setdefault(line.strip("[]"), {})
        elif line and not line.startswith("#"):
            key, *words = line.split()
            rows.setdefault(key, []).extend(words)
    return sections


def compare(title, listed, found):
    """Returns a complaint for each listed row that is gone or has changed."""
    for key in sorted(found.keys() - listed.keys()):
        print(f"not listed yet: [{title}] {key} {' '.join(found[key])}")
    complaints = []
    for key, words in listed.items():
        if key not in found:
            complaints.append(f"[{title}] {key} is gone")
            continue
        lost = [word for word in words if word not in found[key]]
        if lost:
            complaints.append(f"[{title}] {key} lost {' '.join(lost)}; "
                              f"it has {' '.join(found[key])}")
    return complaints


def run(command, *words):
    """Returns what a command such as "crdorphans scan" prints on stdout."""
    return subprocess.run([*f"kubectl-{command}".split(), *words], stdin=subprocess.DEVNULL,
                          capture_output=True, text=True).stdout


def flags_in_manual(command):
    """The manual is printed from the parser's own tables. A command's flag hides a shared one."""
    page = run(command.split()[0], "__manual").replace("\\", "")
    headings = (f"kubectl {command}", "OPTIONS", "GENERAL OPTIONS", "CONNECTION OPTIONS")
    entry = re.compile(r"^\.B (?:(-.), )?(--[\w-]+)(.?).*\n(.*)", re.MULTILINE)
    forms = {"": "switch", " ": "value", "[": "optional-value"}
    flags = {}
    for section in re.split(r"^\.S[HS] ", page, flags=re.MULTILINE):
        if section.partition("\n")[0] not in headings:
            continue
        for letter, name, after_name, description in entry.findall(section):
            default = re.search(r"\(default (\S+)\)$", description)
            words = [letter] if letter else []
            words += [forms[after_name], f"default={default[1]}" if default else "no-default"]
            flags.setdefault(name, words)
    return flags


def choices_of(command, flag):
    plugin, *subcommand = command.split()
    *choices, _directive = run(plugin, "__complete", *subcommand, f"{flag}=").splitlines()
    return [json.dumps(choice) for choice in choices]


def spellings_of(flag, words):
    """Returns arguments that give the flag in each listed way."""
    values = [json.loads(word) for word in words if word.startswith('"')]
    values += [word.partition("=")[2] for word in words if word.startswith("example=")]
    arguments = []
    for name in [flag] + [word for word in words if word.startswith("-")]:
        if "value" in words:
            arguments += [name, values[0] if values else "text"]
        else:
            arguments += [name]
        if "switch" in words:
            arguments += [f"{name}=false"]
        arguments += [f"{name}={value}" for value in values]
    return arguments


def check_parser(command, listed):
    """A run reports only its first mistake. So if that is the last word, the rest was accepted."""
    arguments = []
    for flag, words in listed.items():
        if flag not in ("--help", "--version"):
            arguments += spellings_of(flag, words)
    message = json.loads(run(command, *arguments, "-ojson", "--zzz"))["findings"][0]["message"]
    return [] if "--zzz" in message else [f"[{command}] refuses a listed flag: {message}"]


def check_flags():
    sections = read_list("flags.txt")
    shared = sections.pop("every command")
    complaints = []
    for command, own in sections.items():
        listed = {**shared, **own}
        found = flags_in_manual(command)
        documented = {}
        for flag, words in listed.items():
            if "hidden" in words:
                continue
            documented[flag] = [word for word in words if not word.startswith("example=")]
            if flag in found and any(word.startswith('"') for word in words):
                found[flag] += choices_of(command, flag)
        complaints += compare(command, documented, found) + check_parser(command, listed)
    return complaints


def check_codes():
    sections = read_list("codes.txt")
    shared = sections.pop("every plugin")
    complaints = []
    for plugin, own in sections.items():
        found = {}
        for line in run(plugin, "__codes").splitlines():
            code, severity, unchecked, cannot_allow = line.split("\t")[1:5]
            found[code] = [severity, "checked" if unchecked == "-" else "unchecked",
                           "can-allow" if cannot_allow == "-" else "cannot-allow"]
        complaints += compare(plugin, {**shared, **own}, found)
    return complaints


def walk(value, path=""):
    """Yields the path and value of each scalar. The path shows the objects and arrays above it."""
    if isinstance(value, dict):
        for key, child in value.items():
            yield from walk(child, f"{path}.{key}")
    elif isinstance(value, list):
        for child in value:
            yield from walk(child, f"{path}[]")
    else:
        yield path, value


def fields_of(files):
    """Returns {path: [type, value...]}. A field that has two types gets one word for both."""
    types, values = {}, {}
    for file in files:
        for path, value in walk(json.loads(Path(file).read_text())):
            types.setdefault(path, set()).add(TYPES[type(value)])
            values.setdefault(path, set())
            if " " not in str(value):
                values[path].add(json.dumps(value))
    return {path: ["|".join(sorted(types[path])), *sorted(values[path])] for path in types}


def rows_under(name, headings):
    sections = read_list(name)
    rows = {}
    for heading in headings:
        for key, words in sections[heading].items():
            rows.setdefault(key, []).extend(words)
    return rows


def check_runs(directory, *headings):
    """The directory has NAME.json and NAME.status for each run."""
    documents = sorted(Path(directory).glob("*.json"))
    endings = {}
    for document in documents:
        result = json.loads(document.read_text()).get("result", "-")
        endings[document.stem] = [document.with_suffix(".status").read_text().strip(), result]
    complaints = []
    for name, found in ("exit-codes.txt", endings), ("json-fields.txt", fields_of(documents)):
        complaints += compare(headings[0], rows_under(name, headings), found)
    return complaints


def shape_of(file):
    """The keys and types of a stored format, and its version, less the server's sets of fields."""
    shape = {}
    for path, words in fields_of([file]).items():
        if path in (".version", ".crdorphansRescue.formatVersion"):
            shape[path] = words
        elif ".fieldsV1." not in path:
            shape[path] = words[:1]
    return shape


def check_stored(sample, file):
    return compare(Path(sample).name, shape_of(sample), shape_of(file))


def main():
    checks = {"flags": check_flags, "codes": check_codes, "runs": check_runs,
              "stored": check_stored}
    if len(sys.argv) < 2 or sys.argv[1] not in checks:
        sys.exit(__doc__)
    complaints = checks[sys.argv[1]](*sys.argv[2:])
    if complaints:
        sys.exit("\n".join(["This breaks docs/compatibility.md:", *complaints]))


if __name__ == "__main__":
    main()
