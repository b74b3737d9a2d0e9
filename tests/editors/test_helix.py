"""Real Helix, with the config in the manual: a client without our plugin can use every workflow."""

import os
import re
import shutil
import time

import frontmatter
import pytest

from scripts.tools import ROOT
from tests.conftest import program
from tests.editors.neovim import Terminal
from tests.support import AUTH, fact_path, read, write, write_fact


@pytest.fixture(scope="session")
def helix_path():
    return program("hx")


class Helix(Terminal):
    def keys(self, *parts):
        for part in parts:
            self.send(part)
            time.sleep(0.5 if part == "\x1b" else 0.15)  # else Escape and the next key are read as one

    def open(self, path, text):
        before = read(path).split(text)[0].split("\n")
        self.keys(f":open {path}:{len(before)}:{len(before[-1]) + 1}\r")
        self.see(text)

    def act(self, title):
        def offered():
            self.keys("\x1b", " a")
            return title in self.screen()

        self.wait(offered)
        titles = re.findall(
            r"(?:Promote theorem to|Record as asserted|Create|Validate|Invalidate|Split|Renumber) fact", self.screen()
        )
        self.keys(*["\t"] * titles.index(title), "\r")


def test_every_workflow(helix_path, nvim_path, sample):
    manual = (ROOT / "docs/editors.md").read_text(encoding="utf-8")
    write(".config/helix/languages.toml", re.search(r"(?s)## Helix.*?```toml\n(.*?)```", manual)[1])
    write(".config/helix/config.toml", '[editor]\nend-of-line-diagnostics = "disable"\n')
    two = write_fact(20, statement="One holds.\n\nTwo holds.", tail="\n## Evidence\n\ntest_one\n")
    helix = Helix(nvim_path)
    try:
        helix.run([helix_path], sample, {"PATH": os.environ["PATH"]})
        helix.see("[scratch]")
        helix.open(sample / AUTH, "A refresh token")
        helix.act("Promote theorem to fact")
        helix.see("[A1] → FACT-021")
        helix.keys(":w\r")
        helix.wait(lambda: "[A1] → FACT-021" in read(sample / AUTH))

        helix.open(sample / AUTH, "FACT-099")
        helix.act("Create fact")
        helix.see("id: FACT-099")

        helix.open(two, "Two holds")
        for title, holds in [
            ("Split fact", lambda: "Two" not in read(two)),
            ("Validate fact", lambda: "validated" in read(two)),
        ]:
            helix.act(title)
            helix.wait(lambda holds=holds: helix.keys(":w\r") or holds())
        helix.act("Invalidate fact")
        helix.see("**Reason:**")
        helix.keys("A", " Wrong.", "\x1b", ":w\r")
        helix.wait(lambda: "**Reason:** Wrong." in read(two))

        twin = shutil.copy(fact_path(5), fact_path(5).with_name("FACT-005-twin.md"))
        helix.open(twin, "FACT-005")
        helix.act("Renumber fact")
        helix.wait(lambda: not twin.exists())
        assert frontmatter.load(fact_path(101))["id"] == "FACT-101"

        helix.open(fact_path(4), "FACT-004")
        helix.keys(" r")
        helix.see("rename-to")
        helix.keys("\x15", "Two invoices\r")
        helix.wait(lambda: helix.keys(":wa\r") or 'title: "Two invoices"' in read(fact_path(4)))
        assert fact_path(4).name == "FACT-004-two-invoices.md"
    finally:
        helix.close()
