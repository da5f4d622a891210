"""Puts flags through Megatron's own validation, on a pretended H100. Runs where PyTorch is.

Reads a JSON list of {"flags", "environment", "gpus"}, and prints each one's complaint, or null.
"""

import contextlib
import io
import json
import os
import shlex
import sys
from types import SimpleNamespace
from unittest import mock

import torch
import torch._inductor.compile_fx  # it looks for Triton, and must not find the stand-in

torch.compile = lambda function=None, **_: function or (lambda inner: inner)
STAND_INS = ["triton", "triton.language", "omegaconf"]
sys.modules |= {name: mock.MagicMock(__version__="3.5.0") for name in STAND_INS}

from megatron.core import utils  # noqa: E402
from megatron.core.transformer import transformer_config  # noqa: E402
from megatron.training import arguments  # noqa: E402


def judge(case):
    variables = dict(word.split("=") for word in (case["environment"] or "").split()[1:])
    with (
        mock.patch.dict(os.environ, variables | {"WORLD_SIZE": str(case["gpus"])}),
        mock.patch.object(sys, "argv", ["train", *shlex.split(case["flags"])]),
        contextlib.redirect_stdout(io.StringIO()),
        contextlib.redirect_stderr(io.StringIO()) as errors,
    ):
        try:
            settings = arguments.validate_args(arguments.parse_args())
            arguments.core_transformer_config_from_args(settings)
        except (Exception, SystemExit) as fault:
            return errors.getvalue()[-200:] if isinstance(fault, SystemExit) else repr(fault)
    return None


os.environ.pop("CUDA_DEVICE_MAX_CONNECTIONS", None)
torch.cuda.get_device_properties = lambda *_: SimpleNamespace(major=9, minor=0)
torch.cuda.get_device_capability = lambda *_: (9, 0)
torch.cuda.current_device = lambda: 0
for module in (utils, transformer_config, arguments):
    module.is_te_min_version = lambda *_, **__: True
print(json.dumps([judge(case) for case in json.load(sys.stdin)]))
