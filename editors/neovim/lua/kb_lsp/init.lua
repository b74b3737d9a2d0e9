-- The status of the server and the library, for a status line.
local state = require("kb_lsp.state")

local M = {}

--- A field of the server's last kb/status.
---@param ... string
---@return any
local function latest(...)
  local value = vim.tbl_get(state.latest or {}, ...)
  return value ~= vim.NIL and value or nil
end

---@return string
local function figures()
  local facts, problems = latest("facts"), latest("problems") or 0
  local parts = { ("%d fact%s"):format(facts, facts == 1 and "" or "s") }
  if problems > 0 then
    parts[#parts + 1] = ("%d problem%s"):format(problems, problems == 1 and "" or "s")
  end
  if vim.list_contains({ "synced", "pending", "held", "failed", "unset" }, latest("qmd", "state")) then
    parts[#parts + 1] = "qmd " .. latest("qmd", "state")
  end
  return table.concat(parts, ", ")
end

--- Such as "8 facts, 2 problems, qmd failed" or "server crashed". Empty while there is no server and nothing is wrong.
---@return string
function M.status()
  if state.installing then
    return state.installing
  elseif state.trouble then
    return state.trouble.brief
  elseif latest("library") then
    return figures()
  end
  return latest("missing") and "no library" or ""
end

--- The status with its details, and what to do about it.
---@return string
function M.describe()
  if state.installing then
    return ("kb-lsp: %s."):format(state.installing)
  elseif state.trouble then
    return "kb-lsp: " .. state.trouble.text
  elseif latest("library") then
    local detail = latest("qmd", "state") and ("; qmd: " .. latest("qmd", "detail")) or ""
    return ("%s: %s%s"):format(latest("library"), figures(), detail)
  elseif latest("missing") then
    local advice = "Run :Kb init to create it, or correct the `library` setting."
    return ("kb-lsp: there is no library at %s. %s"):format(latest("missing"), advice)
  end
  return "kb-lsp: no library is open. See :checkhealth kb_lsp."
end

return M
