-- Answers kb/input, kb/pick and offers through vim.ui, whether that is Neovim's own or a plugin's.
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

--- The text in two lines of the screen. What is cut is the middle, where a long path says least.
---@param text string
---@return string
local function fit(text)
  local room, length = 2 * vim.o.columns - 2, vim.fn.strchars(text)
  local fitted, kept = text, math.floor(math.min(length, room) / 2)
  while vim.fn.strwidth(fitted) > room do
    fitted = vim.fn.strcharpart(text, 0, kept) .. "…" .. vim.fn.strcharpart(text, length - kept)
    kept = kept - 1
  end
  return fitted
end

--- Handles window/showMessageRequest. Neovim's own handler stops at "-- More --" if the question is long, and at
--- "Press ENTER" after CTRL-C.
---@param params lsp.ShowMessageRequestParams
---@param context lsp.HandlerContext
function M.offer(err, params, context)
  local handler = vim.lsp.handlers["window/showMessageRequest"]
  if not messages.is_builtin(handler) then
    return handler(err, params, context)
  end
  local items = vim.tbl_map(function(action)
    return { label = action.title, detail = "" }
  end, params.actions)
  local prompt = messages.is_builtin(vim.ui.select) and fit(params.message) or params.message
  local choice = M.pick(nil, { prompt = prompt, items = items })
  return choice ~= vim.NIL and params.actions[choice.index + 1] or vim.NIL
end

return M
