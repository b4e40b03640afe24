package control

import "context"

var opBackup = operation[string, nothing]{"backup", ownerAndSteps}

// Backup has the daemon write a backup at an absolute path.
func (c *Client) Backup(ctx context.Context, path string) error {
	_, err := converse(ctx, c, opBackup, path, nil)
	return err
}

func (s *Server) handleBackup(d *Daemon) {
	handle(s, opBackup, func(_ *call, path string) (nothing, error) { return nothing{}, d.Backup(path) })
}
