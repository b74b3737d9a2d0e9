-- Makes gO list a spike's theorems. Neovim's Markdown ftplugin hides the usual gO behind one that lists headings.
local messages = require("kb_lsp.messages")

local M = {}

---@param maps table[]
---@return table?
local function find_go(maps)
  return vim.iter(maps):find(function(map)
    return map.lhs == "gO"
  end)
end

---@param map table?
---@return boolean
local function is_ftplugins(map)
  local source = map and map.callback and debug.getinfo(map.callback, "S").source:sub(2)
  return source ~= nil and vim.fs.normalize(source) == vim.fs.normalize(vim.env.VIMRUNTIME .. "/ftplugin/markdown.lua")
end

--- A gO of the user's own is left as it is, whether it is global or the buffer's.
---@param buf integer
local function remap(buf)
  local global, headings = find_go(vim.api.nvim_get_keymap("n")), find_go(vim.api.nvim_buf_get_keymap(buf, "n"))
  if is_ftplugins(headings) and global and messages.is_builtin(global.callback) then
    vim.keymap.set("n", "gO", function()
      local has_server = #vim.lsp.get_clients({ name = "kb_lsp", bufnr = buf }) > 0
      return (has_server and global or headings).callback()
    end, { buffer = buf, desc = "List the spike's theorems" })
  end
end

---@param buf integer A spike
function M.attach(buf)
  local group = vim.api.nvim_create_augroup("kb_lsp.outline", { clear = false })
  vim.api.nvim_clear_autocmds({ group = group, buffer = buf })
  -- The ftplugin runs again whenever the file is reread.
  vim.api.nvim_create_autocmd("FileType", {
    group = group,
    buffer = buf,
    callback = function()
      remap(buf)
    end,
  })
  remap(buf)
end

return M
