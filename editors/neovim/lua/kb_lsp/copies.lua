-- The copies of the server that :Kb install keeps in Neovim's data folder.
--
-- Each install builds a virtual environment of its own, named STAMP-RANDOM, and only once that works does it put
-- the name in the file `current`. So installs need no lock, and one that stops halfway is never used.
-- The file NAME.PID says that a Neovim is building or running that copy, which must then not be deleted.
local M = {}

local windows = vim.fn.has("win32") == 1

---@return string
function M.folder()
  return vim.fs.joinpath(vim.fn.stdpath("data"), "kb_lsp")
end

---@param name string
---@return string
function M.path(name)
  return vim.fs.joinpath(M.folder(), name)
end

---@param copy string
---@param program string
---@return string
function M.program(copy, program)
  return M.path((windows and "%s/Scripts/%s.exe" or "%s/bin/%s"):format(copy, program))
end

---@return string? copy
function M.current()
  local ok, lines = pcall(vim.fn.readfile, M.path("current"))
  return ok and lines[1] or nil
end

---@param copy string
---@return string stamp of the source that it was built from
function M.stamp(copy)
  return copy:match("^%x*")
end

--- Keep a copy for as long as this Neovim runs.
---@param copy string
function M.claim(copy)
  pcall(vim.fn.writefile, {}, M.path(("%s.%d"):format(copy, vim.uv.os_getpid())))
end

---@param stamp string
---@return string copy a claimed name that nothing has yet
function M.reserve(stamp)
  local copy = ("%s-%s"):format(stamp, vim.fn.sha256(vim.uv.os_getpid() .. " " .. vim.uv.hrtime()):sub(1, 8))
  vim.fn.mkdir(M.folder(), "p")
  M.claim(copy)
  return copy
end

---@param copy string
function M.publish(copy)
  local draft = M.path(copy .. "/current")
  vim.fn.writefile({ copy }, draft, "s")
  assert(vim.uv.fs_rename(draft, M.path("current")))
end

---@param copy string
function M.delete(copy)
  vim.fn.delete(M.path(copy), "rf")
end

--- Delete the old and the unfinished copies that no running Neovim has claimed.
function M.sweep()
  local found, claimed = {}, {}
  for name in vim.fs.dir(M.folder()) do
    local copy, pid = name:match("^(%x+%-%x+)%.(%d+)$")
    if not copy then
      found[#found + 1] = name:match("^%x+%-%x+$")
    elseif select(3, vim.uv.kill(tonumber(pid), 0)) == "ESRCH" then
      vim.fn.delete(M.path(name))
    else
      claimed[copy] = true
    end
  end
  for _, copy in ipairs(found) do
    if not claimed[copy] and copy ~= M.current() then
      M.delete(copy)
    end
  end
end

return M
