"""Writes one simulated job: a trace for each rank, and truth.json. The seed picks the rest."""

import argparse
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from . import AXES, KINDS, Job, Layout, Recording, draw, generate


def parse_layout(text: str) -> Layout:
    sizes: dict[str, Any] = {
        axis: int(size) for axis, size in (part.split("=") for part in text.split(","))
    }
    if not sizes.keys() <= set(AXES):
        raise ValueError(text)
    return Layout(**sizes)


def settings(target: Job | Recording) -> dict[str, Any]:
    values = {field.name: getattr(target, field.name) for field in fields(target)}
    return {name: value for name, value in values.items() if isinstance(value, int | float | str)}


def override(job: Job, setting: str) -> Job:
    name, _, text = setting.partition("=")
    known = settings(job) | settings(job.recording)
    if name not in known:
        raise ValueError(f"no setting {name!r}; there are {', '.join(known)}")
    kind = type(known[name])
    change: dict[str, Any] = {name: bool(int(text)) if kind is bool else kind(text)}
    if name in settings(job):
        return replace(job, **change)
    return replace(job, recording=replace(job.recording, **change))


def main() -> None:
    parser = argparse.ArgumentParser(prog="jobgen", description=__doc__)
    parser.add_argument("folder", type=Path, help="new or empty")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--max-ranks", type=int, default=512)
    parser.add_argument("--layout", type=parse_layout, help="such as dp=4,tp=2,pp=2")
    parser.add_argument("--fault", choices=("none", *KINDS))
    parser.add_argument("--size", type=float, help="of the fault, as a share of a step's compute")
    parser.add_argument("--rough", action="store_true", help="other dialects, few steps and drift")
    parser.add_argument("--plain", action="store_true", help="do not compress the traces")
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="FIELD=VALUE",
        help="change a field of the drawn Job or Recording, such as seq=0 or step_noise=0.03",
    )
    args = parser.parse_args()
    if args.folder.is_dir() and any(args.folder.iterdir()):
        parser.error(f"{args.folder} is not empty")
    try:
        job = draw(args.seed, args.max_ranks, args.fault, args.size, args.layout, args.rough)
        for setting in args.set:
            job = override(job, setting)
    except ValueError as error:
        parser.error(str(error))
    fault = generate(job, args.folder, compress=not args.plain)["fault"]
    print(job.layout, *(f"{k}={v}" for k, v in (settings(job) | settings(job.recording)).items()))
    print("fault:", *(f"{key}={value}" for key, value in fault.items() if value not in (None, [])))


if __name__ == "__main__":
    main()
