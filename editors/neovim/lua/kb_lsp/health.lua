-- :checkhealth kb_lsp
local M = {}

local REPORT = { ok = "ok", note = "info", problem = "warn" }

function M.check()
  vim.health.start("kb-lsp")
  local program = require("kb_lsp.server").find()
  if not program then
    return vim.health.error("The kb-lsp program was not found.", {
      "Install it from a clone with `pipx install .` or `uv tool install .`",
      "Or set vim.g.kb_lsp = { server = 'PATH' }",
    })
  end
  vim.health.ok("server: " .. program)
  local library = require("kb_lsp.settings").get().library
  local command = vim.list_extend({ program, "doctor", "--json" }, library and { "--library", library } or {})
  local done = vim.system(command, { text = true, cwd = vim.uv.os_homedir() }):wait(60000)
  local is_json, report = pcall(vim.json.decode, done.stdout or "")
  if not is_json then
    return vim.health.error("`kb-lsp doctor` failed: " .. (done.stderr or ""))
  end
  for _, check in ipairs(report.checks) do
    vim.health[REPORT[check.status] or "info"](("%s: %s"):format(check.name, check.detail))
  end
end

return M
