version: "2"
run:
  build-tags: [window]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
