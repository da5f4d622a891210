"""The manual against the product."""

import json
import re
import subprocess
import sys

from harness import ROOT, stepscope, tables
from manual import PAGES

MANUAL = "".join(page.read_text() for page in PAGES if page.name != "tables.md")


def test_the_reference_of_tables_is_current():
    written = subprocess.check_output([sys.executable, ROOT / "scripts/update-docs", "--print"])
    assert written.decode() == (ROOT / "docs/tables.md").read_text(), "run scripts/update-docs"


def test_every_diagnostic_is_listed():
    source = "".join(path.read_text() for path in (ROOT / "src").rglob("*.c"))
    start = r'ssc_(?:note|warn)(?:\(|_about\([^,]+,)[^";{]*?'
    calls = re.findall(start + r'[,?]\s*"(\w+)"(?: : "(\w+)")?,', source)
    raised = {name for ids in calls for name in ids if name}
    listed = set(re.findall(r"`(\w+)`", MANUAL))
    assert {"digest_stale", "file_damaged", "stub_step"} <= raised
    assert raised - listed == set()


def test_every_flag_is_listed():
    flags = set(re.findall(r"^  (--[\w-]+)", stepscope("--help").stdout, re.MULTILINE))
    flags |= {"--" + row["name"] for row in tables("--describe", names=["options"])["options"]}
    assert flags - set(re.findall(r"--[\w-]+", MANUAL)) <= {"--help", "--version"}


def test_links_lead_somewhere():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name}: {path}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
                assert anchor in [text.lower().replace(" ", "-") for text in headings], page.name


def test_every_page_is_in_the_readme():
    linked = re.findall(r"\]\(docs/([\w-]+\.md)", PAGES[0].read_text().split("## Manual")[1])
    assert sorted(linked) == sorted(page.name for page in PAGES[1:])


def test_every_finding_is_listed():
    refusal = stepscope("traces", "--fail-on", "?", status=2).stderr
    ids = set(re.findall(r"(\w+)(?:,|$)", refusal.splitlines()[0].rsplit(":", 1)[1]))
    assert {"slow_rank", "nothing_fits"} <= ids
    assert ids <= set(re.findall(r"`(\w+)`", (ROOT / "docs/findings.md").read_text()))


def test_the_example_of_rules_works(tmp_path):
    rules = tmp_path / "rules.json"
    rules.write_text(re.search(r"```json\n(.*?)```", (ROOT / "docs/rules.md").read_text(), re.S)[1])
    trace = tmp_path / "trace.json"
    kernel = {"ph": "X", "cat": "kernel", "name": "void my_exchange_kernel<8>", "ts": 5, "dur": 7}
    trace.write_text(json.dumps([kernel]))
    assert tables(trace, "--rules", rules)["steps"][0]["ep_wait_ns"] == 7000
