package sandbox

import "io/fs"

// isOwn is never true, since Windows has no sandbox whose files could be meant.
func isOwn(fs.FileInfo) bool { return false }
