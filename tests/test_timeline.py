"""The command timeline: what it writes, and what it chooses when the user does not."""

import gzip
import json
import os
import re
import resource
import shutil
import signal
import subprocess
from collections import Counter, defaultdict
from decimal import Decimal

import pytest

import jobgen
from harness import BINARY, PARTS, ROOT, column, shared, stepscope, tables
from pytorch_traces import ALL_REDUCE, CLEAN, LOADER, ODD_TRACES, Trace, write_ranks


class Timeline:
    """Runs the command, and checks what a viewer needs: named tracks, on which slices nest."""

    def __init__(self, output, *arguments):
        self.tables = tables("timeline", *arguments, "-o", output, names=["timeline", "steps"])
        data = output.read_bytes()
        text = (gzip.decompress(data) if output.suffix == ".gz" else data).decode()
        events = json.loads(text, parse_float=Decimal)["traceEvents"]
        names = {
            (e["name"], e["pid"], e["tid"]): e["args"].get("name") for e in events if e["ph"] == "M"
        }
        self.processes = {key[1]: name for key, name in names.items() if key[0] == "process_name"}
        self.slices = [event for event in events if event["ph"] == "X"]
        open_ends = defaultdict(list)
        for each in self.slices:
            each["track"] = names["thread_name", each["pid"], each["tid"]]
            each["start"], each["end"] = (
                int(each["ts"] * 1000),
                int((each["ts"] + each["dur"]) * 1000),
            )
            ends = open_ends[each["pid"], each["tid"]]
            while ends and ends[-1] <= each["start"]:
                ends.pop()
            assert 0 <= each["start"] <= each["end"] <= (ends[-1] if ends else each["end"])
            ends.append(each["end"])
        self.events = [each for each in self.slices if each["track"] not in ("steps", "ledger")]

    def on(self, track):
        return [each for each in self.slices if each["track"] == track]

    def note(self, name):
        return next(
            (row["message"] for row in self.tables["diagnostics"] if row["id"] == name), None
        )

    def check_ledger(self):
        """The slices under each step add up to its row of `steps`."""
        expected = self.tables["steps"]
        assert len(self.on("steps")) == len(expected) > 0
        parts = self.on("ledger")[::-1]
        for step, row in zip(self.on("steps"), expected, strict=True):
            assert (step["pid"], step["args"].get("step")) == (row["rank"], row["step"])
            assert step["end"] - step["start"] == row["duration_ns"]
            sums = Counter()
            while parts and parts[-1]["pid"] == step["pid"] and parts[-1]["end"] <= step["end"]:
                part = parts.pop()
                assert part["start"] == step["start"] + sums.total()
                sums[part["name"] + "_ns"] += part["end"] - part["start"]
            assert sums == {name: row[name] for name in PARTS if row[name]}
        assert parts == []


@pytest.fixture
def timeline(tmp_path):
    return lambda *arguments: Timeline(tmp_path / "merged.json.gz", *arguments)


def microseconds(slices):
    return [(each["name"], each["ts"], each["ts"] + each["dur"]) for each in slices]


def test_a_step_is_drawn_with_its_events_and_its_parts(tmp_path, timeline):
    trace = Trace(host="node7").step(5, 0, 100).annotation(LOADER, 0, 20)
    trace.kernel("gemm", 30, 60, launch=21).kernel(ALL_REDUCE, 50, 90, launch=25, stream=20)
    drawn = timeline(trace.write(tmp_path))
    assert drawn.processes == {0: "rank 0 (node7)"}
    assert microseconds(drawn.on("steps")) == [("step 0", 0, 100)]
    assert microseconds(drawn.on("device (stream 7)")) == [("gemm", 30, 60)]
    assert microseconds(drawn.on("comm (stream 20)")) == [(ALL_REDUCE, 50, 90)]
    assert microseconds(drawn.on("ledger")) == [
        ("input_wait", 0, 20),
        ("idle", 20, 30),
        ("compute", 30, 60),
        ("other_comm", 60, 90),
        ("idle", 90, 100),
    ]
    launches = {each["bind_id"]: each["ts"] for each in drawn.events if each.get("flow_out")}
    arrows = [(launches[each["bind_id"]], each["ts"]) for each in drawn.events if "flow_in" in each]
    assert arrows == [(21, 30), (25, 50)]


def test_events_that_overlap_without_nesting_are_all_kept(tmp_path, timeline):
    trace = Trace().step(1, 0, 2000)
    for i in range(300):
        trace.kernel(f"k{i}", 10 + i, 1000 + i, launch=1).operator(f"op{i}", i, i + 2)
    drawn = timeline(trace.write(tmp_path))
    assert Counter(column(drawn.events, "name")) == Counter(column(trace.events, "name"))


