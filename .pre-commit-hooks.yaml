- id: proof-audit
  name: proof-audit
  description: Audits the repository's proofs when a document, a macro file or a context file changes.
  entry: proof-audit check --quiet
  language: python
  files: (?i)\.(tex|sty|md|markdown|qmd|txt|audit)$
  # A changed file may be a chapter or a macro file, so the project's documents are audited, not the changed files.
  pass_filenames: false
