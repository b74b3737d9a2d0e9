"""A server answers before it has listed a large library. Its answers must be those of a listed one."""

import pytest

from kb_lsp.storage.settings import Settings
from kb_lsp.syntax.document import Kind
from kb_lsp.workspace.store import Store
from tests.support import dead_text, fact_text, found, write, write_fact


@pytest.fixture
def hurried():
    write_fact(1)
    write_fact(100, [1])
    write_fact(1000)
    return lambda: Store(Settings(), listed=0)


def test_a_fact_in_its_place_is_found_without_the_listing(hurried):
    write("facts/FACT-100-claim.md.swp", "")
    library = hurried().library
    assert (library.fact(100).title, len(library.files(100)), library.health.taint(100)) == ("Claim 100", 1, None)
    assert not library.listed
    assert library.numbers == [1, 100, 1000]
    assert [len(library.files(number)) for number in library.numbers] == [1, 1, 1]


@pytest.mark.parametrize("name", ["facts/deep/FACT-002-x.md", "facts/fact_2.md", ".knowledge/FACT-002-x.MD"])
def test_a_fact_out_of_place_is_never_called_unknown(hurried, name):
    write(name, fact_text(2))
    store, spike = hurried(), write("spikes/s.md", "FACT-002 and FACT-003")
    store.open("s", str(spike), spike.read_text(), 1, markdown=True)
    assert found(spike, store) == [("unknown-fact", "FACT-003")]


def test_a_second_file_of_an_id_counts_once_it_is_listed(hurried):
    write("facts/FACT-001-claim.md", dead_text(1))
    write("facts/deep/FACT-001-live.md", fact_text(1))
    library = hurried().library
    assert library.health.taint(100)
    library.finish_listing()
    assert not library.health.taint(100)


def test_an_open_fact_does_not_hide_its_twin(hurried):
    twin = write("facts/FACT-001-twin.md", fact_text(1))
    (store := hurried()).open("twin", str(twin), fact_text(1), 1, markdown=True)
    assert len(store.library.files(1)) == 2


def test_a_file_opened_through_its_link_target_is_the_same_fact(hurried, home):
    target = write("elsewhere/two.md", fact_text(2))
    (link := home / ".knowledge/facts/FACT-002-two.md").symlink_to(target)
    assert hurried().open("two", str(target), fact_text(2), 1, markdown=True).path == str(link)


def test_words_and_spikes_need_no_waiting(hurried):
    spike = write("spikes/deep/001-x.md", "")
    assert list(hurried().library.words.find(["claim"])) == [1000, 100, 1]
    assert hurried().library.spike("001-x") == str(spike)


@pytest.mark.parametrize("kind", [Kind.FACT, Kind.SPIKE, Kind.CARD])
def test_a_file_that_is_read_before_it_is_listed_has_its_own_kind(sample, kind):
    whole = Store(Settings()).library
    path = next(each for each in whole.known_paths if whole.kind_of(each) is kind)
    library = Store(Settings(), listed=0).library
    assert library.document(path).kind is kind
    assert library.summary(path) == whole.summary(path)
