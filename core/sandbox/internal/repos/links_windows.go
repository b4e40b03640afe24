package repos

import "io/fs"

func isOnlyName(fs.FileInfo) bool { return false }
