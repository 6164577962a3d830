// Package conformance holds one suite that every harness must pass, run with the
// real programs against a scripted model.
//
// The checks follow each harness's declaration, so a capability that is declared
// and does not work fails. A harness joins with one file that enrols a subject.
// Agents are slow to start, so each turn checks many things at once.
package conformance
