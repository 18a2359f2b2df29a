"""Which request gets which fault. A rule reads like `503 on=write at=2 times=3 retry-after=1`."""

import math
import random
import re
import time

FAULTS = ("reset", "cut", "lost-reply", "silence", "stall", "html", "gone", "expired", "redirect",
          "latency", "hold", "shed")
SETTINGS = ("on", "match", "at", "times", "for", "chance", "retry-after", "seconds", "to")

# Patterns for `METHOD /path?query`.
WATCH = r"^GET .*[?&]watch=(true|1)\b"
PAGE = r"^GET .*[?&]continue=[^&]"
REQUEST_KINDS = {
    "any": "",
    "watch": WATCH,
    "page": PAGE,
    "write": r"^(POST|PUT|PATCH|DELETE) (?!/apis/auth[a-z]+\.k8s\.io/|.*[?&]dryRun=All)",
}
DEFAULT_TARGETS = {"gone": f"{WATCH}|{PAGE}", "hold": REQUEST_KINDS["write"]}


class Rule:
    def __init__(self, text, seed):
        faults, *words = text.split()
        self.faults = faults.split("|")
        self.settings = settings = dict(word.partition("=")[::2] for word in words)
        unknown = [fault for fault in self.faults
                   if fault not in FAULTS and not re.fullmatch(r"[45]\d\d", fault)]
        unknown += [key for key in settings if key not in SETTINGS]
        if settings.get("on", "any") not in REQUEST_KINDS:
            unknown.append(settings["on"])
        if unknown:
            raise ValueError(f"unknown word '{unknown[0]}' in the rule '{text}'")

        self.random = random.Random(f"{seed} {faults}")
        self.patterns = [re.compile(pattern) for pattern in (
            DEFAULT_TARGETS.get(faults, ""), REQUEST_KINDS[settings.get("on", "any")],
            settings.get("match", ""))]
        bounds = settings.get("at", "1").split("-")
        self.first = self.random.randint(int(bounds[0]), int(bounds[-1]))
        times = settings.get("times", "always" if settings.keys() & {"for", "chance"} else "1")
        self.left = math.inf if times == "always" else int(times)
        self.duration = float(settings.get("for", "inf"))
        self.chance = float(settings.get("chance", "1"))
        self.seen = 0
        self.deadline = math.inf

    def choose(self, request_line):
        """Counts the request if it matches. Returns the fault that it gets, or None."""
        if not all(pattern.search(request_line) for pattern in self.patterns):
            return None
        self.seen += 1
        if (self.seen < self.first or self.left == 0 or time.monotonic() > self.deadline
                or self.random.random() >= self.chance):
            return None
        self.left -= 1
        self.deadline = min(self.deadline, time.monotonic() + self.duration)
        return self.random.choice(self.faults)