def test_clocks_are_corrected(tmp_path, timeline):
    """Every rank leaves an all-reduce at once, though one host's clock is 40 ms ahead."""
    recording = jobgen.Recording(steps=3, gpus_per_host=2, host_offsets_ns={1: 40_000_000})
    jobgen.generate(jobgen.Job(jobgen.Layout(dp=4), recording=recording), tmp_path / "job")
    drawn = timeline(tmp_path / "job")
    ends = [
        [each["end"] for each in drawn.events if each["pid"] == rank and each["cat"] == "comm"]
        for rank in range(4)
    ]
    assert len(ends[0]) >= 3
    assert all(max(each) - min(each) < 50_000 for each in zip(*ends, strict=True))


@pytest.mark.parametrize(
    "path",
    [
        ROOT / "examples/slow-rank",
        ODD_TRACES / "dir_same_rank_two_windows",
        ODD_TRACES / "dir_same_rank_copy",
        ODD_TRACES / "odd_kernels_overlap.json",
        ODD_TRACES / "odd_zero_ts_step3.json",
        ODD_TRACES / "odd_huge_ts.json",
        ODD_TRACES / "bad_truncated_in_kernels.json",
        *sorted((ROOT / "tests/data/xplane").glob("*.pb*")),
    ],
    ids=lambda path: path.name,
)
def test_the_ledger_track_agrees_with_the_table(timeline, path):
    timeline(path).check_ledger()


def test_the_ledger_track_tells_the_axes_apart(tmp_path, timeline):
    job = jobgen.Job(jobgen.Layout(dp=2, tp=2, pp=2), recording=jobgen.Recording(steps=2))
    jobgen.generate(job, tmp_path / "job")
    drawn = timeline(tmp_path / "job")
    drawn.check_ledger()
    assert {"dp_wait", "tp_wait", "pp_wait"} <= set(column(drawn.on("ledger"), "name"))


@pytest.mark.parametrize(
    "name",
    [
        "ascend/ddp-level1",
        "ascend/ddp-level1-db",
        "nsight/fsdp-2gpu-window",
        "rocprof/mi350-kernels",
        "xplane/jax-tpu-v6e-4chip",
    ],
)
def test_the_ledger_track_agrees_in_every_format(timeline, name):
    timeline(shared("data/profiles") / name).check_ledger()


def test_chosen_steps_bring_what_they_launched_and_no_more(tmp_path, timeline):
    traces = [Trace(rank, 4) for rank in range(4)]
    for trace in traces:
        for n in range(4):
            trace.step(10 + n, 100 * n, 100 * n + 100)
            trace.kernel(f"k{n}", 100 * n + 60, 100 * n + 150, launch=100 * n + 1)
    (tmp_path / "job").mkdir()
    drawn = timeline(write_ranks(tmp_path / "job", traces), "--ranks", "0,2-3", "--steps", "1")
    for rank in (0, 2, 3):
        names = [each["name"] for each in drawn.slices if each["pid"] == rank]
        assert set(names) == {
            "step 1",
            "idle",
            "compute",
            "ProfilerStep#11",
            "cudaLaunchKernel",
            "k1",
        }
    counts = [(row["rank"], row["steps"], row["events"]) for row in drawn.tables["timeline"]]
    assert counts == [(0, 1, 3), (2, 1, 3), (3, 1, 3)]
    assert list(drawn.processes) == [0, 2, 3]


