// Package conformance holds one suite that every harness must pass, run with the
// real programs against a scripted model.
//
// The checks follow each harness's declaration, so a capability that is declared but
// does not work fails. To add a harness, add one file that registers it in setups.
// Agents are slow to start, so each turn checks many things at once.
package conformance
