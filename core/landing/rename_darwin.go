package landing

import "golang.org/x/sys/unix"

func systemExchange(one, other string) error { return unix.RenamexNp(one, other, unix.RENAME_SWAP) }

func systemRenameNew(from, to string) error { return unix.RenamexNp(from, to, unix.RENAME_EXCL) }

// isBeingWritten is false, since macOS has no cheap way to tell.
func isBeingWritten(string) bool { return false }
