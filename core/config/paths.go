package config

import (
	"path/filepath"

	"github.com/veglia-bot/veglia/core"
)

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
