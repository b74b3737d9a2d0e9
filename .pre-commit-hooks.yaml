- id: kb-lsp
  name: kb-lsp check
  description: Checks the library in this repository. All of it, since a change to one fact can break another file.
  entry: kb-lsp check --library .
  language: python
  files: (?i)\.md$
  pass_filenames: false
  always_run: true
