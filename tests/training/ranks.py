"""A job of several ranks. They meet in a file, and talk only over the loopback interface."""

import multiprocessing
import os
import tempfile

import torch


def on_ranks(count, work):
    """Returns work(rank) of each. The ranks are forked, which saves importing everything again."""
    context = multiprocessing.get_context("fork")

    def run(rank, store, answer):
        os.environ.update(RANK=str(rank), LOCAL_RANK=str(rank), WORLD_SIZE=str(count))
        os.environ.update(GLOO_SOCKET_IFNAME="lo", MASTER_ADDR="127.0.0.1", MASTER_PORT="0")
        torch.distributed.init_process_group("gloo", f"file://{store}", rank=rank, world_size=count)
        answer.send(work(rank))

    with tempfile.TemporaryDirectory() as folder:
        ranks = []
        for rank in range(count):
            ours, theirs = context.Pipe(duplex=False)
            process = context.Process(
                target=run, args=(rank, f"{folder}/store", theirs), daemon=True
            )
            process.start()
            theirs.close()
            ranks.append((process, ours))
        answers = [ours.recv() for _, ours in ranks]
        for process, _ in ranks:
            process.join()
    return answers
