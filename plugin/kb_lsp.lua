-- Plugin managers load the top of a repository. The Neovim plugin itself is in editors/neovim.
local top = vim.fs.dirname(vim.fs.dirname(vim.fs.abspath(debug.getinfo(1, "S").source:sub(2))))
local folder = vim.fs.joinpath(top, "editors", "neovim")
vim.opt.runtimepath:append(folder)
dofile(vim.fs.joinpath(folder, "plugin", "kb_lsp.lua"))
