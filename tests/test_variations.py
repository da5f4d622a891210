"""Files as people save, copy and type them: the clean result, or a message with the cause."""

import csv
import gzip
import io
import json
import re
import subprocess
from pathlib import PurePath

import pytest

from harness import column, stepscope
from samples import SAMPLES, clean_result, everything

TEXTS = [kind for kind in SAMPLES if kind not in ("xplane", "snapshot")]
DOCUMENTS = [k for k in TEXTS if SAMPLES[k].name.endswith(".json") and k != "system samples"]
SHEETS = [kind for kind in TEXTS if SAMPLES[kind].name.endswith(".csv")]
IN_FOLDERS = [kind for kind, sample in SAMPLES.items() if "FILE" not in sample.command]


def changed(kind, old, new):
    assert old in SAMPLES[kind].text
    return SAMPLES[kind].text.replace(old, new, 1)


def refusal(folder, kind, content):
    message = stepscope(*SAMPLES[kind].save(folder, content), status=1).stderr
    assert PurePath(SAMPLES[kind].name).name in message
    return message


# ---- Saved again ----

EDITORS = {
    "notepad": lambda text: text.replace("\n", "\r\n").rstrip().encode("utf-8-sig"),
    "returns": lambda text: text.replace("\n", "\r").encode(),
}


@pytest.mark.parametrize("editor", EDITORS)
@pytest.mark.parametrize("kind", TEXTS)
def test_encoding_and_line_ends(tmp_path, kind, editor):
    sample = SAMPLES[kind]
    assert sample.read(tmp_path, EDITORS[editor](sample.text)) == clean_result(kind)


@pytest.mark.parametrize("wrap", [bytes, gzip.compress])
@pytest.mark.parametrize("kind", TEXTS)
def test_utf16_is_refused_with_the_command_that_converts_it(tmp_path, kind, wrap):
    sample = SAMPLES[kind]
    saved = sample.text.encode("utf-16")
    result = stepscope(*sample.save(tmp_path, wrap(saved)), "--format=json", status=None)
    said = result.stderr + result.stdout
    assert PurePath(sample.name).name in said
    command = re.search(r"`(iconv .*?)`", said)[1]
    converted = subprocess.check_output(command.split(), input=saved)
    assert sample.read(tmp_path, converted) == clean_result(kind)


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("kind", ["trace", "rules", "runs"])
def test_utf16_without_its_mark_is_refused(tmp_path, kind, encoding):
    assert "iconv" in refusal(tmp_path, kind, SAMPLES[kind].text.encode(encoding))


