"""tf.data and DataLoader pipelines: recordings with a planted slow stage, and exact cases."""

import pytest

from harness import ROOT, column, shared, stepscope, tables, warnings
from pytorch_traces import LOADER, Trace, write_ranks
from xspace import event, plane, space

DATA = ROOT / "tests/data/input"
WITH_WORKERS = LOADER.replace("SingleProcess", "MultiProcessing")


def recorded(name):
    return tables("input", DATA / f"tf-data/{name}.xplane.pb.gz")


def cost_ns(result):
    """The bottleneck only details the finding that has the cost."""
    first = result["findings"][0]
    assert (bottleneck(result)["details"], bottleneck(result)["cost_ns"]) == (first["id"], None)
    return first["cost_ns"]


def bottleneck(result):
    (finding,) = [row for row in result["findings"] if row["id"] == "input_bottleneck"]
    return finding


# ---- tf.data ----


@pytest.mark.parametrize(
    ("name", "subject", "cause", "advice"),
    [
        ("sequential-map", "Map", "no_workers", "num_parallel_calls=tf.data.AUTOTUNE to map()"),
        ("fused-map", "MapAndBatch", "few_workers", "num_parallel_calls of map() from 2 to"),
        ("first-of-two-maps", "ParallelMapV2", "few_workers", "of map() from 2 to"),
        ("second-of-two-maps", "ParallelMapV2(id=3)", "few_workers", "of map() from 2 to"),
        ("sequential-interleave", "Generator", "no_workers", "AUTOTUNE to interleave()"),
        ("parallel-interleave", "Generator", "few_workers", "of interleave() from 2 to"),
        ("zip", "Generator", "no_workers", "Split the source into shards"),
        ("no-prefetch", "Map", "no_workers", "End the pipeline with prefetch("),
        ("no-steps", "Map", "no_workers", "AUTOTUNE to map()."),
        ("two-devices", "Map(id=6)", "no_workers", "AUTOTUNE to map()"),
    ],
)
def test_recordings_blame_the_planted_stage(name, subject, cause, advice):
    result = recorded(name)
    finding = bottleneck(result)
    assert (finding["subject"], finding["cause"], finding["rank"]) == (subject, cause, 0)
    assert advice in finding["advice"]
    (pipeline,) = result["input_pipelines"]
    waited_ns = sum(column(result["input_stages"], "wait_ns"))
    assert waited_ns / pipeline["batches"] == pytest.approx(pipeline["wait_ns"], abs=1)


def test_a_pipeline_that_keeps_up_raises_nothing():
    result = recorded("healthy")
    assert result["findings"] == result["diagnostics"] == []
    assert column(result["input_stages"], "name")[:2] == ["Prefetch", "MapAndBatch"]
    assert result["input_stages"][0]["queue_capacity"] == 2
    assert "tf.data" not in stepscope(DATA / "tf-data/healthy.xplane.pb.gz").stdout


def test_the_branches_of_a_zip_stay_apart():
    stages = recorded("zip")["input_stages"]
    (zipped,) = [row["id"] for row in stages if row["name"] == "Zip"]
    branches = [row["name"] for row in stages if row["parent_id"] == zipped]
    assert branches == ["ParallelMapV2", "FlatMap"]


def test_the_devices_buffers_are_not_part_of_the_pipeline():
    assert "Generator" not in column(recorded("two-devices")["input_stages"], "name")


def test_the_shared_run_blames_map():
    result = tables(shared("data/runs/tf-slow-map"))
    assert column(result["findings"], "id") == ["input_bound", "input_bottleneck"]
    assert bottleneck(result)["subject"] == "Map"
    assert cost_ns(result) == pytest.approx(197e6, abs=30e6)


def test_buffers_alone_are_not_blamed():
    result = tables("input", shared("data/profiles/xplane/tf-bert-v100"))
    assert "input_stages_missing" in column(result["diagnostics"], "id")
    assert set(column(result["input_pipelines"], "bottleneck")) == {None}


def write_steps(path, consumer, producer, base_ns=10**18, **stats):
    """Two steps of 1000 µs that wait for the first 400. Calls are (path, start, duration)."""

    def calls(listed):
        return [
            event(f"Iterator::Root::{name}", step + start, duration, **stats)
            for step in (0, 1000)
            for name, start, duration in listed
        ]

    loop = []
    for number, start in enumerate((0, 1000)):
        loop += [
            event("train", start, 1000, step_num=number, _r=1),
            event("IteratorGetNextOp::DoCompute", start, 400),
            event("dense:MatMul", start + 400, 600),
        ]
    lines = {"python": loop + calls(consumer), "tf_data_iterator_resource": calls(producer)}
    path.write_bytes(space(plane("/host:CPU", lines), base_ns=base_ns))
    return path


def waits_us(result):
    return {row["label"]: row["wait_ns"] / 1000 for row in result["input_stages"]}


PREFETCH = [("Prefetch", 0, 400)]
# The reader is the slower, but it works while the loop trains.
READ_THEN_MAP = [
    ("Prefetch::Map", 0, 390),
    ("Prefetch::Map::TFRecord", 0, 50),
    ("Prefetch::Map", 400, 590),
    ("Prefetch::Map::TFRecord", 400, 580),
]


def test_the_wait_goes_to_the_deepest_stage_with_a_call_open(tmp_path):
    result = tables("input", write_steps(tmp_path / "a.xplane.pb", PREFETCH, READ_THEN_MAP))
    assert waits_us(result) == {"Prefetch": 20, "Map": 680, "TFRecord": 100}
    assert column(result["input_stages"], "busy_ns") == [800_000, 1_960_000, 1_260_000]
    assert cost_ns(result) == 400_000
    assert "it needs about 3" in bottleneck(result)["advice"]  # 1.25 x 1000 / 600


