"""Every field that comes through the adapter to procps. tests/portability runs these on each."""
import os
from pathlib import Path

import pytest

from harness import HOSTILE_NAMES, WORKLOAD, Watch, export, release, status_kb

TASK = ["--collector", "task"]
# With no counters at all, even page faults come from /proc.
DENIED = [WORKLOAD, "deny", 1]


@pytest.mark.parametrize("name", HOSTILE_NAMES, ids=range(len(HOSTILE_NAMES)))
def test_identity_is_what_proc_says(workload, name):
    target = workload("name", name, "ready", "sleep", 0)
    [row] = export(TASK, "-s", "os", "-i", "-n", 1, "-d", "0.01").rows(pid=target.pid)
    start = int(Path(f"/proc/{target.pid}/stat").read_bytes().rpartition(b")")[2].split()[19])
    assert (row["comm"], row["ppid"], row["uid"], row["start"]) == (
        name.decode(errors="replace"), os.getpid(), os.geteuid(), start)


def test_a_process_adds_up_its_threads_and_a_zombie_has_exited(spawn, workload):
    target = workload("ready", "wait", "threads", 2, "faults", 1500, "spin", 100)
    watch = Watch(spawn, TASK, "-s", "os", "-p", target.pid, under=DENIED)
    release(target)
    stream = watch.finish(interrupt=False)
    counts = stream.total["counts"]
    assert 3000 <= counts["page_faults"] < 3050 and counts["major_faults"] == 0
    assert counts["user_time"] + counts["system_time"] == pytest.approx(2e8, rel=0.25)
    assert stream.rows()[-1]["exited"]


def test_children_that_were_waited_for_count_while_the_command_runs():
    stream = export("-s", "os", "-d", "0.1", "--", "sh", "-c", f"{WORKLOAD} faults 4000; sleep 0.6",
                    under=DENIED)
    assert 4000 <= sum(tick["total"]["counts"]["page_faults"] for tick in stream.ticks[:-1]) < 4600


@pytest.mark.slow
def test_reading_again_and_again_takes_no_more_memory(spawn, workload):
    targets = [workload("ready", "forever", "sleep", 5).pid for _ in range(20)]
    watch = Watch(spawn, TASK, "-s", "os", "-d", "0.01", "-p", ",".join(map(str, targets)))
    sizes = []
    for ticks in (60, 100):
        for _ in range(ticks):
            watch.tick()
        sizes.append(status_kb(watch.process.pid, "RssAnon"))
    assert sizes[1] < sizes[0] + 200
