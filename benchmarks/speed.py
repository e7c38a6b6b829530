"""Time every public call beside its peer, after checking that both give the same answer."""

import io
import json
import os
import platform
import re
import subprocess
import sys
import time
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import cv2
import numba
import numpy as np
from races import CASES, SUBJECTS
from races.inputs import Inputs
from races.race import Peer
from report import parser, publish, publish_text
from threadpoolctl import threadpool_limits

from lbpspectral.arrays.threads import spread, worker_count

# Once glibc has freed so large a block, it keeps smaller ones for reuse. Without that, the first
# rows would charge NumPy's temporaries for fresh pages, and the later ones not.
_LARGE_BLOCK = 31 * 2**20
AVX2 = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+fma,+bmi,+bmi2,+popcnt,+lzcnt"}


def wait_until_idle(interval=0.01, longest=0.5):
    """BLAS's threads spin for a tenth of a second after a call, and take a core from the next."""
    for _ in range(round(longest / interval)):
        before = time.process_time()
        time.sleep(interval)
        if time.process_time() - before < interval / 10:
            return


def run(case, inputs):
    """Our best time, and each peer's for the same work."""
    race = case.make(inputs)
    race.check()
    sides = {"ours": Peer(race.ours), **race.peers}
    best = dict.fromkeys(sides, float("inf"))
    deadline = time.perf_counter() + (0 if inputs.tiny else 1.5)
    turns = 0
    while turns < (1 if inputs.tiny else 2) or time.perf_counter() < deadline:
        turns += 1
        for name, side in sides.items():
            if case.all_cores and not inputs.tiny:
                wait_until_idle()
            # A quick call is repeated, since its first run after the other side finds cold caches.
            until = time.perf_counter() + 0.03
            while (start := time.perf_counter()) < until:
                result = side.run()
                seconds = result if race.is_self_timed else time.perf_counter() - start
                best[name] = min(best[name], seconds / side.share)
                del result
    return best


def measure(cases, inputs):
    for case in cases:
        threads = worker_count(None) if case.all_cores else 1
        cv2.setNumThreads(threads)
        silence = io.StringIO()
        with threadpool_limits(threads), redirect_stdout(silence), redirect_stderr(silence):
            (times,) = spread(lambda case: run(case, inputs), [case], threads)
        ratios = [f"{ratio(own / times['ours'])} {name}" for name, own in list(times.items())[1:]]
        figures = f"{duration(times['ours']):>9}  {case.call}, {case.input}"
        print(f"{figures}: {', '.join(ratios)}", file=sys.stderr)
        yield times


def duration(seconds):
    scale, unit = next(
        pair for pair in ((1, "s"), (1e3, "ms"), (1e6, "µs")) if seconds * pair[0] >= 1
    )
    return f"{seconds * scale:.3g} {unit}"


def ratio(value):
    decimals = 0 if value >= 10 else 2 if value >= 0.01 else 3
    return f"{value:.{decimals}f}×"


def hardware():
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    model = next(
        (line.split(": ")[1] for line in lines if "model name" in line), platform.machine()
    )
    wide = ", AVX-512" if any("avx512f" in line for line in lines) else ""
    software = f"Python {platform.python_version()}, Numba {numba.__version__}"
    return f"{model}{wide}, {worker_count(None)} cores; {software}"


def main(arguments=None):
    options = parser(__doc__)
    options.add_argument("--tiny", action="store_true", help="only check that everything runs")
    options.add_argument("-k", default="", help="only rows that match this regular expression")
    options.add_argument(
        "--avx2", action="store_true", help="add a column with our kernels held to AVX2"
    )
    options.add_argument("--json", action="store_true", help="print bare numbers")
    options = options.parse_args(arguments)
    np.ones(_LARGE_BLOCK, np.uint8)
    cases = [case for case in CASES if re.search(options.k, f"{case.call}, {case.input}")]
    results = list(measure(cases, Inputs(options.data, options.tiny)))
    if options.json:
        return print(json.dumps(results))
    runs = [results]
    if options.avx2:
        command = [sys.executable, __file__, "--json", "-k", options.k, *["--tiny"] * options.tiny]
        command += ["--data", options.data] if options.data else []
        runs.append(json.loads(subprocess.check_output(command, env=os.environ | AVX2)))

    header = ["Call", "Input", "Time", "Peer", "Times faster", *["With AVX2"] * options.avx2]
    publish_text(options, "speed-hardware", f"Measured on: {hardware()}.")
    for subject, own_cases in SUBJECTS.items():
        measured = [own for own in zip(cases, *runs) if own[0] in own_cases]
        if measured:
            publish(
                options, f"speed-{subject}", header, [row for own in measured for row in rows(*own)]
            )


def rows(case, *runs):
    """One for each peer, the fastest first."""
    times = runs[0]
    lead = [case.call, case.input, duration(times["ours"])]
    for peer in sorted(list(times)[1:], key=times.get):
        yield [*lead, peer, *(ratio(own[peer] / own["ours"]) for own in runs)]
        lead = [""] * len(lead)


if __name__ == "__main__":
    main()
