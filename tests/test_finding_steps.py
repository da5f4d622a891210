"""Where steps begin and end, and which of them count."""

import pytest

from harness import column, stepscope, tables, warnings
from pytorch_traces import LOADER, Trace, by_key, microseconds

BACKWARD = "autograd::engine::evaluate_function: MmBackward0"
ADAM = "Optimizer.step#Adam.step"


def work(trace, start, end, name="gemm"):
    return trace.kernel(name, start + 2, end, launch=start)


def train(trace, start, end):
    """A forward and a backward pass."""
    middle = (start + end) // 2
    work(work(trace, start, middle), middle, end)
    return trace.operator(BACKWARD, middle, middle + 5)


def update(trace, start, end, name=ADAM):
    return work(trace, start, end, "adam").annotation(name, start, end)


def usual_us(result, part="step"):
    return by_key(result["usual_step"])[part]["mean_ns"] / 1000


def loop(load_us, marker="train_step"):
    """Each batch is loaded before the marker, which holds 1000 µs of work."""
    trace = Trace()
    for number in range(6):
        start = number * (load_us + 1000)
        trace.annotation(LOADER, start, start + load_us)
        trace.annotation(marker.format(number), start + load_us, start + load_us + 1000)
        train(trace, start + load_us, start + load_us + 1000)
    return trace


def test_a_loader_between_markers_is_input_wait_of_the_next_step(tmp_path):
    result = tables(loop(400).write(tmp_path), names=["steps"])
    assert microseconds(result["steps"], "duration_ns") == [1400] * 6
    assert microseconds(result["steps"], "host_ns") == [1000] * 6
    assert microseconds(result["steps"], "input_wait_ns") == [400] * 6
    assert "input_bound" in column(result["findings"], "id")


def test_diff_sees_a_faster_loader_between_markers(tmp_path):
    for name, load_us in (("before", 1000), ("after", 500)):
        (tmp_path / name).mkdir()
        loop(load_us).write(tmp_path / name)
    assert (
        "500 µs faster (-25%)" in stepscope("diff", tmp_path / "before", tmp_path / "after").stdout
    )


def test_work_after_the_marker_stays_with_its_step(tmp_path):
    trace = Trace()
    for number, start in enumerate(range(0, 6000, 1500)):
        train(trace.annotation(LOADER, start, start + 200), start + 200, start + 1200)
        update(
            trace.annotation(f"step {number}", start + 200, start + 1200),
            start + 1200,
            start + 1500,
        )
    steps = tables(trace.write(tmp_path))["steps"]
    assert microseconds(steps, "duration_ns") == [1500] * 4
    assert microseconds(steps, "compute_ns") == [1294] * 4


def test_idle_time_between_markers_is_not_put_down_to_launches(tmp_path):
    trace = Trace()
    for number in range(5):
        trace.busy_steps([1000], start=2000 * number, first_number=number)
    (finding,) = tables(trace.write(tmp_path))["findings"]
    assert (finding["id"], finding["cost_ns"]) == ("host_bound", 1_000_000)
    assert "outside any recorded event" in finding["message"]
    assert "CUDA graphs" not in finding["advice"]


@pytest.mark.parametrize("marker", ["step {}", "Iteration {}/100", "epoch 3 batch {}", "it_{}"])
def test_a_numbered_range_marks_steps(tmp_path, marker):
    steps = tables(loop(100, marker).write(tmp_path))["steps"]
    assert column(steps, "local_step") == list(range(6))
    assert microseconds(steps, "duration_ns") == [1100] * 6


def test_a_counter_may_rise_by_more_than_one(tmp_path):
    trace = loop(3000, "step {}0")
    assert microseconds(tables(trace.write(tmp_path))["steps"], "duration_ns") == [4000] * 6


def test_steps_that_are_not_marked_are_in_no_other(tmp_path):
    trace = Trace()
    for number, start in enumerate(range(0, 9000, 1000)):
        train(trace, start, start + 1000)
        if number % 4 == 0:
            trace.step(number, start, start + 1000)
    assert microseconds(tables(trace.write(tmp_path))["steps"], "duration_ns") == [1000] * 3


