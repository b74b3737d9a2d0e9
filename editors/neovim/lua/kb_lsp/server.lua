-- Finds and starts the kb-lsp program.
local messages = require("kb_lsp.messages")
local settings = require("kb_lsp.settings")

local M = {}

local windows = vim.fn.has("win32") == 1
local explained ---@type string? The last message about a missing server

--- PATH, then where pipx and uv put programs: a Neovim started from the desktop often lacks those.
---@return string[]
local function folders()
  local found = vim.split(vim.env.PATH or "", windows and ";" or ":")
  for _, name in ipairs({ "PIPX_BIN_DIR", "UV_TOOL_BIN_DIR", "XDG_BIN_HOME" }) do
    found[#found + 1] = vim.env[name]
  end
  if vim.env.XDG_DATA_HOME then
    found[#found + 1] = vim.env.XDG_DATA_HOME .. "/../bin"
  end
  found[#found + 1] = "~/.local/bin"
  -- A relative folder would let whichever project is open supply the program.
  return vim.tbl_filter(function(folder)
    return vim.fn.isabsolutepath(folder) == 1
  end, found)
end

---@return string? path
function M.find()
  local name = tostring(settings.get().server or "kb-lsp")
  local candidates = { name }
  if not name:find("[/\\]") then
    candidates = vim.tbl_map(function(folder)
      return vim.fs.joinpath(folder, name)
    end, folders())
  end
  for _, candidate in ipairs(candidates) do
    local path = vim.fn.exepath(vim.fs.normalize(candidate))
    if path ~= "" then
      return path
    end
  end
end

--- The clone that this plugin was loaded from, if it was.
---@return string
local function clone()
  local here = vim.fs.abspath(debug.getinfo(1, "S").source:sub(2))
  local root = vim.fs.normalize(here):match("^(.*)/editors/neovim/lua/")
  return root and vim.uv.fs_stat(root .. "/pyproject.toml") and vim.fn.shellescape(root) or "PATH-OF-THE-CLONE"
end

--- Like find(), but says once what to do when there is no server.
---@return string? path
function M.find_or_explain()
  local path = M.find()
  if path then
    return path
  end
  local setting = settings.get().server
  local problem = setting and ("can't run %s, which the `server` setting names"):format(setting)
    or "the server was not found"
  local message = ("kb-lsp: %s. Install it with `pipx install %s` (or `uv tool install`), then :edit this file."):format(
    problem,
    clone()
  )
  if message ~= explained then
    explained = message
    messages.show(message, vim.log.levels.WARN)
  end
end

---@param dispatchers vim.lsp.rpc.Dispatchers
---@return vim.lsp.rpc.PublicClient
function M.start(dispatchers)
  local config = vim.lsp.config.kb_lsp
  return vim.lsp.rpc.start({ M.find() or "kb-lsp", "serve" }, dispatchers, {
    cwd = config.cmd_cwd,
    env = config.cmd_env,
    detached = config.detached,
  })
end

--- Calls back once the server is up, starting it if need be.
---@param buf? integer A buffer to attach first
---@param callback fun(client: vim.lsp.Client)
function M.with_client(buf, callback)
  local config = vim.deepcopy(vim.lsp.config.kb_lsp)
  if config.cmd == M.start and not M.find_or_explain() then
    return
  end
  config.root_dir = nil
  if buf then
    require("kb_lsp.attach").prepare(buf)
  end
  local id = vim.lsp.start(config, { bufnr = buf, attach = buf ~= nil, reuse_client = config.reuse_client })
  local function when_up()
    local client = id and vim.lsp.get_client_by_id(id)
    if client and client.initialized then
      callback(client)
    elseif client and not client:is_stopped() then
      vim.defer_fn(when_up, 20)
    end
  end
  when_up()
end

---@param client vim.lsp.Client
---@param command string
---@param argument table
---@param callback fun(result: any)
function M.execute(client, command, argument, callback)
  client:request("workspace/executeCommand", { command = command, arguments = { argument } }, function(_, result)
    callback(result ~= vim.NIL and result or nil)
  end)
end

function M.restart()
  local buffers = {}
  for _, client in ipairs(vim.lsp.get_clients({ name = "kb_lsp" })) do
    vim.list_extend(buffers, vim.tbl_keys(client.attached_buffers))
    client:stop()
  end
  M.with_client(nil, function()
    for _, buf in ipairs(vim.tbl_filter(vim.api.nvim_buf_is_loaded, buffers)) do
      M.with_client(buf, function() end)
    end
  end)
end

return M
