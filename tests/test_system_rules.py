"""Each rule on system load, on both sides of its threshold."""

import math

import pytest

from harness import column, stepscope
from sagemaker_output import SMALL_RUN, Timeline, fired, rounds, screen, system, write_samples

BOTH = ["algo-1/gpu0", "algo-1/gpu1"]
MINUTE_US = 60 * 10**6


def first(count, value, otherwise):
    return lambda turn, device: value if turn < count else otherwise


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ({}, {}),
        ({"gpu": 69}, {"low_gpu_utilization": BOTH}),
        ({"gpu": 70}, {}),
        ({"gpu": first(30, 20, 95)}, {}),  # only the last ten count
        ({"gpu": first(38, 95, 9)}, {"low_gpu_utilization": BOTH}),
        ({"gpu": first(38, 95, 10)}, {}),
        ({"gpu": 69, "gpu_memory": 69}, {"low_gpu_utilization": BOTH, "batch_size": BOTH}),
        ({"gpu": 69, "gpu_memory": 69, "cpu": 70}, {"low_gpu_utilization": BOTH}),
        (  # the cores count by their mean
            {"gpu": 69, "gpu_memory": lambda _, gpu: 70 - gpu, "cpu": lambda _, core: 100 * core},
            {"low_gpu_utilization": BOTH, "batch_size": BOTH[1:]},
        ),
        ({"gpu": first(21, 9, 95), "cpu": lambda _, c: 91 * c}, {"cpu_bottleneck": ["algo-1"]}),
        ({"gpu": first(20, 9, 95), "cpu": 91}, {}),
        ({"gpu": first(21, 9, 95), "cpu": 90, "io_wait": 50}, {}),
        ({"gpu": first(21, 10, 95), "cpu": 91, "io_wait": 51}, {}),
        ({"gpu": first(21, 9, 95), "cpu": first(19, 0, 91)}, {}),  # not at the same time
        ({"gpu": first(21, 9, 95), "io_wait": 51}, {"io_bottleneck": ["algo-1"]}),
        ({"gpu_memory": first(30, 20, 71)}, {"gpu_memory_increase": BOTH}),
        ({"gpu_memory": first(30, 20, 70)}, {}),
        ({"gpu_memory": first(10, 20, 90)}, {}),  # its last trace is in the twentieth sample
        ({"gpu_memory": first(11, 20, 90)}, {"gpu_memory_increase": BOTH}),
        ({"gpu": lambda _, gpu: 99 - 20 * gpu}, {"load_balancing": BOTH[1:]}),
        ({"gpu": lambda _, gpu: 100 - 2 * gpu}, {}),  # 100 is in the last bin
        ({"gpu": 69, "cpu": None, "io_wait": None}, {"low_gpu_utilization": BOTH}),
        ({"gpu": None, "gpu_memory": None, "cpu": 100}, {}),
    ],
)
def test_rules_on_load(tmp_path, values, expected):
    assert fired(write_samples(tmp_path, rounds(**values))) == expected


def test_patience_must_be_exceeded(tmp_path):
    path = write_samples(tmp_path, rounds(20, gpu=5, cpu=95))
    result = system(path, *SMALL_RUN)
    assert set(column(result["system_rules"], "verdict")) == {"too_few_samples"}
    assert column(result["diagnostics"], "id") == ["too_few_samples"]
    assert "do not support any finding" in screen("system", path)
    assert set(fired(path, "--set", "patience=19")) == {"low_gpu_utilization", "cpu_bottleneck"}


@pytest.mark.parametrize(
    ("setting", "rule"),
    [
        ("low_gpu_utilization=96", "low_gpu_utilization"),
        ("gpu_dips=96", "low_gpu_utilization"),
        ("small_batch_gpu=96 small_batch_gpu_memory=86", "batch_size"),
        ("idle_gpu=96 busy_core=49", "cpu_bottleneck"),
        ("idle_gpu=96 waiting_core=0.5", "io_bottleneck"),
        ("gpu_memory_window=1 gpu_memory_increase=4", "gpu_memory_increase"),
        ("idle_gpu=96 busy_core=49 cpu_bottleneck=1", None),
        ("window=0 gpu_memory_window=999999999999", None),
    ],
)
def test_thresholds_can_be_set(tmp_path, setting, rule):
    path = write_samples(tmp_path, rounds(gpu_memory=first(30, 80, 85)))
    assert list(fired(path, *(f"--set={each}" for each in setting.split()))) == [rule] * bool(rule)


def test_snapshots_do_not_mix_nodes(tmp_path):
    write_samples(tmp_path, rounds(gpu=first(30, 5, 95), gpus=1))
    write_samples(tmp_path, rounds(node="algo-2", cpu=99, gpu=None, gpu_memory=None))
    assert fired(tmp_path) == {}


