local buffers = require("kb_lsp.buffers")
local prompts = require("kb_lsp.prompts")
local server = require("kb_lsp.server")
local settings = require("kb_lsp.settings")

---@type vim.lsp.Config
return {
  cmd = server.start,
  filetypes = { "markdown" },
  -- The library is global, so there is no root to find. This only decides whether to start.
  root_dir = function(buf, start)
    if vim.lsp.config.kb_lsp.cmd ~= server.start or server.find_or_explain() then
      buffers.attach(buf) -- Now, since the user may type before the server is up
      start(nil)
    end
  end,
  reuse_client = function(client, config)
    return client.name == config.name and not client:is_stopped()
  end,
  capabilities = {
    experimental = { kbLsp = { version = 1 } },
    -- Neovim handles versioned edits, but does not say so.
    workspace = { codeLens = { refreshSupport = true }, workspaceEdit = { documentChanges = true } },
  },
  settings = {},
  before_init = settings.before_init,
  handlers = {
    ["kb/input"] = prompts.input,
    ["kb/pick"] = prompts.pick,
    ["kb/save"] = buffers.save,
    ["kb/reload"] = buffers.reload,
    ["kb/status"] = require("kb_lsp")._receive,
    ["window/showMessage"] = require("kb_lsp.messages").from_server,
    ["workspace/codeLens/refresh"] = require("kb_lsp.lenses").refresh,
    ["workspace/applyEdit"] = buffers.apply_edit,
  },
}
