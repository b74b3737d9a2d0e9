from kb_lsp.cli import main

main()
