// Package wine makes os.RemoveAll work under Wine 8. A program that imports it must be linked
// with -checklinkname=0. The file overlay.json adds that import to the handoff under test.
package wine
