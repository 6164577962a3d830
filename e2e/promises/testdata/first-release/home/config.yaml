language: en
backends:
  first:
    type: scripted
    model: small
    fallback: [second]
  second:
    type: scripted
    env: {SCRIPT: "say Finished the parser."}
  codex:
    type: codex
