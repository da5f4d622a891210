"""Writes what classic NCCL's Flight Recorder and watchdog would, for a job of TP x DP ranks."""

import json
import pickle

START_NS, MS = 1_800_000_000 * 10**9, 10**6
TORCH = {"filename": "/x/site-packages/torch/distributed/c10d.py", "line": 9, "name": "wrapper"}


class Rank:
    states_members = True

    def __init__(self, rank, world, tp):
        self.rank, self.entries, self.now_ns = rank, [], START_NS
        first = rank - rank % tp
        self.groups = {
            "default_pg": ("0", list(range(world))),
            "tp": (str(1 + rank // tp), list(range(first, first + tp))),
            "dp": (str(1 + world + rank % tp), list(range(rank % tp, world, tp))),
        }
        self.numbers = {(group, is_p2p): 0 for group in self.groups for is_p2p in (False, True)}

    def call(self, group, line, op="all_reduce", *, done=True, size=64, work_ms=10, **fields):
        """`fields` replace those of the entry, but for counts=False, which repeats the number."""
        is_p2p = op.startswith(("send", "recv", "coalesced"))
        self.numbers[group, is_p2p] += fields.pop("counts", True)
        self.now_ns += work_ms * MS
        entry = {
            "record_id": len(self.entries),
            "pg_id": list(self.groups).index(group),
            "process_group": (self.groups[group][0], group),
            "collective_seq_id": self.numbers[group, False],
            "p2p_seq_id": self.numbers[group, True],
            "is_p2p": is_p2p,
            "profiling_name": f"nccl:{op}",
            "input_sizes": [[size]],
            "input_dtypes": ["Float"],
            "output_sizes": [[size]],
            "state": "completed" if done else "scheduled",
            "retired": done,
            "time_created_ns": self.now_ns,
            "time_discovered_completed_ns": self.now_ns + MS if done else None,
            "frames": [TORCH, {"filename": "/src/train.py", "line": line, "name": "step"}],
        }
        self.entries.append(entry | fields)
        return self

    def exchange(self, peer, *, done=True):
        """A batch of a send and a receive in the default group."""
        self.call("default_pg", 40, f"send {self.rank}->{peer}", done=False)
        self.call("default_pg", 40, f"recv {self.rank}<-{peer}", done=False, counts=False)
        return self.call("default_pg", 40, "coalesced", done=done, counts=False, input_sizes=[])

    def steps(self, count):
        for _ in range(count):
            self.call("tp", 10).call("tp", 11).call("dp", 20, size=512).call(
                "default_pg", 30, size=1
            )
        return self

    def contents(self, newest=None, only_pending=False):
        entries = self.entries[-newest:] if newest else self.entries
        return {
            "version": "2.10",
            "pg_config": {
                name: {"name": name, "desc": group, "ranks": str(members)}
                for group, (name, members) in self.groups.items()
                if self.states_members
            },
            "pg_status": {
                str(index): {"last_enqueued_collective": self.numbers[group, False]}
                for index, group in enumerate(self.groups)
            },
            "entries": [e for e in entries if not (only_pending and e["state"] == "completed")],
        }

    def messages(self, clock="314 09:26:53"):
        label = f"[rank{self.rank}]:[E{clock}.1 ProcessGroupNCCL.cpp:632] "
        for entry in [e for e in self.entries if e["state"] != "completed"][:1]:
            (name, group), number = entry["process_group"], entry["collective_seq_id"]
            place, size = self.groups[group][1].index(self.rank), entry["input_sizes"][0][0]
            prefix = f"{label}[PG ID {entry['pg_id']} PG GUID {name}({group}) Rank {place}] "
            yield (
                f"{label}[Rank {place}] Watchdog caught collective operation timeout: "
                f"WorkNCCL(SeqNum={number}, OpType=ALLREDUCE, NumelIn={size}, NumelOut={size}, "
                "Timeout(ms)=600000) ran for 600011 milliseconds before timing out."
            )
            yield f"{prefix} failure detected by watchdog at work sequence id: {number} PG status:"
            yield f"{label}Stack trace of the failed collective: "
            for depth, frame in enumerate(entry["frames"]):
                yield f"#{depth} {frame['name']} from {frame['filename']}:{frame['line']}"


def job(world=8, tp=2, steps=6):
    return [Rank(rank, world, tp).steps(steps) for rank in range(world)]


def stuck(culprit, world=8, tp=2, steps=6):
    """The culprit stops before a step's second TP call."""
    ranks = job(world, tp, steps)
    for each in ranks:
        each.call("tp", 10)
        if each.rank // tp != culprit // tp:
            each.call("tp", 11).call("dp", 20, size=512, done=False)
        elif each.rank != culprit:
            each.call("tp", 11, done=False)
    return ranks


def write(ranks, folder, name="trace_rank_{}", **how):
    folder.mkdir(exist_ok=True)
    for each in ranks:
        contents = each.contents(**how)
        stored = json.dumps(contents).encode() if "json" in name else pickle.dumps(contents, 2)
        (folder / name.format(each.rank)).write_bytes(stored)
    return folder


def as_older_gloo(ranks):
    """It records no members, states or ends."""
    for each in ranks:
        each.states_members = False
        for entry in each.entries:
            entry |= {"state": "scheduled", "retired": True, "time_discovered_completed_ns": None}
            entry["profiling_name"] = entry["profiling_name"].replace("nccl", "gloo")
    return ranks


def log_of(ranks, **how):
    return "".join(f"{line}\n" for each in ranks for line in each.messages(**how))
