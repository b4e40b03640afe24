package telegram

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-telegram/bot"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/transports/internal/remote"
)

const maxDownloadBytes = 20 << 20

// Download implements core.Transport.
func (t *Transport) Download(ctx context.Context, file core.Upload) (io.ReadCloser, error) {
	tooBig := core.Say("telegram.file_too_big").With("Name", file.Name)
	if file.Size > maxDownloadBytes {
		return nil, tooBig
	}
	lookup, cancel := context.WithTimeout(ctx, remote.CallTimeout)
	defer cancel()
	found, err := t.api.GetFile(lookup, &bot.GetFileParams{FileID: file.Handle})
	switch {
	case refusedWith(err, "file is too big") || err == nil && found.FileSize > maxDownloadBytes:
		return nil, tooBig
	case err != nil:
		return nil, t.scrub(err)
	case !strings.HasPrefix(found.FilePath, "/") && !filepath.IsAbs(found.FilePath):
		return remote.Download(ctx, t.client, t.api.FileDownloadLink(found), t.secret)
	}
	// A Bot API server that runs with --local serves no files, and gives their paths on its own disk.
	opened, localErr := t.openLocal(found.FilePath)
	if localErr == nil {
		return opened, nil
	}
	// A proxy in front of it may serve them.
	if served, err := remote.Download(ctx, t.client, t.api.FileDownloadLink(found), t.secret); err == nil {
		return served, nil
	}
	return nil, core.Say("telegram.local_file").With("Name", file.Name).With("Reason", t.scrub(localErr).Error())
}

// openLocal opens a regular file in the folder that a local server keeps for this bot, which is named after the
// token. It opens nothing else, so that a server cannot have another file of the owner's handed to an agent.
func (t *Transport) openLocal(path string) (*os.File, error) {
	path = filepath.Clean(path)
	folder := filepath.Dir(path)
	// The server writes a tilde where the file system takes no colon.
	for strings.Replace(filepath.Base(folder), "~", ":", 1) != t.botID+":"+t.secret {
		if folder == filepath.Dir(folder) {
			return nil, errors.New("the path is outside the bot's folder")
		}
		folder = filepath.Dir(folder)
	}
	if info, err := os.Lstat(folder); err == nil && info.Mode()&fs.ModeSymlink != 0 {
		return nil, errors.New("the bot's folder is a link")
	}
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return nil, errors.New("not a regular file")
	}
	return os.OpenInRoot(folder, "."+strings.TrimPrefix(path, folder))
}
