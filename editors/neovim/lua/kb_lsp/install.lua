-- :Kb install, and keeping the installed copy level with the clone.
local clone = require("kb_lsp.clone")
local copies = require("kb_lsp.copies")
local messages = require("kb_lsp.messages")
local program = require("kb_lsp.program")
local server = require("kb_lsp.server")
local state = require("kb_lsp.state")

local M = {}

local tried ---@type string? The stamp of the last install, so that an update that fails is not tried in a loop

--- Restart the server, but not in the middle of a command, which may be waiting for the user.
local function restart_when_idle()
  for _, client in ipairs(vim.lsp.get_clients({ name = "kb_lsp" })) do
    for _, request in pairs(client.requests) do
      if request.method == "workspace/executeCommand" and not state.trouble then
        vim.defer_fn(restart_when_idle, 200)
        return
      end
    end
  end
  server.restart()
end

---@param problem string
---@param log string[]
local function report_failure(problem, log)
  local text = ("kb-lsp: can't install the server: %s."):format(problem)
  local found, file = program.find(), copies.path("install.log")
  if found and found.copy then
    text = ("kb-lsp: the old server stays in use, as the update failed: %s."):format(problem)
  end
  if #log > 0 and pcall(vim.fn.writefile, vim.split(table.concat(log, "\n"), "\n"), file) then
    text = ("%s See %s."):format(text, file)
  end
  messages.show(text, found and vim.log.levels.WARN or vim.log.levels.ERROR)
end

local function use_new_copy()
  local found = program.find()
  if found and found.copy then
    messages.show("kb-lsp: installed the server.")
    return restart_when_idle()
  end
  local own = found and not found.is_set and found.path or "the `server` setting"
  local text = ("kb-lsp: installed the server, but %s comes first. Remove that and run :Kb restart."):format(own)
  messages.show(text, vim.log.levels.WARN)
end

---@param root string
---@param verb string
local function install(root, verb)
  tried = clone.stamp(root)
  local log, copy = {}, nil
  local ok, problem = pcall(function()
    copy = copies.reserve(tried)
    copies.sweep()
    return require("kb_lsp.build").build(root, copy, log, function(step)
      state.set_installing(("%s server %s"):format(verb, step:match("^[^,]*")))
      messages.show(("kb-lsp: %s the server: %s…"):format(verb, step))
    end) or copies.publish(copy)
  end)
  state.set_installing(nil)
  if ok and not problem then
    return use_new_copy()
  elseif copy then
    copies.delete(copy)
  end
  report_failure(tostring(problem), log)
end

function M.run()
  local root = clone.root()
  if state.installing then
    messages.show("kb-lsp: the server is being installed already.")
  elseif not root then
    local text = "kb-lsp: :Kb install needs the plugin to be loaded from a whole clone of kb-lsp, and this is not one."
    messages.show(text, vim.log.levels.ERROR)
  else
    coroutine.wrap(install)(root, "installing")
  end
end

--- Call when a copy has been started. It goes on serving while a newer one is built.
---@param copy string
function M.keep_level(copy)
  copies.sweep()
  local root = clone.root()
  local stamp = root and clone.stamp(root)
  if stamp and stamp ~= copies.stamp(copy) and stamp ~= tried and not state.installing then
    coroutine.wrap(install)(root, "updating")
  end
end

return M
