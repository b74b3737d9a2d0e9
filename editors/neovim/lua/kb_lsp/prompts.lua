-- Answers kb/input and kb/pick through vim.ui, whether that is Neovim's own or a plugin's.
local messages = require("kb_lsp.messages")

local M = {}

--- Suspend the server's request, which Neovim runs in a coroutine, until the user answers.
---@param ask fun(answer: fun(result: table?))
---@return table|vim.NIL result null if cancelled
local function await(ask)
  local request = coroutine.running()
  local answered = false
  local function answer(result)
    -- Some pickers also report a cancel when they close after a choice.
    if not answered then
      answered = true
      vim.schedule(function()
        assert(coroutine.resume(request, result or vim.NIL))
      end)
    end
  end
  vim.schedule(function()
    -- A selection has been sent by now, and Visual mode would hide the outcome.
    if vim.fn.mode():find("^[vV\22]") then
      vim.cmd("normal! \27")
    end
    local ok, problem = pcall(ask, answer)
    if not ok then
      answer(nil)
      if not tostring(problem):find("Keyboard interrupt") then
        messages.show("kb-lsp: the prompt failed: " .. tostring(problem), vim.log.levels.ERROR)
      end
    end
  end)
  return coroutine.yield()
end

---@param params { prompt: string, value: string }
function M.input(_, params)
  local prompt = params.prompt .. (params.prompt:find("[:?]$") and " " or ": ")
  return await(function(answer)
    vim.ui.input({ prompt = prompt, default = params.value }, function(value)
      answer(value and { value = value })
    end)
  end)
end

---@param params { prompt: string, items: { label: string, detail: string }[] }
function M.pick(_, params)
  local prompt = params.prompt
  local rows = vim.tbl_map(function(item)
    return item.detail == "" and item.label or ("%s (%s)"):format(item.label, item.detail)
  end, params.items)
  if not messages.is_builtin(vim.ui.select) then
    -- A plugin's picker has room for one line of title. The rest go under the choices, where they can scroll.
    local lines = vim.split(prompt, "\n")
    prompt = table.remove(lines, 1)
    for _, line in ipairs(lines) do
      rows[#rows + 1] = "│ " .. line
    end
  end
  local result
  repeat
    result = await(function(answer)
      vim.ui.select(rows, { prompt = prompt, kind = "kb_lsp" }, function(_, number)
        answer(number and { index = number - 1 })
      end)
    end)
  until result == vim.NIL or result.index < #params.items
  return result
end

return M
