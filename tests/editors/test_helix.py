"""Real Helix, with the config in the manual: a client without our plugin can use every workflow."""

import shutil

import frontmatter

from tests.editors.helix import ESCAPE
from tests.support import AUTH, fact_path, read, write_fact


def saved(path):
    """The file's text. Helix moves a file aside while it saves, so for a moment there is none."""
    try:
        return read(path)
    except FileNotFoundError:
        return ""


def test_every_workflow(helix, sample):
    two = write_fact(20, statement="One holds.\n\nTwo holds.", tail="\n## Evidence\n\ntest_one\n")
    helix.open(sample / AUTH, "A refresh token")
    helix.see("●")  # a finding, so the server is up
    helix.act("Promote theorem to fact")
    helix.see("[A1] → FACT-021")
    helix.send(":w\r")
    helix.wait(lambda: "[A1] → FACT-021" in saved(sample / AUTH))

    helix.open(sample / AUTH, "FACT-099")
    helix.act("Create fact")
    helix.see("id: FACT-099")

    helix.open(two, "Two holds")
    helix.act("Split fact")
    helix.see("[+]")
    helix.send(":w\r")
    helix.wait(lambda: "One holds" in (text := saved(two)) and "Two" not in text)
    helix.act("Validate fact")
    helix.see("confidence: validated")
    helix.send(":w\r")
    helix.wait(lambda: "validated" in saved(two))
    helix.act("Invalidate fact")
    helix.see("**Reason:**")
    helix.wait(lambda: helix.cursor_line() == helix.line_of("**Reason:**"))
    helix.send(f"A Wrong.{ESCAPE}:w\r")
    helix.wait(lambda: "**Reason:** Wrong." in saved(two))

    twin = shutil.copy(fact_path(5), fact_path(5).with_name("FACT-005-twin.md"))
    helix.open(twin, "FACT-005")
    helix.see("●")  # the duplicate has been noticed
    helix.act("Renumber fact")
    helix.wait(lambda: not twin.exists())
    helix.see("is now FACT-101")
    assert frontmatter.load(fact_path(101))["id"] == "FACT-101"

    helix.open(fact_path(4), "FACT-004")
    helix.send(" r")
    helix.see("rename-to")
    helix.send("\x15Two invoices\r")
    helix.see('title: "Two invoices"')
    helix.send(":wa\r")
    helix.wait(lambda: 'title: "Two invoices"' in saved(fact_path(4)))
    assert fact_path(4).name == "FACT-004-two-invoices.md"
