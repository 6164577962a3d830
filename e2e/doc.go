// Package e2e tests handoff with the real agents against a scripted model.
package e2e