@pytest.mark.parametrize("counts_on", [False, True])
def test_an_inner_loop_is_not_the_step(tmp_path, counts_on):
    trace = Trace()
    for number, start in enumerate(range(0, 4000, 1000)):
        for index, begin in enumerate(range(start, start + 900, 300), 3 * number * counts_on):
            train(trace.annotation(f"microbatch {index}", begin, begin + 300), begin, begin + 300)
        update(trace, start + 900, start + 1000)
    assert microseconds(tables(trace.write(tmp_path))["steps"], "duration_ns") == [1000] * 4


def test_one_profiler_step_around_many_is_none(tmp_path):
    trace = Trace().step(0, 0, 5000)
    for start in range(0, 5000, 1000):
        update(train(trace, start, start + 900), start + 900, start + 1000)
    assert microseconds(tables(trace.write(tmp_path))["steps"], "duration_ns") == [1000] * 5


def test_optimizers_in_the_hooks_of_one_backward_pass_end_one_step(tmp_path):
    trace = Trace()
    for start in range(0, 5000, 1000):
        work(trace, start, start + 400)
        for begin in range(start + 400, start + 1000, 200):
            work(trace.operator(BACKWARD, begin, begin + 200), begin + 1, begin + 100)
            update(trace, begin + 100, begin + 200)
    assert microseconds(tables(trace.write(tmp_path))["steps"], "duration_ns") == [1000] * 5


def test_one_skipped_update_joins_no_steps(tmp_path):
    trace = Trace()
    for number, start in enumerate(range(0, 6000, 1000)):
        train(trace.step(number, start, start + 1000), start, start + 900)
        if number != 3:
            update(trace, start + 900, start + 1000)
    assert microseconds(tables(trace.write(tmp_path))["steps"], "duration_ns") == [1000] * 6


@pytest.mark.parametrize("marker", ["step {}", None])
def test_validation_between_steps_is_a_step_of_its_own(tmp_path, marker):
    trace, start = Trace(), 0
    for number in range(6):
        update(train(trace, start, start + 900), start + 900, start + 1000)
        if marker:
            trace.annotation(marker.format(number), start, start + 1000)
        start += 1000
        if number % 2:
            trace.annotation("validation", start, start + 700).annotation(
                LOADER, start, start + 600
            )
            work(trace, start + 600, start + 700)
            start += 700
    result = tables(trace.write(tmp_path), names=["steps", "usual_step"])
    assert column(result["steps"], "phase") == ["train", "train", "eval"] * 3
    assert usual_us(result) == 1000
    # Three waits of 600 µs for validation's loader, over six training steps.
    assert [(row["id"], row["cause"], row["cost_ns"]) for row in result["findings"]] == [
        ("stall", "eval", 300_000)
    ]


@pytest.mark.parametrize(("first", "is_usual"), [(0, 0), (4, 1)])
def test_a_loader_that_stalls_first_is_warm_up_only_at_the_start(tmp_path, first, is_usual):
    trace = Trace().annotation(LOADER, 0, 5000).step(first, 0, 6000)
    work(trace, 5000, 6000).busy_steps([1000] * 3, 6000, first + 1)
    assert column(tables(trace.write(tmp_path))["steps"], "usual") == [is_usual, 1, 1, 1]


def test_a_numbered_part_of_the_step_marks_none(tmp_path):
    trace = Trace()
    for number, start in enumerate(range(0, 5000, 1000)):
        work(trace.annotation(f"data batch {number}", start, start + 100), start, start + 100)
        for piece in range(start + 100, start + 1000, 100):
            work(trace, piece, piece + 100)
    assert "steps_not_marked" in warnings(tables(trace.write(tmp_path)))


@pytest.mark.parametrize(
    "marker", ["execute_context_0(0)_generation_{0}({0})", "step[DECODE bs={0}]"]
)
def test_the_steps_of_a_server(tmp_path, marker):
    trace = Trace()
    for start, batch in zip(range(0, 4000, 1000), (8, 8, 7, 9), strict=True):
        work(trace.annotation(marker.format(batch), start, start + 1000), start, start + 1000)
    steps = tables(trace.write(tmp_path))["steps"]
    assert column(steps, "local_step") == [0, 1, 2, 3]
    assert set(column(steps, "phase")) == {"predict"}