@pytest.mark.parametrize(
    ("kind", "wrap", "said"),
    [
        ("trace", lambda _: b"7z\xbc\xaf\x27\x1c\0", "unpack it"),
        ("trace", lambda _: b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        *((k, lambda text: text.decode().encode("utf-32"), "UTF-32") for k in ("trace", "runs")),
    ],
)
def test_a_form_that_is_not_read_is_named(tmp_path, kind, wrap, said):
    assert said in refusal(tmp_path, kind, wrap(SAMPLES[kind].content))


@pytest.mark.parametrize("kind", DOCUMENTS)
def test_json_written_by_another_program(tmp_path, kind):
    """Sorted keys, other spacing, escapes where none are needed, and 3.0 for 3."""
    sample = SAMPLES[kind]
    document = json.loads(sample.text, parse_int=lambda n: float(n) if len(n) < 12 else int(n))
    text = json.dumps(document, indent="\t", separators=(" ,", ":  "), sort_keys=True)
    assert sample.read(tmp_path, text.replace("/", "\\/")) == clean_result(kind)


@pytest.mark.parametrize(
    ("separator", "decimal_mark", "quoting"),
    [(";", ",", csv.QUOTE_MINIMAL), ("\t", ".", csv.QUOTE_ALL)],
    ids=["semicolons", "tabs"],
)
@pytest.mark.parametrize("kind", SHEETS)
def test_table_saved_by_a_spreadsheet(tmp_path, kind, separator, decimal_mark, quoting):
    header, *rows = csv.reader(io.StringIO(SAMPLES[kind].text))
    rows = [[re.sub(r"(?<=\d)\.(?=\d)", decimal_mark, cell) for cell in row] for row in rows]
    saved = io.StringIO()
    writer = csv.writer(saved, delimiter=separator, quoting=quoting)
    for row in [[name.upper() for name in header], *rows, [""] * len(header)]:
        writer.writerow(row[::-1])
    assert SAMPLES[kind].read(tmp_path, saved.getvalue()) == clean_result(kind)


def test_ranks_in_quotes(tmp_path):
    document = json.loads(SAMPLES["ascend groups"].text, parse_int=str)
    result = SAMPLES["ascend groups"].read(tmp_path, json.dumps(document))
    assert result == clean_result("ascend groups")


# ---- Copied elsewhere ----


def with_extension_in_capitals(name):
    return str(PurePath(name).with_suffix(PurePath(name).suffix.upper()))


@pytest.mark.parametrize("kind", SAMPLES)
def test_odd_folder_and_extension_in_capitals(tmp_path, kind):
    sample, name = SAMPLES[kind], with_extension_in_capitals(SAMPLES[kind].name)
    result = sample.read(tmp_path / "Mes données (2) 語 [a]*,;%s'=\"\\", name=name)
    restored = json.dumps(result).replace(PurePath(name).name, PurePath(sample.name).name)
    assert json.loads(restored) == clean_result(kind)


@pytest.mark.parametrize("kind", IN_FOLDERS)
def test_clutter_is_passed_over_in_silence(tmp_path, kind):
    sample = SAMPLES[kind]
    arguments, path = sample.save(tmp_path), tmp_path / sample.name
    apple_double = b"\0\5\x16\7\0\2\0\0Mac OS X        " + bytes(100)
    clutter = {
        "._NAME": apple_double,
        "__MACOSX/._NAME": apple_double,
        ".DS_Store": b"\0\0\0\1Bud1" + bytes(100),
        ".ipynb_checkpoints/NAME": sample.content,
        "Thumbs.db": b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(500),
        "desktop.ini": "[.ShellClassInfo]\r\n".encode("utf-16"),
        "NAME:Zone.Identifier": b"[ZoneTransfer]\r\nZoneId=3\r\n",
        "~$NAME": b"\5Owner" + b" " * 150,
        "NAME~": sample.content[:-20],
        "NAME.sha256": b"0" * 64 + b"  " + path.name.encode() + b"\n",
    }
    for name, content in clutter.items():
        place = path.parent / name.replace("NAME", path.name)
        place.parent.mkdir(exist_ok=True)
        place.write_bytes(content)
    assert everything(arguments, tmp_path) == clean_result(kind)


@pytest.mark.parametrize(
    ("kind", "table"),
    [
        ("trace", "steps"),
        ("xplane", "steps"),
        ("ascend kernels", "steps"),
        ("minddata ops", "input_stages"),
        ("system samples", "utilization"),
        ("debugger timeline", "steps"),
    ],
)
def test_copies_are_mentioned_and_count_once(tmp_path, kind, table):
    sample = SAMPLES[kind]
    arguments, path = sample.save(tmp_path), tmp_path / sample.name
    path.with_stem(f"{path.stem} (1)").write_bytes(sample.content)
    path.with_name(f"{path.name}.gz").write_bytes(gzip.compress(sample.content))
    result, clean = everything(arguments, tmp_path), clean_result(kind)
    assert result[table] == clean[table]
    assert set(column(result["diagnostics"], "id")) > set(column(clean["diagnostics"], "id"))


def test_rocprofs_csv_is_refused_unless_its_json_lies_beside_it(tmp_path):
    (tmp_path / "9_kernel_trace.csv").write_text(
        '"Kind","Dispatch_Id","Kernel_Name","Start_Timestamp"\n"KERNEL_DISPATCH",1,"gemm",5\n'
    )
    assert "record with --output-format json" in stepscope(tmp_path, status=1).stderr
    assert SAMPLES["rocprof"].read(tmp_path) == clean_result("rocprof")


# ---- Typed ----


@pytest.mark.parametrize(
    ("kind", "old", "new", "said"),
    [
        ("config", "{", "{ // ours", "line 1, column 3: not valid JSON"),
        ("config", "true", '"false"', '"tie_word_embeddings" must be true or false'),
        ("config", "8192", '"8192"', '"intermediate_size" .* without quotes'),
        ("config", "8192", "NaN", '"intermediate_size" must be a whole number'),
        ("config", "{", '{"sliding_window": "64",', '"sliding_window" .* without quotes'),
        ("device", "79.5", "Infinity", '"memory_gib" needs a number'),
        ("device", '"version": 1', '"version": "1"', "without quotes"),
    ],
)
def test_a_slip_is_named(tmp_path, kind, old, new, said):
    assert re.search(said, refusal(tmp_path, kind, changed(kind, old, new)))


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (SAMPLES["rules"].text.encode("cp1252"), "not UTF-8; save it"),
        (b" \r\n", "the file is empty"),
        (gzip.compress(SAMPLES["rules"].content)[:-4], "the compressed data stops early"),
    ],
    ids=["windows-1252", "blank", "cut"],
)
def test_a_document_that_cannot_be_decoded(tmp_path, content, said):
    assert said in refusal(tmp_path, "rules", content)


@pytest.mark.parametrize(
    ("kind", "old", "new"),
    [
        ("config", "{", '{"time_step_limit": [-Infinity, Infinity], "a\\"NaN\\\\": NaN,'),
        ("config", "{", '{"sliding_window": Infinity,'),
        ("config", "true", "1"),
        ("minddata cpu", "{", '{"mean": NaN,'),
    ],
)
def test_what_python_writes(tmp_path, kind, old, new):
    assert SAMPLES[kind].read(tmp_path, changed(kind, old, new)) == clean_result(kind)
