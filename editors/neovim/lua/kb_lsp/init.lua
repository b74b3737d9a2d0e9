-- The library's status, for a status line.
local M = {}

---@type table?
local latest

--- Handles the server's kb/status.
---@param status table
function M._receive(_, status)
  latest = status
  vim.api.nvim_exec_autocmds("User", { pattern = "KbStatus", modeline = false })
  vim.cmd.redrawstatus()
end

---@param value any
---@return any
local function known(value)
  return value ~= vim.NIL and value or nil
end

--- Such as "8 facts, 2 problems, qmd failed". Empty while there is no server or no library.
---@return string
function M.status()
  if not (latest and known(latest.library)) then
    return ""
  end
  local parts = { ("%d fact%s"):format(latest.facts, latest.facts == 1 and "" or "s") }
  if (known(latest.problems) or 0) > 0 then
    parts[#parts + 1] = ("%d problem%s"):format(latest.problems, latest.problems == 1 and "" or "s")
  end
  if vim.list_contains({ "synced", "pending", "held", "failed", "unset" }, latest.qmd.state) then
    parts[#parts + 1] = "qmd " .. latest.qmd.state
  end
  return table.concat(parts, ", ")
end

--- The status with its details.
---@return string
function M.describe()
  if M.status() == "" or not latest then
    return "kb-lsp: no library is open. See :checkhealth kb_lsp."
  end
  local detail = known(latest.qmd.state) and ("; qmd: " .. latest.qmd.detail) or ""
  return ("%s: %s%s"):format(latest.library, M.status(), detail)
end

return M
