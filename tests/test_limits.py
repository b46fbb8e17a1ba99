"""Input past each stated limit, or without end, is refused with little memory and CPU time."""
import pytest

from harness import PMUTOP, TESTS, run

# A sanitizer cannot run under a limit on its address space.
pytestmark = pytest.mark.slow
CAPPED = ["prlimit", f"--as={256 << 20}", "--cpu=5"]
HEADER = f"head -n 1 {TESTS}/recordings/format-1.jsonl"
OBJECTS = "yes '{},' | tr -d '\\n' | head -c"
COLUMN = "[set]\ncommon = no\n[events]\nf = page-faults\n[column c]\nformula = "


@pytest.mark.parametrize("text, limit", [
    ("; comment\n" * 110000, "1 MiB"), (COLUMN + "f + " * 1100 + "f", "4096 bytes"),
    (COLUMN + "f\n" + "  + f\n" * 100000, "4096 bytes"), (COLUMN + "(" * 2000 + "f", "64 levels"),
    ("[set]\n[events]\n" + "".join(f"e{n} = r{n:04x}\n" for n in range(50000)), "64"),
    ("[set]\n" + "".join(f"[column c{n}]\nformula = 1\n" for n in range(30000)), "64"),
], ids=["file", "line", "continued-line", "nesting", "events", "columns"])
def test_a_set_file(tmp_path, text, limit):
    (tmp_path / "big.ini").write_text(text)
    assert limit in run(CAPPED, PMUTOP, "-s", tmp_path / "big.ini", status=2).stderr


@pytest.mark.parametrize("arguments, limit", [
    (["-s", "/dev/zero"], "1 MiB"), (["--cpu-file", "/dev/zero"], "1 MiB"),
    (["replay", "/dev/zero"], "64 MiB"), (["-e", ",".join(f"r{n:x}" for n in range(20000))], "64"),
    (["-e", "{" * 100000], "{"), (["-e", "x" * 100000], "event"),
    (["--max-series", 100001], "100000"),
], ids=["set", "cpu-file", "recording", "events", "braces", "event-name", "series"])
def test_an_argument(arguments, limit):
    assert limit in run(CAPPED, PMUTOP, arguments, status=2).stderr


@pytest.mark.parametrize("line, cause", [
    ("cat /dev/zero", "64 MiB"), ("yes '[' | tr -d '\\n' | head -c 60M; echo", "damaged"),
    (f"""printf '{{"type":"tick","rows":[['; {OBJECTS} 60M; echo""", "damaged"),
    (f"""printf '{{"type":"header","x":['; {OBJECTS} 3M; echo""", "damaged"),
], ids=["endless", "nested", "wide-tick", "wide-header"])
def test_a_recorded_line(line, cause):
    result = run(
        "sh", "-c", f'({HEADER}; {line}) | "$@" replay - -o /dev/null', "sh", CAPPED, PMUTOP,
        status=2)
    assert cause in result.stderr and ":2: " in result.stderr