def test_a_large_job_shows_its_culprit_and_a_peer_on_each_axis(tmp_path, timeline):
    slow = jobgen.Fault(extra_compute={(29, step): 0.4 for step in range(9)})
    job = jobgen.Job(jobgen.Layout(dp=8, tp=4), fault=slow, recording=jobgen.Recording(steps=4))
    jobgen.generate(job, tmp_path / "job")
    drawn = timeline(tmp_path / "job", "--steps", "0")
    reasons = {row["rank"]: row["reason"] for row in drawn.tables["timeline"]}
    assert list(reasons) == list(drawn.processes)
    assert (len(reasons), reasons[29]) == (16, "slow_rank")
    peers = [rank for rank, reason in reasons.items() if reason == "peer of rank 29"]
    assert any(rank // 4 == 29 // 4 for rank in peers)
    assert any(rank % 4 == 29 % 4 for rank in peers)
    assert "16 of 32 ranks: rank 29 (slow_rank)" in drawn.note("timeline_ranks_chosen")
    whole = timeline(tmp_path / "job", "--steps", "0", "--ranks", "all")
    assert (len(whole.processes), whole.note("timeline_ranks_chosen")) == (32, None)


def test_a_long_recording_is_cut_to_the_steps_that_fit(tmp_path):
    path = tmp_path / "long.json"
    span = '{"ph":"X","cat":"%s","name":"%s","ts":%d,"dur":%d}'
    steps = [span % ("user_annotation", f"ProfilerStep#{n}", 10**6 * n, 10**6) for n in range(1, 4)]
    work = [span % ("cpu_op", "op", 10**6 + 5 * i, 5) for i in range(600_000)]
    path.write_text(f"[{','.join(steps + work)}]")
    answer = tables("timeline", path, "-o", os.devnull)
    assert [(row["steps"], row["events"]) for row in answer["timeline"]] == [(2, 400_002)]
    assert "timeline_steps_chosen" in column(answer["diagnostics"], "id")


@pytest.mark.parametrize(
    ("option", "message"),
    [
        *((f"--ranks={value}", "expected all") for value in ["", "x", "3-1", "-1", "1-", "9" * 30]),
        ("--ranks=0,5", "no profile of rank 5"),
        ("--steps=3", "from 0 to 2"),
    ],
)
def test_a_wrong_choice_is_refused(tmp_path, option, message):
    arguments = ["timeline", ODD_TRACES / "dir_base_time_differs", "-o", tmp_path / "merged.json"]
    assert message in stepscope(*arguments, option, status=2).stderr
    assert not any(tmp_path.iterdir())


def test_it_may_lie_among_the_profiles_and_replaces_none(tmp_path):
    trace, output = shutil.copy(CLEAN, tmp_path), tmp_path / "merged.json"
    before = tables(tmp_path)
    for _ in range(2):
        assert re.match(
            r"Wrote\s+\S+:\s+\d+\s+step", stepscope("timeline", tmp_path, "-o", output).stdout
        )
    assert tables(tmp_path) == before
    assert "Stepscope wrote this" in stepscope(output, status=1).stderr
    (tmp_path / "link").symlink_to(trace)
    for name in (trace, tmp_path / "link"):
        assert "is an input" in stepscope("timeline", tmp_path, "-o", name, status=2).stderr
    assert (tmp_path / CLEAN.name).read_bytes() == CLEAN.read_bytes()


@pytest.mark.parametrize(
    ("command", "name"),
    [(["timeline"], "out.json"), (["timeline"], "out.json.gz"), (["sql", "SELECT 1"], "out.db")],
)
def test_a_full_disk_leaves_the_old_file(tmp_path, command, name):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    output = tmp_path / name
    stepscope(*command, CLEAN, "-o", output)
    old = output.read_bytes()
    arguments = [BINARY, *command, ROOT / "examples/slow-rank", "-o", output]
    done = subprocess.run(arguments, preexec_fn=limit_files, capture_output=True, check=False)
    assert done.returncode == 1
    assert f"{name}: cannot be written" in done.stderr.decode()
    assert (list(tmp_path.iterdir()), output.read_bytes()) == ([output], old)


def test_an_interrupt_leaves_no_file_behind(tmp_path):
    (tmp_path / "out").mkdir()
    path = Trace().busy_steps([100] * 20_000).write(tmp_path)
    arguments = ["timeline", path, "--steps", "all", "-o", tmp_path / "out/merged.json.gz"]
    child = subprocess.Popen([BINARY, *arguments], stdout=subprocess.DEVNULL)
    while not list((tmp_path / "out").iterdir()):
        assert child.poll() is None
    child.terminate()
    assert child.wait() in (-signal.SIGTERM, 0)
    assert [file.name for file in (tmp_path / "out").iterdir()] in ([], ["merged.json.gz"])


def test_steps_without_events_are_no_timeline(tmp_path):
    folder = shared("data/smdebug/composed-two-nodes")
    done = stepscope("timeline", folder, "-o", tmp_path / "merged.json", status=1)
    assert "no timeline to write" in done.stderr


def test_a_link_to_nothing_is_not_replaced(tmp_path):
    link = tmp_path / "link.json"
    link.symlink_to("unmounted/merged.json")
    assert "link to nothing" in stepscope("timeline", CLEAN, "-o", link, status=1).stderr
    assert link.is_symlink() and list(tmp_path.iterdir()) == [link]


def test_a_descriptor_is_added_to_and_not_replaced(tmp_path):
    log = tmp_path / "log"
    log.write_text("earlier\n")
    with log.open("a") as file:
        output = f"/dev/fd/{file.fileno()}"
        subprocess.run(
            [BINARY, "timeline", CLEAN, "-o", output], pass_fds=[file.fileno()], check=True
        )
    earlier, trace = log.read_text().split("\n", 1)
    assert earlier == "earlier" and json.loads(trace)["traceEvents"]
