"""Listing, citing, reports and the outline in real Neovim."""

import pytest

from tests.editors.test_neovim import SMALL, finish, give
from tests.support import AUTH, CARD, fact_path, read, write


def outline(nvim):
    nvim.lua("vim.fn.setloclist(0, {}, 'f')")
    nvim.keys("gO")
    rows = nvim.wait(lambda: nvim.lua("return vim.tbl_map(function(e) return e.text end, vim.fn.getloclist(0))"))
    nvim.lua("vim.cmd.lclose()")
    return "\n".join(rows)


def is_remapped(nvim):
    return "theorems" in nvim.lua("return vim.fn.maparg('gO', 'n', false, true).desc or ''")


def test_f11_go_lists_a_spikes_theorems(nvim, sample):
    nvim.open(sample / AUTH)
    for command in ("", "edit", "set filetype=markdown"):
        nvim.lua("vim.cmd(...)", command)
        nvim.wait(lambda: is_remapped(nvim) and nvim.lua("return #vim.lsp.get_clients({ bufnr = 0 }) == 1"))
        assert "A refresh" in outline(nvim)
    nvim.lua("vim.lsp.get_clients()[1]:stop()")
    nvim.wait(lambda: nvim.lua("return #vim.lsp.get_clients() == 0"))
    headings = outline(nvim)
    assert "Answer" in headings and "A refresh" not in headings


@pytest.mark.parametrize(
    ("init", "path"),
    [
        ("", CARD),
        ("vim.keymap.set('n', 'gO', function() end)", AUTH),
        ("vim.keymap.set('n', 'gO', 'O<Esc>')", AUTH),
        ("vim.cmd([[autocmd BufEnter *.md nnoremap <buffer> gO O]])", AUTH),
    ],
)
def test_f11_go_is_left_alone_in_other_files_and_where_the_user_maps_it(start, sample, init, path):
    nvim = start(init)
    nvim.open(sample / path)
    nvim.wait(lambda: nvim.lua("return vim.lsp.inlay_hint.is_enabled({ bufnr = 0 })"))  # the kind is known by now
    assert not is_remapped(nvim)
