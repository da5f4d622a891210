"""XPlane files as files: which host each is, and what damage to one costs."""

import shutil

from harness import column, stepscope, warnings
from xla_profiles import (
    US,
    ids,
    op,
    read,
    tpu,
    write,
)
from xspace import BASE_NS, event, field, message, plane, space

# ---- Hosts ----


def test_the_host_name_may_come_before_the_planes(tmp_path):
    data = field(4, "first") + field(1, tpu([op("fusion", 1000, 500)]))
    assert column(read(write(tmp_path, data, "any name"))["ranks"], "host") == ["first"]


def two_hosts(folder):
    """Two chips each. The second host starts recording one step later."""
    for host, first_step in (("b", 1), ("a", 0)):
        starts = [1000 * (i + 1) for i in range(4)]
        reduce = "all-reduce(f32[256]{0} %y), replica_groups={{0,2},{1,3}}"
        ops = [o for at in starts for o in (op("fusion", at, 800), op("ar", at + 800, 100, reduce))]
        chips = [
            tpu(ops, i, [(at, 1000) for at in starts], core_details=message(f6=2 * first_step + i))
            for i in range(2)
        ]
        data = space(*chips, host=host, base_ns=BASE_NS + first_step * 1000 * US)
        write(folder, data, f"{1 - first_step}.xplane.pb")


def test_hosts_align_on_absolute_time_without_the_coordinator(tmp_path):
    two_hosts(tmp_path)
    idle = plane("/host:CPU", {"python": [event("$main.py:1 run", 5, 9000)]})
    write(tmp_path, space(idle, host="0-head"), "head.xplane.pb")
    result = read(tmp_path, "groups")
    assert column(result["ranks"], "host") == ["a", "a", "b", "b"]
    assert "coordinator_ignored" in ids(result)
    assert set(column(result["groups"], "name")) == {"devices 0, 2", "devices 1, 3"}
    assert column(result["steps"], "step") == [None, 0, 1, 2] * 2 + [0, 1, 2, None] * 2


def test_a_copy_of_a_file_is_counted_once(tmp_path):
    two_hosts(tmp_path)
    shutil.copy(tmp_path / "0.xplane.pb", tmp_path / "again.xplane.pb")
    result = read(tmp_path)
    assert len(result["ranks"]) == 4
    assert "duplicate_file" in warnings(result)


def test_lines_in_unix_time_are_not_shifted_twice(tmp_path):
    for host, timestamp_ns in (("a", 0), ("b", BASE_NS)):
        chip = tpu([op("fusion", 1000, 500)], timestamp_ns=timestamp_ns)
        write(tmp_path, space(chip, host=host), f"{host}.xplane.pb")
    assert column(read(tmp_path)["steps"], "step") == [0, 0]


# ---- Damage ----


def test_a_cut_file_gives_its_whole_planes_or_an_offset(tmp_path):
    chips = [tpu([op("fusion", 1000, 500)], i) for i in range(2)]
    data, first_bytes = space(*chips), len(field(1, chips[0]))
    result = read(write(tmp_path, data[: first_bytes + 40]))
    assert column(result["steps"], "compute_ns") == [500 * US]
    assert "file_truncated" in warnings(result)
    path = write(tmp_path, data[: first_bytes - 9])
    assert f"{path}: byte {first_bytes - 9}: " in stepscope(path, status=1).stderr


def test_the_profilers_own_complaint_is_passed_on(tmp_path):
    data = space(tpu([op("fusion", 1000, 500)])) + field(3, "trace buffers dropped")
    [entry] = [d for d in read(write(tmp_path, data))["diagnostics"] if d["level"] == "warning"]
    assert "trace buffers dropped" in entry["message"]
