-- The clone of kb-lsp that this plugin was loaded from, which also holds the server's source.
local M = {}

local here = vim.fs.abspath(debug.getinfo(1, "S").source:sub(2))

--- Nil if the plugin was copied out of its clone.
---@return string? folder
function M.root()
  local root = vim.fs.normalize(vim.uv.fs_realpath(here) or here):match("^(.*)/editors/neovim/lua/")
  return root and vim.uv.fs_stat(root .. "/kb_lsp/__init__.py") and root or nil
end

---@return string? version
function M.version()
  local root = M.root()
  return root and table.concat(vim.fn.readfile(root .. "/kb_lsp/__init__.py"), "\n"):match('__version__ = "(.-)"')
end

--- A word that changes whenever the server's source does. Most updates keep the version, so that won't do.
---@param root string
---@return string
function M.stamp(root)
  local names = { "pyproject.toml" }
  for name in vim.fs.dir(root .. "/kb_lsp", { depth = math.huge }) do
    if vim.endswith(name, ".py") then
      names[#names + 1] = "kb_lsp/" .. name
    end
  end
  table.sort(names)
  local lines = vim.tbl_map(function(name)
    local stat = vim.uv.fs_stat(root .. "/" .. name)
    return stat and ("%s %d %d %d"):format(name, stat.size, stat.mtime.sec, stat.mtime.nsec) or name
  end, names)
  return vim.fn.sha256(table.concat(lines, "\n")):sub(1, 12)
end

return M
