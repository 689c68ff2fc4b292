"""The frames a second that `mdtug watch` delivers, and what that takes of it and of the run.

    PYTHONPATH=build/python:tests/support:tests/watch python tests/bench/watch_frames.py

The engine is a stand-in that posts still water and sleeps, so the processors are left to mdtug.
"""

import multiprocessing
import os
import time
from pathlib import Path

import mdtug
import numpy as np
from watching import Page, watching

STEP_S, SPAN_S = 0.002, 8
ROWS = [
    (100_002, "all"),
    (100_002, "pbwithin 15 of index 0"),
    (1_000_002, "index < 100002"),
    (1_000_002, "all"),
]


def engine(count, hook_s, steps):
    waters = count // 3
    box = (waters / 0.0334) ** (1 / 3)
    oxygens = np.random.default_rng(1).uniform(-box, box, (waters, 1, 3))
    x = (oxygens + np.array([[0, 0, 0], [0.96, 0, 0], [-0.24, 0.93, 0]])).reshape(-1, 3)
    first = 3 * np.arange(waters)
    with mdtug.Hook(
        "bench",
        count,
        masses=np.tile([16, 1, 1], waters),
        names=["OH2", "H1", "H2"] * waters,
        resnames=["TIP3"] * count,
        resids=np.arange(count) // 3,
        bonds=np.concatenate([np.c_[first, first + 1], np.c_[first, first + 2]]),
    ) as hook:
        hook.set_arrays(x, np.zeros_like(x))
        while True:
            start = time.perf_counter()
            hook.post(steps.value, box * np.eye(3))
            hook.collect()
            hook_s.value += time.perf_counter() - start
            steps.value += 1
            time.sleep(STEP_S)


def processor_s(process):
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def count_frames(page, seconds):
    """Without decoding them, which is the browser's part."""
    end, frames, size = time.monotonic() + seconds, 0, 0
    while time.monotonic() < end:
        data = page.socket.recv()
        size += len(data)
        if isinstance(data, bytes) and data[0] == 2:
            frames += 1
            page.send("drawn")
    return frames, size


def measure(count, select):
    hook_s, steps = multiprocessing.RawValue("d"), multiprocessing.RawValue("q")
    run = multiprocessing.Process(target=engine, args=(count, hook_s, steps))
    run.start()
    try:
        with watching("bench") as watch, Page(watch, "bench") as page:
            page.show("atoms", select, "none")
            count_frames(page, 2)
            server_s, engine_s = processor_s(watch.process), hook_s.value
            frames, size = count_frames(page, SPAN_S)
            server_s, engine_s = processor_s(watch.process) - server_s, hook_s.value - engine_s
    finally:
        run.terminate()
        run.join()
    print(
        f"| {count:,} | `{select}` | {frames / SPAN_S:.0f} | {size / SPAN_S / 1e6:.1f} | "
        f"{1e3 * server_s / frames:.1f} | {1e3 * engine_s / frames:.1f} |"
    )


if __name__ == "__main__":
    print("| Atoms | Shown | Frames/s | MB/s | Server, ms a frame | Engine, ms a frame |")
    for row in ROWS:
        measure(*row)
