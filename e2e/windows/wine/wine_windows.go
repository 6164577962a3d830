package wine

import _ "unsafe" // for go:linkname

// Wine lacks the newer way to delete a file, and reports that with an error that Go does
// not expect. This switch selects the older way, which Go also uses on FAT32.
//
//go:linkname useOlderDelete internal/syscall/windows.TestDeleteatFallback
var useOlderDelete bool

func init() { useOlderDelete = true }
