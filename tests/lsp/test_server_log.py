import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree


def test_a_crash_that_is_only_logged_fails_its_test(tmp_path):
    report, tests = tmp_path / "report.xml", Path(__file__).with_name("crashing.py")
    options = [f"--junitxml={report}", f"--basetemp={tmp_path / 'inner'}", "-p", "no:cacheprovider"]
    done = subprocess.run([sys.executable, "-m", "pytest", tests, *options], capture_output=True, text=True)
    assert done.returncode == 1, done.stdout + done.stderr
    faults = {
        case.get("name"): [each.text for each in case if each.tag in ("error", "failure", "skipped")]
        for case in ElementTree.parse(report).iter("testcase")
    }
    assert faults.pop("test_no_fault") == []
    assert len(faults) == 6
    for name, messages in faults.items():
        assert len(messages) == 1, (name, done.stdout)
        assert re.search(r"(?s)AssertionError: A server or its worker crashed.*injected", messages[0]), messages[0]
