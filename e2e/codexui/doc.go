// Package codexui tests `handoff serve codex` and `handoff codex` in front of the real Codex.
package codexui
