"""Claude Code and Codex as subjects."""
