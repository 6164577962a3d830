// Package promises tests backward compatibility: scripts written for an earlier release
// still work, and everything that it stored still opens.
package promises