def test_distance_of_histograms(tmp_path):
    """One GPU is always in a bin, and the other half of the time."""
    path = write_samples(tmp_path, rounds(gpu=lambda turn, gpu: 90 - 10 * (gpu and turn % 2)))
    divergences = math.log(1 / 0.75) + 0.5 * math.log(0.5 / 0.75) + 0.5 * math.log(0.5 / 0.25)
    (row,) = system(path, *SMALL_RUN)["load_distances"]
    assert row["distance"] == pytest.approx(math.sqrt(divergences / 2))
    assert fired(path, "--set", "load_balancing=0.5") == {}


def test_the_odd_gpu_is_named_even_if_it_is_the_busiest(tmp_path):
    write_samples(tmp_path, rounds(gpus=8, gpu=lambda _, gpu: 99 if gpu == 5 else 80))
    assert fired(tmp_path) == {"load_balancing": ["algo-1/gpu5"]}


def test_a_hundred_gpus_share_one_finding(tmp_path):
    for node in range(1, 26):
        write_samples(tmp_path, rounds(21, f"algo-{node}", cores=1, gpus=4, gpu=30))
    result = system(tmp_path, *SMALL_RUN)
    (finding,) = result["findings"]
    everyone = [f"algo-{node}/gpu{gpu}" for node in range(1, 26) for gpu in range(4)]
    assert finding["subject"].split(", ") == everyone
    assert [
        row["subject"] for row in result["system_rules"] if row["verdict"] == "fires"
    ] == everyone
    assert len(result["load_distances"]) == 100
    assert set(column(result["utilization_history"], "node")) == {None}
    text = stepscope("system", tmp_path, *SMALL_RUN).stdout
    assert "100 GPUs are underutilised" in text
    assert len(text.splitlines()) < 40
    stepscope(tmp_path, *SMALL_RUN, "--fail-on", "low_gpu_utilization", status=3)


@pytest.mark.parametrize(("usual", "slow", "fires"), [(389, 11, True), (390, 10, False)])
def test_step_outliers(tmp_path, usual, slow, fires):
    Timeline("40-algo-1").steps([100] * 400).write(tmp_path)
    Timeline("41-algo-2").steps([100] * usual + [500] * slow).write(tmp_path)
    found = [(row["subject"], row["rank"], row["cost_ns"]) for row in system(tmp_path)["findings"]]
    assert found == [("algo-2-41/train", 1, slow * 400_000 / 400)] * fires
    assert fired(tmp_path, "--set", "step_outlier_steps=400") == {}


def test_a_slower_phase_is_no_outlier(tmp_path):
    Timeline().steps([100] * 389).steps([500] * 11, 10**6, "EVAL").write(tmp_path)
    assert fired(tmp_path) == {}


@pytest.mark.parametrize("late_us", [0, 1])
def test_late_first_step(tmp_path, late_us):
    write_samples(tmp_path, rounds(period_s=60))
    assert fired(tmp_path) == {}, "without timelines, nothing is known of steps"
    Timeline().steps([100], 20 * MINUTE_US + late_us).write(tmp_path)
    assert fired(tmp_path) == ({"max_initialization_time": ["job"]} if late_us else {})


@pytest.mark.parametrize(
    ("workers", "cause"), [(3, "too_few"), (4, None), (10, None), (11, "too_many")]
)
@pytest.mark.parametrize("record", ["setting", "lives"])
def test_loader_processes_against_cores(tmp_path, record, workers, cause):
    """Two ranks share ten cores, and each starts its loader twice."""
    write_samples(tmp_path, rounds(2, cores=10))
    for rank in range(2):
        timeline = Timeline(f"{rank}-algo-1")
        for start in (0, 1000):
            if record == "setting":
                timeline.span(
                    "DataLoaderIterInitialize", "init", start, start + 9, num_workers=workers
                )
            for worker in range(workers * (record == "lives")):
                timeline.span("DataLoaderWorker", "life", start, start + 1000, worker_id=worker)
        timeline.write(tmp_path)
    found = [(row["id"], row["subject"], row["cause"]) for row in system(tmp_path)["findings"]]
    assert found == [("dataloader", "algo-1", cause)] * bool(cause)


def test_of_every_unlike_pair_one_gpu_is_named(tmp_path):
    """gpu0 is the farthest from both others, which also differ from each other."""
    uses = [[72, 72], [90, 94], [90, 98]]
    write_samples(tmp_path, rounds(gpus=3, gpu=lambda turn, gpu: uses[gpu][turn % 2]))
    assert fired(tmp_path) == {"load_balancing": ["algo-1/gpu0", "algo-1/gpu1"]}


@pytest.mark.parametrize("command", ["summary", "system", "steps"])
def test_rules_that_were_not_applied_do_not_count_as_passed(tmp_path, command):
    write_samples(tmp_path, rounds(gpus=1, gpu=5, cpu=95))
    assert "These records do not support any finding." in screen(command, tmp_path)
    Timeline().steps([1000] * 101).write(tmp_path)
    assert "but 5 checks of the system had too few samples." in screen(command, tmp_path)
