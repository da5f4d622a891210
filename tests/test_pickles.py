"""Pickles are read as data, however they were saved, and nothing in them runs."""

import gzip
import pickle
from collections import OrderedDict

import pytest

from harness import stepscope, tables, warnings
from snapshots import MB, training


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_every_protocol_gives_the_same(tmp_path, protocol, pack):
    extras = [1.5, 2**70, -(2**40), "é" * 300, (), (1,), (1, 2, 3, 4), None, True, [0] * 2500]
    extras.append(extras)
    path = tmp_path / "anything"
    path.write_bytes(pack(pickle.dumps(training().contents() | {"extras": extras}, protocol)))
    assert tables("memory", path)["memory"][0]["peak_bytes"] == 700 * MB


class Opens:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


@pytest.mark.parametrize("protocol", [2, 4])
def test_what_names_code_is_refused(tmp_path, protocol):
    for value in (Opens(tmp_path / "made"), OrderedDict()):
        path = tmp_path / "snapshot.pickle"
        path.write_bytes(pickle.dumps(training().contents() | {"more": value}, protocol))
        said = stepscope(path, status=1).stderr
        assert f"{path}: byte " in said and "code" in said
    assert not (tmp_path / "made").exists()


def test_a_cut_file_is_named_and_spoils_no_other(tmp_path):
    whole = training().write(tmp_path, "snapshot_rank0.pickle").read_bytes()
    path = tmp_path / "snapshot_rank1.pickle"
    for size in (len(whole) // 3, len(whole) - 1):
        path.write_bytes(whole[:size])
        assert "truncated" in stepscope(path, status=1).stderr
        result = tables("memory", tmp_path)
        assert len(result["memory"]) == 1 and "file_unusable" in warnings(result)


def test_other_pickles_in_a_folder_are_passed_over(tmp_path):
    training().write(tmp_path)
    (tmp_path / "vocabulary.pkl").write_bytes(pickle.dumps(OrderedDict(a=1)))
    assert not warnings(tables("memory", tmp_path))
