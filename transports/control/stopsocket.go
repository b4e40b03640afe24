package control

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
)

// StopSocket is the address on which the daemon of a config serves stopall and nothing else. It follows from the
// config's path alone and is outside the data folder, so it is found after either has been deleted.
func StopSocket(configPath string) string {
	if absolute, err := filepath.Abs(configPath); err == nil {
		configPath = absolute
	}
	// The file itself is not resolved, since a link that is deleted no longer says where it led.
	digest := sha256.Sum256([]byte(filepath.Join(resolve(filepath.Dir(configPath)), filepath.Base(configPath))))
	return addressOutsideData(fmt.Sprintf("veglia-stop-%d-%x", os.Getuid(), digest[:8]))
}

// resolve follows the links in as much of a path as exists.
func resolve(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(resolve(parent), filepath.Base(path))
	}
	return path
}

// IsListening reports whether a daemon of this user listens on the client's socket.
func (c *Client) IsListening(ctx context.Context) bool {
	server, err := c.dial(ctx)
	if err == nil {
		server.Close()
	}
	return err == nil
}
