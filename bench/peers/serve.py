"""Be one contender: read calls as JSON lines, and answer with how long each took and its result."""

import json
import os
import pkgutil
import sys
import time

from bench.peers.contenders.base import Contender


def main(contender_class: str, dsn: str) -> None:
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # What a library prints is no answer.
    contender: Contender = pkgutil.resolve_name(f"bench.peers.contenders.{contender_class}")(dsn)
    print(json.dumps(dir(contender)), file=answers, flush=True)
    for line in sys.stdin:
        method, calls = json.loads(line)
        call, timed = getattr(contender, method), []
        for arguments in calls:
            start = time.perf_counter()
            result = call(*arguments)
            timed.append((time.perf_counter() - start, result))
        print(json.dumps(timed), file=answers, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
