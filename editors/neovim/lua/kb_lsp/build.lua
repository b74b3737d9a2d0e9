-- Builds one copy of the server, with uv or else with Python's venv and pip.
local copies = require("kb_lsp.copies")
local program = require("kb_lsp.program")

local M = {}

local PYTHONS = { "python3", "python", "py -3", "python3.14", "python3.13", "python3.12", "python3.11" }
local NEEDS_PYTHON = "it needs Python 3.11 or newer, or uv. Install one, and run :Kb install again"
local NEEDS_VENV = "Python lacks venv or pip. Install python3-venv (Debian, Ubuntu) or uv, and run :Kb install again"
local NEEDS_NETWORK = "it needs the network, to download packages from PyPI or your index. Then run :Kb install again"
--- What pip and uv say when they can't reach an index.
local OFFLINE = { "from versions: none", "connection broken", "failed to fetch", "failed to download", "network" }

--- Run a command while the build's coroutine waits. It never runs in the user's project, whose files could pose
--- as Python's modules or configure the installer.
---@param command string[]
---@param log string[] Gets the command and its output
---@return boolean ok
---@return string output
local function run(command, log)
  local build, leaving = coroutine.running(), nil
  local options = { cwd = copies.folder(), text = true, env = { NO_COLOR = "1" } }
  local started, process = pcall(vim.system, command, options, function(done)
    vim.schedule(function()
      vim.api.nvim_del_autocmd(leaving)
      assert(coroutine.resume(build, done.code == 0 and done.signal == 0, done.stdout .. done.stderr))
    end)
  end)
  local ok, output = false, tostring(process)
  if started then
    leaving = vim.api.nvim_create_autocmd("VimLeavePre", {
      callback = function()
        process:kill("sigterm")
      end,
    })
    ok, output = coroutine.yield()
  end
  vim.list_extend(log, { "$ " .. table.concat(command, " "), output })
  return ok, output
end

---@param output string
---@return string
local function last_line(output)
  local lines = vim.split(vim.trim(output), "\n")
  return (vim.trim(lines[#lines]):gsub("%.$", ""))
end

---@param uv string
---@param copy string
---@param log string[]
---@return string? problem
local function venv_by_uv(uv, copy, log)
  local ok, output = run({ uv, "venv", "--no-project", "--python", ">=3.11", copies.path(copy) }, log)
  if not ok then
    local lacks_python = output:find("No interpreter found") or output:find("Failed to download")
    return lacks_python and "it needs Python 3.11 or newer, which uv could neither find nor download"
      or last_line(output)
  end
end

--- Tries each Python, since the first may be too old or lack venv.
---@param copy string
---@param log string[]
---@return string? problem
local function venv_by_python(copy, log)
  local problem = NEEDS_PYTHON
  for _, words in ipairs(PYTHONS) do
    local python = vim.split(words .. " -I", " ")
    local path = program.which(table.remove(python, 1))
    local function run_python(...)
      return run(vim.iter({ path, python, { ... } }):flatten():totable(), log)
    end
    if path and run_python("-c", "import sys; sys.exit(sys.version_info < (3, 11))") then
      local ok, output = run_python("-m", "venv", "--clear", copies.path(copy))
      if ok then
        return
      end
      problem = (output:find("ensurepip") or output:find("No module named venv")) and NEEDS_VENV or last_line(output)
    end
  end
  return problem
end

--- Call it in a coroutine.
---@param root string The clone
---@param copy string
---@param log string[]
---@param progress fun(step: string)
---@return string? problem what went wrong, or is needed
function M.build(root, copy, log, progress)
  local uv, python = program.which("uv"), copies.program(copy, "python")
  progress(("1/3, making its environment with %s"):format(uv and "uv" or "venv"))
  local problem
  if uv then
    problem = venv_by_uv(uv, copy, log)
  else
    problem = venv_by_python(copy, log)
  end
  if problem then
    return problem
  end

  progress("2/3, fetching its packages")
  -- Left to itself, uv may reuse the wheel that it built before the clone was updated.
  local install = uv and { uv, "pip", "install", "--python", python, "--reinstall-package", "kb-lsp", root }
    or { python, "-I", "-m", "pip", "install", "--no-input", "--no-user", "--disable-pip-version-check", root }
  local ok, output = run(install, log)
  if not ok then
    local is_offline = vim.iter(OFFLINE):any(function(sign)
      return output:lower():find(sign, 1, true) ~= nil
    end)
    return is_offline and NEEDS_NETWORK or last_line(output)
  end

  progress("3/3, trying it")
  for _, trial in ipairs({
    { python, "-I", "-c", "import kb_lsp.lsp.main" },
    { copies.program(copy, "kb-lsp"), "--version" },
  }) do
    ok, output = run(trial, log)
    if not ok then
      return "it does not run: " .. last_line(output)
    end
  end
end

return M
