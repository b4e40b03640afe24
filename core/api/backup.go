package api

var (
	// Backup writes the records, logs and files as one zip file, at an absolute path.
	Backup = compound("backup", OwnerAndJobCommands, backup)

	backupOps = []Operation{Backup}
)

func backup(c *call, path string) (None, error) { return None{}, c.Backup(path) }
