"""JAX and TensorFlow without an accelerator: constructed XPlane files, and small recordings."""

import json

import pytest

from harness import column, waited, warnings
from xla_profiles import DATA, US, annotations, read, totals, write
from xspace import event, plane, space


def test_the_users_marker_may_be_a_python_frame(tmp_path):
    frames = [event("$train.py:9 update", at, 900) for at in (1000, 2000)]
    work = [event("dot", at + 5, 700, hlo_op="dot") for at in (1000, 2000)]
    path = write(tmp_path, space(plane("/host:CPU", {"python": frames, "pool": work})))
    steps = read(path, options=["--step-marker", "*update"])["steps"]
    assert [(s["host_ns"], s["compute_ns"]) for s in steps] == [(900 * US, 700 * US)] * 2


def test_wrappers_and_late_ends_do_not_hide_a_wait(tmp_path):
    main = [*annotations([1000], 1000), event("PjitFunction(step)", 1000, 1000)]
    main += [event("$api.py:1 block_until_ready", 1000, 1000)]
    first = [
        event("ThunkExecutor::Execute", 1000, 1000),
        event("dot", 1000, 50, hlo_op="dot", _p=1),
    ]
    second = [event("psum.1", 1300, 600, hlo_op="psum.1"), event("end: dot", 1900, 1, _c=1)]
    host = plane("/host:CPU", {"python": main, "first": first, "second": second})
    [step] = read(write(tmp_path, space(host)))["steps"]
    assert (step["compute_ns"], waited(step)) == (300 * US, 600 * US)


def test_tf_data_work_on_a_compute_thread_is_not_compute(tmp_path):
    def call(call_id, start_us, duration_us):
        return [
            event("ExecutorState::Process", start_us, duration_us, id=call_id),
            event("f:PyFunc", start_us, duration_us, short="PyFunc"),
        ]

    lines = {
        "python": [
            event("TraceContext", 1000, 1000, graph_type="train"),
            event("IteratorGetNextOp::DoCompute", 1000, 400),
            event("FunctionRun", 1400, 10, _r=1),
        ],
        "tf_Compute/1": call(5, 1000, 400) + call(6, 1450, 500),
        "tf_data_iterator_resource/2": [
            event("InstantiatedCapturedFunction::Run", 1000, 400, id=5),
            event("IteratorGetNextOp::DoCompute", 1000, 1000),
        ],
    }
    [step] = read(write(tmp_path, space(plane("/host:CPU", lines))))["steps"]
    assert (step["input_wait_ns"], step["compute_ns"]) == (400 * US, 500 * US)


def steps_marked_by(folder, marks):
    ops = [event("dense/MatMul:MatMul", at, 700) for at in (1100, 2100)]
    others = [event("Executor::Run", 1000, 2000), event("wait: Done", 1000, 2000)]
    host = plane("/host:CPU", {"python": marks + ops, "other": others})
    return read(write(folder, space(host)))


@pytest.mark.parametrize(("name", "stats"), [("train_step", {}), ("run", {"step_name": "a"})])
def test_names_alone_mark_steps_and_operators_on_the_cpu(tmp_path, name, stats):
    steps = steps_marked_by(tmp_path, [event(name, at, 1000, **stats) for at in (1000, 2000)])
    assert column(steps["steps"], "duration_ns") == [1000 * US] * 2
    assert column(steps["steps"], "compute_ns") == [700 * US] * 2


def test_a_name_around_the_whole_loop_is_no_step(tmp_path):
    marks = [event("train", 1000, 2000), event("train_log", 2900, 10)]
    assert "steps_not_marked" in warnings(steps_marked_by(tmp_path, marks))


def test_a_recording_agrees_with_xprof():
    expected = json.loads((DATA / "jax-cpu.xprof.json").read_text())
    result = read(DATA / "jax-cpu.xplane.pb.gz", "operators")
    ours_ms = {f"train {row['local_step']}": row["host_ns"] / 1e6 for row in result["steps"]}
    assert {name: ours_ms[name] for name in expected["step_ms"]} == pytest.approx(
        expected["step_ms"]
    )
    ours = totals(result["operators"])
    del ours["(handed to the thread pool)"]
    assert ours == {name: (o["calls"], o["total_ns"]) for name, o in expected["operators"].items()}
    assert [row["compile_ns"] > 0 for row in result["steps"]] == [True] + [False] * 5


def test_steps_follow_programs_that_outlast_their_annotation():
    steps = read(DATA / "jax-cpu-async.xplane.pb.gz")["steps"]
    assert len(steps) == 6
    # The annotations last under 0.1 ms, and five products of 512 x 512 matrices far longer.
    assert all(row["compute_ns"] > max(1e6, row["duration_ns"] / 2) for row in steps[1:])


def test_a_mesh_of_cpu_devices():
    result = read(DATA / "jax-cpu-mesh.xplane.pb.gz", "collectives")
    assert column(result["ranks"], "rank") == [0, 1, 2, 3]
    found = {(r["group"], r["op"], r["bytes"], r["matched"]) for r in result["collectives"]}
    rows, columns = ["devices 0, 1", "devices 2, 3"], ["devices 0, 2", "devices 1, 3"]
    assert found == {
        *((group, "all_reduce", 131_072, 8) for group in rows),
        *((group, "all_gather", 131_072, 16) for group in rows),
        *((group, "all_reduce", 262_144, 8) for group in columns),
        *((group, "send_recv", 65_536, 16) for group in columns),
    }
