"""A small training loop with a slow logging function. Run it to record trace.json.gz."""

import torch


def log_histogram(weight):
    counts = [0] * 64
    for value in weight.flatten().tolist():
        counts[int(value * 512) % 64] += 1
    return counts


def main():
    model = torch.nn.Sequential(
        torch.nn.Linear(1024, 1024), torch.nn.GELU(), torch.nn.Linear(1024, 1024)
    )
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    inputs = torch.randn(8 * 1024, 1024)
    loader = torch.utils.data.DataLoader(inputs.split(1024), batch_size=None)
    with torch.profiler.profile(
        schedule=torch.profiler.schedule(wait=1, warmup=2, active=5, repeat=1),
        on_trace_ready=lambda profiler: profiler.export_chrome_trace("trace.json.gz"),
        with_stack=True,
    ) as recording:
        for batch in loader:
            (model(batch) - batch).square().mean().backward()
            optimizer.step()
            optimizer.zero_grad()
            log_histogram(model[0].weight)
            recording.step()


if __name__ == "__main__":
    main()
