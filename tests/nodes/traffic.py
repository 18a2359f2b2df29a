"""Usage: traffic.py URL. Sends 50 requests a second until SIGTERM, and prints how many failed.

Each request has a connection of its own, and does not wait for the request before it.
"""

import http.client
import json
import signal
import sys
import threading
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor

INTERVAL = 1 / 50
PATIENCE = 10
opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def failure_of(url):
    try:
        with opener.open(url, timeout=PATIENCE) as reply:
            reply.read()
    except (OSError, http.client.HTTPException) as error:
        return str(error)
    return None


def main(url):
    stopped = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stopped.set())
    while failure_of(url):
        time.sleep(0.2)
    print("sending", file=sys.stderr, flush=True)
    requests = []
    start = time.monotonic()
    with ThreadPoolExecutor(max_workers=int(PATIENCE / INTERVAL)) as pool:
        while not stopped.is_set():
            requests.append(pool.submit(failure_of, url))
            time.sleep(max(start + len(requests) * INTERVAL - time.monotonic(), 0))
    failures = [each.result() for each in requests if each.result()]
    print(json.dumps({"sent": len(requests), "failed": len(failures),
                      "causes": sorted(set(failures))}))


if __name__ == "__main__":
    main(*sys.argv[1:])
