-- The options of :Kb list. The server judges their values.
local M = {}

local NAMES = { "file", "since", "standing", "tag" }
local STANDINGS = { "asserted", "fresh", "invalidated", "stale", "undermined", "unwatched" }
local USAGE = "Use :Kb list [--tag T]… [--standing S] [--since DATE] [--file PATH]"

--- Splits `--tag=T`, `tag=T` or `--tag`.
---@param word string
---@return string? name
---@return string? value
local function split(word)
  local name, value = word:gsub("^%-%-", ""):match("^(%a+)=(.*)$")
  return name or word:match("^%-%-(%a+)$"), value
end

--- The server does not know Neovim's folder or its current file.
---@param path string
---@return string? path
local function absolute(path)
  if path == "%" or vim.startswith(path, "%:") then
    path = vim.fn.expand(path)
  end
  return path ~= "" and vim.fs.normalize(vim.fn.fnamemodify(path, ":p"), { expand_env = false }) or nil
end

---@param words string[]
---@return table? filters
---@return string? problem
function M.parse(words)
  local filters, rest = vim.empty_dict(), vim.iter(words)
  for word in rest do
    local name, value = split(word)
    if not vim.list_contains(NAMES, name) then
      return nil, ("no option %s. %s"):format(word, USAGE)
    end
    value = value or rest:next()
    if not value or value == "" or vim.startswith(value, "--") then
      return nil, ("--%s needs a value. %s"):format(name, USAGE)
    elseif name == "tag" then
      filters.tag = vim.list_extend(filters.tag or {}, { value })
    elseif name == "file" then
      filters.file = absolute(value)
      if not filters.file then
        return nil, ("this buffer has no file for %s to stand for."):format(value)
      end
    else
      filters[name] = value
    end
  end
  return filters
end

---@param choices string[]
---@param lead string
---@return string[]
local function starting(choices, lead)
  return vim.tbl_filter(function(choice)
    return vim.startswith(choice, lead)
  end, choices)
end

---@param name string?
---@param lead string
---@return string[]
local function values(name, lead)
  if name == "file" then
    return vim.tbl_map(function(path)
      return vim.fn.escape(path, " ")
    end, vim.fn.getcompletion(lead, "file"))
  end
  return name == "standing" and starting(STANDINGS, lead) or {}
end

---@param lead string The word being typed
---@param previous string The word before it
---@return string[]
function M.complete(lead, previous)
  local option, given = split(previous)
  if option and not given then
    return values(option, lead)
  end
  local name, value = split(lead)
  if value then
    return vim.tbl_map(function(choice)
      return lead:sub(1, #lead - #value) .. choice
    end, values(name, value))
  end
  local form = lead:find("^%a") and "%s=" or "--%s"
  return starting(
    vim.tbl_map(function(each)
      return form:format(each)
    end, NAMES),
    lead
  )
end

return M
