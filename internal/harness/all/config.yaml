# A backend is a harness with a model and an environment. The first is the default.
backends:
  deepseek:
    type: claude
    description: DeepSeek in Claude Code. Fast and cheap, for well-defined work.
    model: deepseek-flash[1m]
    pro_model: deepseek-v4-pro[1m]
    env:
      ANTHROPIC_BASE_URL: https://api.deepseek.com/anthropic
      ANTHROPIC_AUTH_TOKEN: ${DEEPSEEK_API_KEY}

  opus:
    type: claude
    description: Claude Code with your own login, for design and hard decisions.
    model: sonnet
    pro_model: opus

  codex:
    type: codex
    description: Codex with your own login, for hard problems and second opinions.
