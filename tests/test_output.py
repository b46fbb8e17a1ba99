"""Text, CSV and JSON."""
import csv
import io
import os
import re
import select
import subprocess
import unicodedata

import pytest

from harness import HOSTILE_NAMES, PMUTOP, WORKLOAD, Stream, eventually, export, pmutop, run

BRIEF = ["-s", "os", "-n", 2, "-d", "0.05"]


@pytest.fixture
def hostile(workload, collector):
    pids = [workload("name", name, "ready", "sleep", 0).pid for name in HOSTILE_NAMES]
    return [*collector, "-p", ",".join(map(str, pids))]


def has_controls(text):
    return any(unicodedata.category(c) in ("Cc", "Cs") or c == "\u202e"
               for c in text.replace("\n", ""))


def test_json_has_the_documented_shape(workload, collector):
    target = workload("ready", "forever", "faults", 10)
    stream = export(collector, BRIEF, "-p", target.pid)
    assert [line["type"] for line in stream.lines] == ["header", "tick", "tick", "summary"]
    assert stream.header["format"] == 1 and stream.header["collector"] == collector[1]
    assert {"host", "cpu", "mode", "set"} <= set(stream.header)
    assert {"name", "header", "unit", "formula", "help"} <= set(stream.header["columns"][0])
    tick = stream.ticks[0]
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", tick["time"])
    [row] = tick["rows"]
    assert {"pid", "start", "ppid", "comm", "user", "cgroup", "exited", "cpu_seconds", "counts",
            "metrics", "coverage", "estimated", "missing"} <= set(row)
    assert row["metrics"]["page_faults_rate"] == row["counts"]["page_faults"] / tick["seconds"]
    assert list(row["metrics"]) == [column["name"] for column in stream.header["columns"]]


def test_json_keeps_names_and_is_safe_to_print(hostile):
    text = pmutop(BRIEF, hostile, "--format", "json").stdout
    assert text.isascii() and not has_controls(text)
    names = {row["comm"] for row in Stream(text).rows()}
    assert names == {name.decode(errors="replace") for name in HOSTILE_NAMES}


def test_csv_is_strict_and_a_spreadsheet_sees_text(hostile):
    text = pmutop(BRIEF, hostile, "--format", "csv").stdout
    rows = list(csv.DictReader(io.StringIO(text), strict=True))
    assert len(rows) == 2 * len(HOSTILE_NAMES) == len(text.splitlines()) - 1
    assert not has_controls(text) and "'=cmd|\"x\",y" in [row["comm"] for row in rows]
    assert all(None not in row and row["kernel_percent"] == "" for row in rows[-3:])
    assert float(rows[-1]["cpu_percent"]) == 0


@pytest.mark.parametrize("locale", ["C.UTF-8", "C", "xx_XX.UTF-8"])
def test_text_has_no_controls_and_stays_aligned(hostile, locale):
    text = pmutop(BRIEF, hostile, env={**os.environ, "LC_ALL": locale}).stdout
    assert not has_controls(text) and text.isascii() == (locale != "C.UTF-8")
    heading = next(line for line in text.splitlines() if "COMMAND" in line)
    rows = [line for line in text.splitlines() if re.match(r" *\d+ [a-z]", line)]
    assert len(rows) == 2 * len(HOSTILE_NAMES)
    assert all(re.fullmatch(r"\S  \S", row[heading.index("COMMAND") - 3:][:4]) for row in rows)


def test_a_decimal_comma_changes_nothing(tmp_path):
    run("localedef", "-i", "de_DE", "-f", "UTF-8", tmp_path / "de_DE.UTF-8")
    german = {**os.environ, "LOCPATH": str(tmp_path), "LC_ALL": "de_DE.UTF-8"}
    assert run("/usr/bin/printf", "%.1f", 1, env=german).stdout == "1,0"
    stream = export("-s", "os", "-n", 1, "-d", "0,1", "-p", os.getpid(), env=german)
    assert stream.header["delay"] == 0.1
    text = pmutop(BRIEF, "--format", "csv", "-p", os.getpid(), env=german).stdout
    assert float(next(csv.DictReader(io.StringIO(text)))["seconds"]) > 0.04


def test_rows_are_sorted_by_the_chosen_column(workload):
    spinner = workload("ready", "forever", "spin", 1)
    faulter = workload("ready", "forever", "faults", 50, "sleep", 5)
    both = ["-s", "os", "-n", 1, "-d", "0.3", "-p", spinner.pid, "-p", faulter.pid]
    assert export(both).rows()[0]["pid"] == spinner.pid
    assert export(both, "--sort", "page_faults_rate").rows()[0]["pid"] == faulter.pid


def test_it_ends_when_the_reader_does_even_between_ticks(spawn, collector):
    process = spawn(PMUTOP, collector, "-s", "os", "-d", 3600,
                    "-p", os.getpid(), stderr=subprocess.PIPE)
    process.stdout.readline()
    process.stdout.close()
    assert process.wait(10) == 0 and not process.stderr.read()


def test_a_failed_write_is_status_1():
    assert "No space" in pmutop(BRIEF, "-o", "/dev/full", status=1).stderr
    assert "No such" in pmutop(BRIEF, "-o", "/no/such/file", status=1).stderr
    assert "No space" in pmutop("-o", "/dev/full", "-s", "os", "--", WORKLOAD, status=1).stderr
    with open("/dev/full", "w") as full:
        assert "No space" in pmutop("list", "sets", stdout=full, status=1).stderr


def test_what_was_written_before_the_disk_filled_is_whole(tmp_path, collector):
    path = tmp_path / "out"
    pmutop(collector, "-s", "os", "-d", "0.01", "--format", "json", "-p",
           os.getpid(), "-o", path, status=1, under=["prlimit", "--fsize=20000"])
    assert len(Stream(path.read_text()).ticks) > 3 and path.read_text().endswith("}\n")


def test_a_reader_that_has_stalled_does_not_keep_it_from_ending(spawn):
    process = spawn(PMUTOP, "-s", "os", "-i", "-d", "0.01", "--format", "json",
                    stderr=subprocess.PIPE)
    eventually(lambda: not select.select([], [open(f"/proc/{process.pid}/fd/1", "w")], [], 0)[1])
    process.terminate()
    assert process.wait(10) == 1 and b"stalled" in process.stderr.read()
