// Package windows runs scenarios on the Windows build, with the scripted agent. The tests are
// themselves a Windows program, which `make test-windows` runs under Wine. They have no git.
package windows
