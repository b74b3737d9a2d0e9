-- :Kb review. One tab shows each fact's Statement beside its diff, and one key settles it.
local messages = require("kb_lsp.messages")
local server = require("kb_lsp.server")

local M = {}

local STATEMENT_SHARE = 0.38 -- of the screen's width

---@class kb_lsp.Review
---@field panes { buf: integer, win: integer }[] The fact, then the diff
---@field done string[] The paths of the facts that it has been through
---@field settled integer
---@field step? table What kb.reviewStep last gave
---@field is_busy? boolean

---@type kb_lsp.Review?
local current

--- The server may be restarted, or updated, in the middle of a review.
---@param command string
---@param argument table
---@param callback fun(result: any)
local function execute(command, argument, callback)
  server.with_client(nil, function(client)
    server.execute(client, command, argument, callback)
  end)
end

---@param review kb_lsp.Review
local function close(review)
  for _, pane in ipairs(review.panes) do
    if vim.api.nvim_buf_is_valid(pane.buf) then
      vim.api.nvim_buf_delete(pane.buf, { force = true })
    end
  end
end

---@param review kb_lsp.Review
---@return boolean
local function is_open(review)
  return vim.iter(review.panes):all(function(pane)
    return vim.api.nvim_win_is_valid(pane.win) and vim.api.nvim_win_get_buf(pane.win) == pane.buf
  end)
end

---@param review kb_lsp.Review
local function finish(review)
  close(review)
  local facts = review.settled == 1 and "fact" or "facts"
  messages.show(("kb-lsp: settled %d %s, and skipped %d."):format(review.settled, facts, #review.done - review.settled))
end

--- Scratch buffers, so that the review's keys never reach a file of the user's.
---@param command string Opens the window
---@param filetype string
---@return { buf: integer, win: integer }
local function open_pane(command, filetype)
  local buf = vim.api.nvim_create_buf(false, true)
  vim.cmd(("%s sbuffer %d"):format(command, buf))
  vim.bo[buf].bufhidden, vim.bo[buf].filetype = "wipe", filetype
  vim.cmd("setlocal wrap linebreak nonumber norelativenumber nofoldenable")
  return { buf = buf, win = vim.api.nvim_get_current_win() }
end

---@param pane { buf: integer, win: integer }
---@param bar string
---@param text string
local function fill(pane, bar, text)
  vim.bo[pane.buf].modifiable = true
  vim.api.nvim_buf_set_lines(pane.buf, 0, -1, true, vim.split(vim.trim(text), "\r?\n"))
  vim.bo[pane.buf].modifiable = false
  vim.api.nvim_win_set_cursor(pane.win, { 1, 0 })
  vim.wo[pane.win][0].winbar = bar:gsub("%%", "%%%%")
end

local advance

--- Run the step's way that has this key. After a refusal or a cancelled prompt, the step is shown afresh.
---@param review kb_lsp.Review
---@param key string
local function take(review, key)
  local way = vim.iter(review.step.ways):find(function(each)
    return each.key == key
  end)
  if not way then
    return messages.show(("kb-lsp: %s can't be settled that way. %s."):format(review.step.id, review.step.reason))
  end
  review.is_busy = true
  execute(way.command, way.argument, function(result)
    if result then
      review.settled = review.settled + 1
      review.done[#review.done + 1] = review.step.path
    end
    advance(review)
  end)
end

---@param review kb_lsp.Review
local function open(review)
  review.panes = { open_pane("tab", "kbreview"), open_pane("vertical rightbelow", "diff") }
  vim.api.nvim_win_set_width(review.panes[1].win, math.floor(vim.o.columns * STATEMENT_SHARE))
  local own = {
    s = function()
      review.done[#review.done + 1] = review.step.path
      advance(review)
    end,
    q = finish,
    o = function()
      vim.cmd.tabedit(vim.fn.fnameescape(review.step.path))
    end,
  }
  for _, pane in ipairs(review.panes) do
    for key in ("recapmisoq"):gmatch(".") do
      vim.keymap.set("n", key, function()
        if key == "q" or not review.is_busy then
          (own[key] or take)(review, key)
        end
      end, { buffer = pane.buf, nowait = true })
    end
  end
end

---@param review kb_lsp.Review
---@param step table
local function show(review, step)
  local keys = vim.tbl_map(function(way)
    return ("[%s] %s"):format(way.key, way.label)
  end, step.ways)
  local evidence = step.evidence ~= "" and step.evidence or "none"
  -- The keys are text in the pane, since a window's bar would cut them off.
  local legend = table.concat(vim.list_extend(keys, { "[s] Skip", "[o] Open", "[q] Quit" }), "\n")
  local words = ("%s\n\n%s\n\nEvidence: %s\n\n%s"):format(step.title, step.statement, evidence, legend)
  fill(review.panes[1], ("%s %s (%d left)"):format(step.id, step.standing, step.left), words)
  local diff = step.diff ~= "" and step.diff or ("# %s."):format(step.reason)
  fill(review.panes[2], step.diff ~= "" and "What changed" or "Why", diff)
end

--- Show the worst fact that the review has not been through.
---@param review kb_lsp.Review
function advance(review)
  review.is_busy = true
  execute("kb.reviewStep", { done = review.done }, function(step)
    if review ~= current or not is_open(review) then
      return close(review)
    elseif not step then
      return finish(review)
    elseif not review.step then
      open(review)
    end
    review.step, review.is_busy = step, false
    show(review, step)
  end)
end

---@return boolean
function M.is_in_view()
  local pane = current and is_open(current) and current.panes[1]
  return pane and vim.api.nvim_win_get_tabpage(pane.win) == vim.api.nvim_get_current_tabpage() or false
end

function M.start()
  if current then
    close(current)
  end
  current = { panes = {}, done = {}, settled = 0 }
  advance(current)
end

return M