def test_of_two_inputs_at_once_the_earlier_call_gets_the_wait(tmp_path):
    producer = [("Prefetch::Zip[1]::Range", 0, 300), ("Prefetch::Zip[0]::Map", 100, 250)]
    result = tables("input", write_steps(tmp_path / "a.xplane.pb", PREFETCH, producer))
    assert list(waits_us(result).items()) == [
        ("Prefetch", 100),
        ("Zip", 0),
        ("Map", 100),
        ("Range", 600),
    ]


def test_windows_of_one_rank_add_up(tmp_path):
    for window in range(2):
        (tmp_path / str(window)).mkdir()
        path = tmp_path / f"{window}/node.xplane.pb"
        write_steps(path, PREFETCH, READ_THEN_MAP, base_ns=10**18 + window * 10**9)
    result = tables("input", tmp_path)
    assert waits_us(result) == {"Prefetch": 40, "Map": 1360, "TFRecord": 200}
    assert cost_ns(result) == 400_000


def test_a_call_that_was_not_recorded_is_inferred_from_its_input(tmp_path):
    producer = [("Prefetch::BatchV2::Map", 0, 400)]
    result = tables("input", write_steps(tmp_path / "a.xplane.pb", PREFETCH, producer))
    assert waits_us(result) == {"Prefetch": 0, "BatchV2": 0, "Map": 800}


def test_an_autotuned_stage_is_not_told_to_autotune(tmp_path):
    producer = [("Prefetch::ParallelMapV2", 0, 400)]
    path = write_steps(tmp_path / "a.xplane.pb", PREFETCH, producer, autotune="true", parallelism=8)
    assert "already autotuned" in bottleneck(tables(path))["advice"]


def test_a_prefetch_is_never_the_bottleneck(tmp_path):
    path = write_steps(tmp_path / "a.xplane.pb", PREFETCH, [("Prefetch::Map", 0, 10)])
    assert column(tables(path)["findings"], "id") == ["input_bound"]


def test_there_is_a_limit_to_stages(tmp_path):
    path = write_steps(tmp_path / "a.xplane.pb", PREFETCH, [("Prefetch" + "::Map" * 5000, 0, 9)])
    assert "input_stages_dropped" in warnings(tables(path))


# ---- DataLoader ----


@pytest.mark.parametrize(
    ("name", "cause", "advice"),
    [
        # A batch takes 500 ms to come and 200 ms to train on: 1.25 x 500 / 200 is a little over 3.
        ("no-workers", "no_workers", ("Set num_workers=3 ", "Set num_workers=4 ")),
        (
            "few-workers",
            "few_workers",
            ("Multiply num_workers by 3 ", "Multiply num_workers by 4 "),
        ),
    ],
)
def test_recorded_loaders(name, cause, advice):
    result = tables(DATA / f"dataloader/{name}.json.gz")
    assert column(result["findings"], "id") == ["input_bound", "input_bottleneck"]
    assert (bottleneck(result)["subject"], bottleneck(result)["cause"]) == ("DataLoader", cause)
    assert bottleneck(result)["advice"].startswith(advice)


def test_a_loader_that_keeps_up_raises_nothing():
    result = tables("input", DATA / "dataloader/healthy.json.gz")
    assert result["findings"] == []
    assert column(result["input_stages"], "num_workers") == [None]


@pytest.mark.parametrize(("workers", "is_bound"), [(0, True), (4, False)])
def test_resnet50(workers, is_bound):
    result = tables("input", shared(f"data/profiles/kineto/resnet50-loader-{workers}workers"))
    found = set(column(result["findings"], "id"))
    assert ("input_bound" in found, "input_bottleneck" in found) == (is_bound, is_bound)


def loading(rank, world_size, wait_us, name=LOADER):
    trace = Trace(rank, world_size)
    for number in range(6):
        start = number * 10_000
        trace.step(number, start, start + 10_000).annotation(name, start, start + wait_us)
        trace.kernel("gemm", start + wait_us, start + wait_us + 5000, launch=start + wait_us)
        trace.kernel("ncclAllReduce", start + wait_us + 5000, start + 10_000, start + wait_us + 2)
    return trace


def test_ranks_with_the_same_loader_share_one_finding_and_one_tree(tmp_path):
    write_ranks(tmp_path, [loading(rank, 200, 4000) for rank in range(200)])
    result = tables("input", tmp_path)
    assert (bottleneck(result)["rank"], cost_ns(result)) == (None, 4_000_000)
    assert len(result["input_pipelines"]) == 200
    text = stepscope("input", tmp_path).stdout
    assert text.startswith("DataLoader pipeline of ranks 0-199: too slow\n")
    assert len(text.splitlines()) < 30


def test_one_slow_loader_explains_its_slow_rank(tmp_path):
    waits = [10, 10, 4000, 10]
    write_ranks(tmp_path, [loading(r, 4, wait, WITH_WORKERS) for r, wait in enumerate(waits)])
    found = [row for row in tables(tmp_path)["findings"] if row["rank"] is not None]
    assert [(row["id"], row["rank"], row["cause"]) for row in found] == [
        ("slow_rank", 2, "input"),
        ("input_bottleneck", 2, "few_workers"),
    ]


def test_a_profile_without_a_pipeline_says_so(tmp_path):
    path = Trace().busy_steps([100, 100]).write(tmp_path)
    assert "Not in this profile" in stepscope("input", path).stdout
    assert tables("input", path)["input_stages"] == []
