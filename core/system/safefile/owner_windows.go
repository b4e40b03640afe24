package safefile

import "io/fs"

// copyOwner does nothing, since a new file on Windows gets the rights of its folder.
func copyOwner(string, fs.FileInfo) {}
