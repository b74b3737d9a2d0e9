"""Drives a real Neovim with real keys, and reads its real screen.

The Neovim under test runs in a terminal, which a second, headless Neovim provides.
"""

import contextlib
import os
import signal
import threading
import time
from pathlib import Path

import pynvim

PLUGIN = Path(__file__).parents[2] / "editors/neovim"
PATIENCE = 15  # seconds


class Terminal:
    def __init__(self, nvim_path, size=(160, 45)):
        self.host = pynvim.attach("child", argv=[str(nvim_path), "--clean", "-n", "--embed", "--headless"])
        self.host.command("set columns={} lines={}".format(*size))
        self.job = None

    def run(self, command, cwd, env=None):
        options = {"term": True, "cwd": str(cwd), **({"env": env} if env else {})}
        start = """
            local command, options = ...
            vim.g.status = nil
            options.on_exit = function(_, status) vim.g.status = status end
            return vim.fn.jobstart(command, options)"""
        self.job = self.host.exec_lua(start, [str(part) for part in command], options)

    def send(self, text):
        self.host.call("chansend", self.job, text)

    def screen(self):
        return "\n".join(self.host.current.buffer[:])

    def wait(self, condition, patience=PATIENCE):
        """Poll until the condition gives something true, and return that."""
        deadline = time.monotonic() + patience
        while not (result := condition()):
            assert time.monotonic() < deadline, f"Gave up waiting. The screen:\n{self.screen()}"
            time.sleep(0.02)
        return result

    def see(self, *texts):
        self.wait(lambda: all(text in self.screen() for text in texts))

    def exit_status(self):
        """Not from `jobwait`, which knows nothing of a job that has already ended."""
        self.wait(lambda: self.host.call("exists", "g:status"))
        return self.host.vars["status"]

    def close(self):
        if self.job:
            self.host.call("jobstop", self.job)
            self.host.call("jobwait", [self.job], PATIENCE * 1000)
        with contextlib.suppress(OSError, EOFError):
            self.host.command("qall!")
        self.host.close()


class Neovim(Terminal):
    """Neovim with its defaults and the plugin. `init` is Lua, as in a user's init.lua."""

    def __init__(self, nvim_path, cwd, init="", env=None, plugin=PLUGIN, **terminal):
        super().__init__(nvim_path, **terminal)
        self.reports_seen = 0
        address = self.host.call("serverstart")  # a free address that suits this system
        self.host.call("serverstop", address)
        setup = f"lua vim.opt.runtimepath:append([[{plugin}]]); {init}"
        self.run([nvim_path, "--clean", "-n", "--listen", address, "--cmd", setup], cwd, env)
        self.see("[No Name]")
        self.api = pynvim.attach("socket", path=address)
        self.pid = self.api.call("getpid")

    def lua(self, code, *arguments):
        # A call never returns while Neovim waits at a prompt. Fail then, rather than hang.
        self.wait(lambda: not self.api.api.get_mode()["blocking"])
        watchdog = threading.Timer(PATIENCE, os.kill, (self.pid, signal.SIGTERM))
        watchdog.start()
        try:
            return self.api.exec_lua(code, *arguments)
        finally:
            watchdog.cancel()

    def keys(self, keys):
        self.api.input(keys)

    def edit(self, path):
        self.lua("vim.cmd.edit(vim.fn.fnameescape(...))", str(path))

    def open(self, path, at=None):
        """Edit a file, wait for the server, and put the cursor at the start of some text."""
        self.edit(path)
        self.wait(lambda: self.lua("return #vim.lsp.get_clients({ name = 'kb_lsp', bufnr = 0 }) == 1"))
        if at:
            self.go(at)

    def go(self, text):
        assert self.lua(r"vim.fn.cursor(1, 1); return vim.fn.search('\\V' .. ..., 'c')", text), f"No {text} here"

    def path(self):
        return Path(self.lua("return vim.api.nvim_buf_get_name(0)"))

    def line(self):
        return self.lua("return vim.api.nvim_get_current_line()")

    def text(self, path):
        return self.lua(r"return table.concat(vim.fn.getbufline(vim.fn.bufnr(...), 1, '$'), '\n') .. '\n'", str(path))

    def unsaved(self):
        return [
            Path(name)
            for name in self.lua(
                "return vim.tbl_map(function(b) return b.name end, vim.fn.getbufinfo({ bufmodified = 1 }))"
            )
        ]

    def messages(self):
        return self.lua("return vim.fn.execute('messages')")

    def hear(self, *texts, patience=PATIENCE):
        """Wait for texts in :messages. No key is pressed, so a "Press ENTER" fails the test."""
        self.wait(lambda: all(text in self.messages() for text in texts), patience)

    def status(self):
        return self.lua("return require('kb_lsp').status()")

    def describe(self):
        return self.lua("return require('kb_lsp').describe()")

    def menu(self):
        """The IDs in the completion menu."""
        items = self.lua("return vim.fn.pumvisible() == 1 and vim.fn.complete_info({ 'items' }).items or {}")
        return [item["word"] for item in items]

    def findings(self, path):
        """(code, underlined text) of each diagnostic in an open file."""
        found = self.lua(
            """
            return vim.tbl_map(function(d)
              local line = vim.fn.getbufoneline(d.bufnr, d.lnum + 1)
              return { d.code, line:sub(d.col + 1, d.end_lnum == d.lnum and d.end_col or -1) }
            end, vim.diagnostic.get(vim.fn.bufnr(...)))
            """,
            str(path),
        )
        return [tuple(finding) for finding in found]

    def choose(self, label):
        """Answer Neovim's numbered list."""
        self.see(f": {label}", "Type number")
        row = [row for row in self.screen().splitlines() if f": {label}" in row][-1]
        self.keys(row.split(":")[0].strip() + "<CR>")

    def act(self, title):
        self.keys("gra")
        self.choose(title)

    def wait_for_server(self):
        """Until every request has its answer: a command's comes when the workflow is over."""
        busy = "return vim.iter(vim.lsp.get_clients()):any(function(client) return next(client.requests) ~= nil end)"
        self.wait(lambda: self.lua("return #vim.lsp.get_clients({ name = 'kb_lsp' }) > 0") and not self.lua(busy))

    def close(self):
        self.api.close()
        super().close()
