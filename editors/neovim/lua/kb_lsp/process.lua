-- Runs the server's process and watches it, so that one that fails is explained in words and can be ended.
local messages = require("kb_lsp.messages")
local programs = require("kb_lsp.program")
local state = require("kb_lsp.state")

local M = {}

--- A silent server is pinged after a few ticks, and reported after more. Ticks are counted, not time, since
--- Neovim hears nothing while it is itself busy or suspended.
M.TICK_MS = 1000
local TICKS_TO_PING, TICKS_TO_REPORT = 3, 10
local GRACE_MS = 3000

---@class kb_lsp.Process
---@field program kb_lsp.Program
---@field rpc vim.lsp.rpc.PublicClient
---@field pid? integer
---@field is_up? boolean It has answered `initialize` as kb-lsp
---@field is_stopping? boolean It was asked to end
---@field is_silent? boolean
---@field has_ended? boolean
---@field wait? table Stands for the present wait for a sign of life

local current ---@type kb_lsp.Process? The one that the status is about

--- Neovim only ever sends SIGTERM, which a hung process may ignore.
---@param process kb_lsp.Process
local function kill(process)
  if process.has_ended then
    return
  end
  -- The group first, since the children of a wrapper script would keep the pipes open.
  if not (process.pid and (vim.uv.kill(-process.pid, "sigkill") or vim.uv.kill(process.pid, "sigkill"))) then
    pcall(process.rpc.terminate)
  end
end

---@param process kb_lsp.Process
---@param trouble kb_lsp.Trouble
local function give_up(process, trouble)
  if process == current and vim.v.exiting == vim.NIL then
    current = nil
    state.set_trouble(trouble)
  end
end

---@param process kb_lsp.Process
---@param why string
local function fail_to_start(process, why)
  local text = ("the server did not start: %s. %s :Kb log may say more."):format(why, programs.advice(process.program))
  give_up(process, { brief = "server failed to start", text = text, level = vim.log.levels.ERROR })
  kill(process)
end

--- Any message is a sign of life.
---@param process kb_lsp.Process
local function hear(process)
  if process.is_silent and process == current then
    state.set_trouble(nil)
  end
  process.wait, process.is_silent = nil, false
end

--- A silent server is left running, since it may only be slow.
---@param process kb_lsp.Process
local function expect_answer(process)
  local wait, ticks = {}, 0
  local function tick()
    ticks = ticks + 1
    if process.wait ~= wait or process ~= current then
      return
    elseif ticks == TICKS_TO_REPORT then
      process.is_silent = true
      local advice = process.is_up and "Run :Kb restart." or programs.advice(process.program)
      return state.set_trouble({ brief = "server not answering", text = "the server is not answering. " .. advice })
    elseif ticks == TICKS_TO_PING and process.is_up then
      -- A command may rightly take long, but a live server refuses an unknown `$/` request at once.
      process.rpc.request("$/ping", vim.empty_dict(), function()
        hear(process)
      end)
    end
    vim.defer_fn(tick, M.TICK_MS)
  end
  if not process.wait then
    process.wait = wait
    vim.defer_fn(tick, M.TICK_MS)
  end
end

---@param process kb_lsp.Process
---@param err lsp.ResponseError?
---@param result any The answer to `initialize`
---@return boolean is_kb_lsp
local function greet(process, err, result)
  local info = type(result) == "table" and result.serverInfo
  if type(info) ~= "table" or info.name ~= "kb-lsp" then
    fail_to_start(process, err and ("it answered %q"):format(tostring(err.message)) or "it is not kb-lsp")
    return false
  end
  process.is_up = true
  local outdated = programs.why_outdated(process.program, info.version)
  if outdated then
    messages.show("kb-lsp: " .. outdated, vim.log.levels.WARN)
  end
  return true
end

--- What the process says, on its way to Neovim's client.
---@param process kb_lsp.Process
---@param dispatchers vim.lsp.rpc.Dispatchers
---@return vim.lsp.rpc.Dispatchers
local function incoming(process, dispatchers)
  return {
    notification = function(...)
      hear(process)
      return dispatchers.notification(...)
    end,
    server_request = function(...)
      hear(process)
      return dispatchers.server_request(...)
    end,
    on_error = function(...)
      if process.is_up then
        return dispatchers.on_error(...)
      end
      fail_to_start(process, "it is not kb-lsp")
    end,
    on_exit = function(code, signal)
      process.has_ended = true
      vim.schedule(function()
        if process.is_stopping then
          give_up(process, state.STOPPED)
        elseif process.is_up then
          give_up(process, state.crash(code, signal))
        else
          fail_to_start(process, "it ended with " .. state.ending(code, signal))
        end
      end)
      -- Told of a failure, Neovim would add a long message of its own, and stop at "Press ENTER".
      dispatchers.on_exit(0, 0)
    end,
  }
end

--- What Neovim's client says, on its way to the process.
---@param process kb_lsp.Process
---@return vim.lsp.rpc.PublicClient
local function outgoing(process)
  local rpc = process.rpc
  return {
    notify = rpc.notify,
    is_closing = rpc.is_closing,
    terminate = function()
      process.is_stopping = true
      rpc.terminate()
    end,
    request = function(method, params, callback, ...)
      process.is_stopping = process.is_stopping or method == "shutdown"
      expect_answer(process)
      return rpc.request(method, params, function(err, result, ...)
        hear(process)
        if method ~= "initialize" or greet(process, err, result) then
          callback(err, result, ...)
        end
      end, ...)
    end,
  }
end

--- Stands in for a process that could not be started.
local function no_process()
  local function refuse()
    return false
  end
  return {
    request = refuse,
    notify = refuse,
    terminate = refuse,
    is_closing = function()
      return true
    end,
  }
end

---@return integer[]
local function children()
  local ok, pids = pcall(vim.api.nvim_get_proc_children, vim.uv.os_getpid())
  return ok and pids or {}
end

---@param program kb_lsp.Program
---@param dispatchers vim.lsp.rpc.Dispatchers
---@param options vim.lsp.rpc.ExtraSpawnParams
---@return vim.lsp.rpc.PublicClient
function M.start(program, dispatchers, options)
  local process, before = { program = program }, children()
  current = process
  state.reset()
  local ok, rpc = pcall(vim.lsp.rpc.start, { program.path, "serve" }, incoming(process, dispatchers), options)
  if not ok then
    vim.lsp.log.error("kb_lsp", rpc)
    process.has_ended = true
    fail_to_start(process, "it can't be run")
    vim.schedule(function()
      dispatchers.on_exit(0, 0)
    end)
    return no_process()
  end
  process.rpc = rpc
  -- Neovim does not give the ID of the process, but it is the one child that is new.
  local new = vim.tbl_filter(function(pid)
    return not vim.list_contains(before, pid)
  end, children())
  process.pid = #new == 1 and new[1] or nil
  return outgoing(process)
end

--- Ask each client's server to end, and end it by force if it doesn't.
---@param clients vim.lsp.Client[]
function M.stop(clients)
  local process = current
  current = nil
  state.reset()
  for _, client in ipairs(clients) do
    client:stop()
  end
  vim.defer_fn(function()
    if process then
      kill(process)
    end
    for _, client in ipairs(clients) do
      client:stop(true)
    end
  end, process and (process.is_silent or not process.is_up) and 0 or GRACE_MS)
end

return M
