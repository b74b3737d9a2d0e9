-- Plugin managers load the top of a repository. The Neovim plugin itself is in editors/neovim.
-- This runs before the check of Neovim's version, so it uses nothing recent.
local folder = vim.fn.fnamemodify(debug.getinfo(1, "S").source:sub(2), ":p:h:h") .. "/editors/neovim"
vim.opt.runtimepath:append(folder)
dofile(folder .. "/plugin/kb_lsp.lua")
