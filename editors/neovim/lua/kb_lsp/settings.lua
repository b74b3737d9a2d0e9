-- The user's settings, from vim.g.kb_lsp and vim.lsp.config("kb_lsp", { settings = { kbLsp = ... } }).
local M = {}

---@class kb_lsp.Settings
---@field server? string The kb-lsp program
---@field completion? boolean Pop up the menu after `FACT-`. Default: unless a completion plugin is loaded
---@field hints? boolean Titles beside IDs in library files
---@field lenses? boolean Lenses in library files and on anchored code
---@field source_files? boolean Attach to other files that hold an ID or anchored code
---@field library? string
---@field cards? string[]

--- Where both name a setting, vim.g.kb_lsp wins.
---@return kb_lsp.Settings
function M.get()
  local configured = vim.tbl_get(vim.lsp.config.kb_lsp or {}, "settings", "kbLsp")
  local global = vim.g.kb_lsp
  return vim.tbl_extend(
    "force",
    type(configured) == "table" and configured or {},
    type(global) == "table" and global or {}
  )
end

--- For the switches that are on unless the user turns them off.
---@param name string
---@return boolean
function M.is_on(name)
  local value = M.get()[name]
  return value ~= false and value ~= 0
end

--- Only what the user has set, so that the server's config file decides the rest.
---@param config vim.lsp.ClientConfig
---@return table
local function for_server(config)
  local values = vim.tbl_extend("force", config.init_options or {}, M.get())
  for _, own in ipairs({ "server", "completion", "hints", "lenses", "source_files" }) do
    values[own] = nil
  end
  return next(values) and values or vim.empty_dict()
end

---@param params lsp.InitializeParams
---@param config vim.lsp.ClientConfig
function M.before_init(params, config)
  params.initializationOptions = for_server(config)
  -- Neovim sends this table once the server is up, so it must say the same.
  config.settings.kbLsp = params.initializationOptions
end

--- Tell a running server the current settings.
function M.push()
  for _, client in ipairs(vim.lsp.get_clients({ name = "kb_lsp" })) do
    client.settings.kbLsp = for_server(client.config)
    client:notify("workspace/didChangeConfiguration", { settings = client.settings })
  end
end

return M
