package safefile

import "golang.org/x/sys/unix"

func exchange(one, other string) error { return unix.RenamexNp(one, other, unix.RENAME_SWAP) }

func renameNew(from, to string) error { return unix.RenamexNp(from, to, unix.RENAME_EXCL) }
