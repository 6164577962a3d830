// Package stamp makes numbers that change when a file or a value does. They are the same
// in every process, so they can be stored.
package stamp

import "io/fs"

// A Stamp is a 64-bit FNV-1a hash. Start from New.
type Stamp uint64

// New is the stamp of nothing.
const New Stamp = 14695981039346656037

const prime = 1099511628211

// Text returns s with texts added.
func (s Stamp) Text(texts ...string) Stamp {
	for _, text := range texts {
		for i := range len(text) {
			s = (s ^ Stamp(text[i])) * prime
		}
		s = (s ^ 0xff) * prime
	}
	return s
}

// Number returns s with numbers added.
func (s Stamp) Number(numbers ...int64) Stamp {
	for _, n := range numbers {
		for shift := 0; shift < 64; shift += 8 {
			s = (s ^ Stamp(byte(n>>shift))) * prime
		}
	}
	return s
}

// File returns s with a file's state added. On Linux and macOS it changes with every
// write, even if the file's size and time of modification are put back.
func (s Stamp) File(info fs.FileInfo) Stamp {
	inode, changed := systemInfo(info)
	return s.Number(info.Size(), info.ModTime().UnixNano(), inode, changed)
}

// Inode returns s with a file's identity added, which changes when the file is replaced.
func (s Stamp) Inode(info fs.FileInfo) Stamp {
	inode, _ := systemInfo(info)
	return s.Number(inode)
}
