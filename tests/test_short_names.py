"""Long names of kernels, as the terminal shortens them."""

import gzip
import re

import pytest

from harness import column, shared, stepscope, tables
from pytorch_traces import ELEMENTWISE, one_after_another

LAMBDA = "::{lambda()#1}::operator()() const::{lambda(%s)#1}"
COPY = "at::native::(anonymous namespace)::direct_copy_kernel_cuda(at::TensorIteratorBase&)"
MEANINGS = {
    ELEMENTWISE % (4, "at::native::CUDAFunctor_add<c10::BFloat16>"): "CUDAFunctor_add<BFloat16>",
    ELEMENTWISE % (4, COPY + LAMBDA % "c10::Half"): "direct_copy_kernel_cuda<Half>",
    ELEMENTWISE % (4, "at::native::MulFunctor<float>"): "MulFunctor<float> [4]",
    ELEMENTWISE % (8, "at::native::MulFunctor<float>"): "MulFunctor<float> [8]",
    "void cutlass::Kernel<cutlass_80_sgemm_128x32_nn>(cutlass_80_sgemm_128x32_nn::Params, int)": (
        "cutlass_80_sgemm_128x32_nn"
    ),
    "std::enable_if<!(false), void>::type internal::gemv<double, 128>(internal::GemvParams)": (
        "gemv<double>"
    ),
    "_ZN2ck16tensor_operation6device15kernel_conv_fwdINS_28GridwiseGemm_xdl_cshuffle_v3IffEEEv": (
        "kernel_conv_fwd"
    ),
    "Memcpy HtoD (Pageable -> Device)": "Memcpy HtoD (Pageable -> Device)",
}


def shown_names(folder, width):
    text = stepscope(folder, "--table", "kernels", env={"COLUMNS": str(width)}).stdout
    return re.findall(r"^  (\S.*?) +(?:compute|comm|copy) ", text, re.M)


def test_a_signature_becomes_what_it_computes(tmp_path):
    path = one_after_another(MEANINGS).write(tmp_path)
    assert shown_names(path, 100) == list(MEANINGS.values())
    assert shown_names(path, 1000) == list(MEANINGS)
    assert column(tables(path, names=["kernels"])["kernels"], "name") == list(MEANINGS)
    assert "CUDAFunctor_add<BFloat16>\n" in stepscope("what-if", path).stdout


@pytest.mark.parametrize("width", [40, 100])
def test_odd_names_stay_apart(tmp_path, width):
    stems = ["void " + "<" * 200, "void f" + ")>" * 99, "_ZN" + "9" * 200, "é" * 200, "x(" * 99]
    names = [stem + end for stem in stems for end in ("", "!", "?", "a", "a b")]
    assert len(set(shown_names(one_after_another(names).write(tmp_path), width))) == len(names)


def test_real_names_stay_apart(tmp_path):
    lines = gzip.decompress(shared("data/operators/kernel-classes.tsv.gz").read_bytes())
    names = sorted({line.split("\t")[-1] for line in lines.decode().splitlines()[1:]})
    shown = shown_names(one_after_another(names).write(tmp_path), 120)
    assert len(set(shown)) == len(names)
    assert not [name for name in shown if "at::native" in name and "…" in name]
