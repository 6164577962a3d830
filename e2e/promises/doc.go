// Package promises holds every release to what earlier ones offered: a script
// written against them keeps working, and what they stored opens whole.
package promises
