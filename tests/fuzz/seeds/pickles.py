"""Seeds that are pickles."""

import pickle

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
