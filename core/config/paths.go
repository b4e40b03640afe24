package config

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"runtime"

	"github.com/veglia-bot/veglia/core"
)

// maxSocketPath is the longest path of a socket that Linux, macOS and Windows all accept.
const maxSocketPath = 103

// Locate gives the config file's path: the flag's, else $VEGLIA_CONFIG, else the default one.
func Locate(flag string) string { return cmp.Or(flag, os.Getenv("VEGLIA_CONFIG"), defaultPath()) }

func defaultPath() string {
	folder, err := os.UserConfigDir()
	if err != nil {
		folder = filepath.Join(homeDir(), ".config")
	}
	return filepath.Join(folder, "veglia", "config.yaml")
}

func defaultDataDir(home string) string {
	variable := "XDG_STATE_HOME"
	if runtime.GOOS == "windows" {
		variable = "LocalAppData"
	}
	if folder := os.Getenv(variable); filepath.IsAbs(folder) {
		return filepath.Join(folder, "veglia")
	}
	return filepath.Join(home, ".local", "state", "veglia")
}

// homeDir also works for a service that was started with no HOME.
func homeDir() string {
	if home, err := os.UserHomeDir(); err == nil {
		return home
	}
	if account, err := user.Current(); err == nil {
		return account.HomeDir
	}
	return string(filepath.Separator)
}

// SecretsFile holds NAME=value lines for ${NAME}. It need not exist.
func (c *Config) SecretsFile() string { return filepath.Join(filepath.Dir(c.Path), "secrets.env") }

// SocketPath is the control socket, alone in a folder that its server keeps private. That folder is
// in DataDir unless the path would be too long for a socket.
func (c *Config) SocketPath() string {
	if path := filepath.Join(c.DataDir, "control", "socket"); len(path) <= maxSocketPath {
		return path
	}
	// $TMPDIR is not used, because a service and a terminal may have different ones.
	temporary := "/tmp"
	if runtime.GOOS == "windows" {
		temporary = os.TempDir()
	}
	digest := sha256.Sum256([]byte(c.DataDir))
	return filepath.Join(temporary, fmt.Sprintf("veglia-%d-%x", os.Getuid(), digest[:8]), "socket")
}

// StoreDir holds Badger's files.
func (c *Config) StoreDir() string { return filepath.Join(c.DataDir, "store") }

// LogDir holds a log for each run.
func (c *Config) LogDir() string { return filepath.Join(c.DataDir, "logs") }

// LogFile is one run's log.
func (c *Config) LogFile(run core.RunID) string {
	return filepath.Join(c.LogDir(), run.String()+".log")
}

// FileDir holds files on their way to or from a chat, each in a folder of its own.
func (c *Config) FileDir() string { return filepath.Join(c.DataDir, "files") }

// TicketDir holds the files that the owner put on tickets.
func (c *Config) TicketDir() string { return filepath.Join(c.DataDir, "tickets") }

// CopiesDir holds the private copies, and the mirrors whose objects they share.
func (c *Config) CopiesDir() string { return filepath.Join(c.DataDir, "copies") }

// LandingsDir holds a record of each landing that is under way.
func (c *Config) LandingsDir() string { return filepath.Join(c.DataDir, "landings") }
