"""Seeds that are pickles."""

import json
import pickle

import flight_dumps
from snapshots import MB, training


def snapshots(_scratch):
    leaking = training(steps=4, keeps=lambda step: MB)
    leaking.allocate(MB, 30, segment=900 * MB)
    leaking.fail(100 * MB, MB, 40)
    for protocol in (2, 4):
        yield f"leak-{protocol}", {"snapshot": pickle.dumps(leaking.contents(), protocol)}
    for newest in (0, 20):
        stored = pickle.dumps(training(steps=3).contents(newest))
        yield f"newest-{newest}", {"snapshot_rank0": stored, "snapshot_rank1": stored}


def hangs(_scratch):
    stuck, cycle, slow = (
        flight_dumps.stuck(1, world=4, steps=2),
        *(flight_dumps.job(4, steps=n) for n in (3, 0)),
    )
    for each in cycle:
        each.call("dp" if each.rank == 3 else "tp", 10, done=False).exchange(
            each.rank ^ 1, done=False
        )
    for each in slow[:2] * 7:
        each.call("tp", 10, duration_ms=1.0 + 9 * each.rank)
    for name, ranks in {"stuck": stuck, "cycle": cycle, "slow": slow[:2]}.items():
        for only_pending in (False, True):
            dumps = {
                f"rank_{each.rank}": each.contents(only_pending=only_pending) for each in ranks
            }
            yield (
                f"{name}-{only_pending}",
                {file: pickle.dumps(dump, 2) for file, dump in dumps.items()},
            )
        texts = {f"rank_{each.rank}.json": json.dumps(each.contents(newest=8)) for each in ranks}
        yield f"{name}-json", {file: text.encode() for file, text in texts.items()}
        yield (
            f"{name}-gloo",
            {
                file: text.replace("nccl:", "gloo:")
                .replace('"completed"', '"scheduled"')
                .replace('"ranks"', '"none"')
                .encode()
                for file, text in texts.items()
            },
        )
    yield "log", {"job.log": flight_dumps.log_of(stuck).encode()}
