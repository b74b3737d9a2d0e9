-- :checkhealth kb_lsp
local program = require("kb_lsp.program")

local M = {}

local REPORT = { ok = "ok", note = "info", problem = "warn" }

---@param command string[]
---@param seconds integer
---@return string stdout
---@return string stderr
local function run(command, seconds)
  local ok, done = pcall(function()
    return vim.system(command, { text = true, cwd = vim.uv.os_homedir() }):wait(seconds * 1000)
  end)
  return ok and done and done.stdout or "", ok and done and done.stderr or ""
end

function M.check()
  vim.health.start("kb-lsp")
  local found, trouble = program.find(), require("kb_lsp.state").trouble
  if not found then
    return vim.health.error("kb-lsp: " .. program.why_missing())
  elseif trouble then
    vim.health.warn("kb-lsp: " .. trouble.text)
  end
  local version = run({ found.path, "--version" }, 10):match("^kb%-lsp, version (%S+)")
  if not version then
    return vim.health.error(found.path .. " does not answer as kb-lsp.", program.advice(found))
  end
  vim.health.ok(("server: %s (%s%s)"):format(found.path, version, found.copy and ", from :Kb install" or ""))
  local outdated = program.why_outdated(found, version)
  if outdated then
    vim.health.warn("kb-lsp: " .. outdated)
  end
  local library = require("kb_lsp.settings").get().library
  local command = vim.list_extend({ found.path, "doctor", "--json" }, library and { "--library", library } or {})
  local stdout, stderr = run(command, 60)
  local is_json, report = pcall(vim.json.decode, stdout)
  if not is_json then
    return vim.health.error("`kb-lsp doctor` failed: " .. stderr)
  end
  for _, check in ipairs(report.checks) do
    vim.health[REPORT[check.status] or "info"](("%s: %s"):format(check.name, check.detail))
  end
end

return M
