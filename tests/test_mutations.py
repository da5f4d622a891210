"""Each kind of file, damaged at random and the same each time. tests/fuzz/run searches further."""

import random
import re

import pytest

import test_ascend as ascend
import test_nsight as nsight
from harness import ROUNDS, stepscope
from samples import SAMPLES, Sample

NUMBERS = b"0 -1 7 1e18 4000000000000000 9223372036854775807 -9223372036854775808 1e-9 1e999 null"
DATABASES = {
    "nsight": ("export.sqlite", lambda path: nsight.training().write(path)),
    "ascend database": ("ascend_pytorch_profiler_0.db", ascend.write_database),
}


def mutate(rng, content):
    at = rng.choice([at for at, byte in enumerate(content) if byte])
    number = re.sub(rb"\d[\d.]*", rng.choice(NUMBERS.split()), content[at:], count=1)
    return content[:at] + rng.choice(
        [
            rng.randbytes(1) + content[at + 1 :],
            bytes([content[at] ^ 1]) + content[at + 1 :],
            bytes([rng.choice(b'"\\{}[],:;\n\0')]) + content[at:],
            content[at + rng.randrange(1, 300) :] + b" ",
            number,
            number,
        ]
    )


def sample_of(kind, folder):
    if kind in SAMPLES:
        return SAMPLES[kind]
    name, write = DATABASES[kind]
    write(folder / name)
    return Sample("FILE", name, (folder / name).read_bytes())


@pytest.mark.parametrize("kind", [*SAMPLES, *DATABASES])
def test_damage_gives_a_result_or_a_refusal_that_names_a_file(tmp_path, kind):
    sample, rng, results = sample_of(kind, tmp_path), random.Random(kind), 0
    for turn in range(30 * ROUNDS):
        content = sample.content
        for _ in range(1 + turn % 3):
            content = mutate(rng, content)
        done = stepscope(*sample.save(tmp_path, content), status=None)
        assert done.stdout if done.returncode == 0 else str(tmp_path) in done.stderr
        results += done.returncode == 0
    assert results
