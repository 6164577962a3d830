// Package editors tests `handoff serve acp` with a real client, acpx, and against the
// schema of the ACP library that acpx is built on.
package editors
