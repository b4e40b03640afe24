package codex

import (
	"context"
	"time"
)

// lockFolder takes no lock on Windows, where Codex is supported only in WSL.
func lockFolder(context.Context, string, time.Duration) (unlock func()) { return func() {} }
