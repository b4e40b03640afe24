package chat

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/core/system/safefile"
)

const (
	maxUpload       = api.MaxUploadMegabytes << 20
	downloadTimeout = 5 * time.Minute
)

// download saves files in a new folder, which discard removes.
func (in *interaction) download(files []core.Upload) (paths []string, discard func(), err error) {
	dir := filepath.Join(in.Live.Current().FileDir(), rand.Text())
	discard = func() { _ = os.RemoveAll(dir) }
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, discard, err
	}
	for i, file := range files {
		path := filepath.Join(dir, safefile.Name(file.Name))
		if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
			path = filepath.Join(dir, digits(i+1)+"-"+safefile.Name(file.Name))
		}
		if err := in.fetch(file, path); err != nil {
			return nil, discard, core.Say("chat.download_failed").With("Name", literal.Line(file.Name, 60)).
				With("Error", in.Live.Current().Mask(in.API.Printer().Error(err)))
		}
		paths = append(paths, path)
	}
	return paths, discard, nil
}

func (in *interaction) fetch(file core.Upload, path string) error {
	tooLarge := core.Say("chat.file_too_large").Counting(api.MaxUploadMegabytes)
	if file.Size > maxUpload {
		return tooLarge
	}
	ctx, cancel := context.WithTimeout(in.ctx, downloadTimeout)
	defer cancel()
	content, err := in.transport.Download(ctx, file)
	if err != nil {
		return err
	}
	defer content.Close()
	saved, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	size, err := io.Copy(saved, io.LimitReader(content, maxUpload+1))
	if err == nil && size > maxUpload {
		err = tooLarge
	}
	return errors.Join(err, saved.Close())
}