@pytest.mark.parametrize("second", [ADAM, "Optimizer.step#SGD.step"])
def test_two_optimizers_end_one_step(tmp_path, second):
    trace = Trace()
    for start in range(0, 5000, 1000):
        update(train(trace, start, start + 800), start + 800, start + 900)
        update(trace, start + 900, start + 1000, second)
    assert microseconds(tables(trace.write(tmp_path))["steps"], "duration_ns") == [1000] * 5


def test_the_two_updates_of_a_gan_are_one_step(tmp_path):
    trace = Trace()
    for start in range(0, 5000, 1000):
        trace.annotation(LOADER, start, start + 100)
        update(train(trace, start + 100, start + 400), start + 400, start + 500)
        update(train(trace, start + 500, start + 900), start + 900, start + 1000)
    assert microseconds(tables(trace.write(tmp_path))["steps"], "duration_ns") == [1000] * 5


def test_markers_of_microbatches_are_joined(tmp_path):
    """Three to an update. The capture opens with the last of an iteration."""
    trace = Trace()
    for number in range(2, 12):
        start = 1000 * number
        train(trace.step(number, start, start + 1000), start, start + 900)
        if number % 3 == 2:
            update(trace, start + 900, start + 1000)
    steps = tables(trace.write(tmp_path))["steps"]
    assert column(steps, "status") == ["stub", "ok", "ok", "ok"]
    assert microseconds(steps, "duration_ns") == [1000, 3000, 3000, 3000]


def test_steps_without_a_backward_pass_are_evaluation(tmp_path):
    trace = Trace()
    for number, start in enumerate(range(0, 4000, 1000)):
        train(trace.step(number, start, start + 1000), start, start + 1000)
    result = tables(
        trace.busy_steps([300, 300], 4000, 4).write(tmp_path), names=["steps", "usual_step"]
    )
    assert column(result["steps"], "phase") == ["train"] * 4 + ["eval"] * 2
    assert usual_us(result) == 1000


def test_evaluation_in_a_file_of_its_own(tmp_path):
    trace = Trace()
    for number, start in enumerate(range(0, 4000, 1000)):
        train(trace.step(number, start, start + 1000), start, start + 1000)
    trace.write(tmp_path).rename(tmp_path / "fit.json")
    Trace().busy_steps([300] * 6, start=9000).write(tmp_path).rename(tmp_path / "more.json")
    result = tables(tmp_path, names=["steps", "usual_step"])
    assert column(result["steps"], "phase") == ["train"] * 4 + ["eval"] * 6
    assert usual_us(result) == 1000


@pytest.mark.parametrize(
    ("lengths", "usual"),
    [
        pytest.param([9000, 1000, 1000, 1000], [0, 1, 1, 1], id="warm-up"),
        pytest.param([1000, 1000, 9000, 1000, 1000], [1, 1, 0, 1, 1], id="an accident"),
        pytest.param([1000, 4000, 1000, 1000, 4000, 1000], [1] * 6, id="a habit"),
    ],
)
def test_only_what_recurs_is_in_the_usual_step(tmp_path, lengths, usual):
    result = tables(Trace().busy_steps(lengths).write(tmp_path), names=["steps", "usual_step"])
    assert column(result["steps"], "usual") == usual
    kept = [length for length, is_usual in zip(lengths, usual, strict=True) if is_usual]
    assert usual_us(result) == pytest.approx(sum(kept) / len(kept))


def test_work_that_queues_behind_unrecorded_work_is_not_idle(tmp_path):
    trace = Trace().step(1, 0, 1000).kernel("gemm", 50_000, 100_000, launch=10)
    result = tables(trace.write(tmp_path))
    assert microseconds(result["steps"], "duration_ns") == [50_000]
    assert column(result["steps"], "idle_ns") == [0]
    assert "work_before_recording" in column(result["diagnostics"], "id")


def test_a_capture_that_opens_in_a_synchronisation_is_not_idle(tmp_path):
    trace = Trace().span("cuda_runtime", "cudaDeviceSynchronize", 0, 50_000)
    steps = tables(work(trace, 50_000, 100_000).write(tmp_path))["steps"]
    assert microseconds(steps, "duration_ns") == [50_000]
    assert microseconds(steps, "idle_ns") == [2]


def test_a_host_that_is_slow_to_start_is_idle(tmp_path):
    steps = tables(work(Trace().step(1, 0, 100_000), 50_000, 100_000).write(tmp_path))["steps"]
    assert microseconds(steps, "idle_ns") == [50_002]
