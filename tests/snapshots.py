"""Writes the pickles of torch.cuda.memory._dump_snapshot(). Each block has a segment of its own."""

import pickle

MB = 1 << 20
MODULE = ("/usr/lib/site-packages/torch/nn/modules/module.py", 1750, "_call_impl")
BACKWARD = ("/usr/lib/site-packages/torch/_tensor.py", 600, "backward")
OPTIMIZER = ("/usr/lib/site-packages/torch/optim/adam.py", 240, "step")


def frames(*stack):
    """Innermost first. A number stands for that line of the user's loop."""
    lines = [("/src/train.py", each, "main") if isinstance(each, int) else each for each in stack]
    return [{"filename": file, "line": line, "name": name} for file, line, name in lines]


class Snapshot:
    def __init__(self):
        self.events, self.marks, self.live = [], [], {}

    def log(self, action, **fields):
        self.events.append({"action": action, "time_us": 10 * len(self.events) + 10, **fields})

    def allocate(self, size, *stack, segment=None):
        address = (1 << 46) + (len(self.events) << 34)
        self.live[address] = size, segment or size, frames(*stack)
        self.log("segment_alloc", addr=address, size=segment or size)
        self.log("alloc", addr=address, size=size, frames=frames(*stack))
        return address

    def free(self, address):
        size, segment, _ = self.live.pop(address)
        self.log("free_completed", addr=address, size=size)
        self.log("segment_free", addr=address, size=segment)

    def fail(self, size, free, *stack):
        self.log("oom", size=size, device_free=free, frames=frames(*stack))

    def step(self):
        name, time_us = f"ProfilerStep#{len(self.marks)}", 10 * len(self.events) + 5
        self.marks.append({"name": name, "stage": "START", "device": 0, "time_us": time_us})

    def contents(self, newest=None):
        segments = []
        for address, (size, segment, stack) in self.live.items():
            blocks = [
                {"size": size, "requested_size": size, "state": "active_allocated", "frames": stack}
            ]
            if segment > size:
                blocks.append({"size": segment - size, "state": "inactive", "frames": []})
            segments.append(
                {"device": 0, "address": address, "total_size": segment, "blocks": blocks}
            )
        events = self.events if newest is None else self.events[len(self.events) - newest :]
        return {"segments": segments, "device_traces": [events], "external_annotations": self.marks}

    def write(self, folder, name="snapshot.pickle", newest=None, protocol=4):
        folder.mkdir(exist_ok=True)
        (folder / name).write_bytes(pickle.dumps(self.contents(newest), protocol))
        return folder / name


def training(steps=6, activations=300 * MB, keeps=lambda step: 0, queue=None):
    """100 MB of weights, as much of gradients, and twice that of the optimizer's state."""
    snapshot, kept = Snapshot(), []
    snapshot.allocate(100 * MB, ("/src/model.py", 5, "__init__"), 1)
    for step in range(steps):
        snapshot.step()
        saved = snapshot.allocate(activations, ("/src/model.py", 20, "forward"), MODULE, 10)
        gradients = snapshot.allocate(100 * MB, BACKWARD, 11)
        snapshot.free(saved)
        if step == 0:
            snapshot.allocate(200 * MB, OPTIMIZER, 12)
        snapshot.free(snapshot.allocate(MB, OPTIMIZER, 12))
        snapshot.free(gradients)
        if keeps(step):
            kept.append(snapshot.allocate(keeps(step), 14))
        if queue and len(kept) > queue:
            snapshot.free(kept.pop(0))
    return snapshot
