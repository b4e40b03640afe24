package repos

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/system/credential"
	"github.com/veglia-bot/veglia/core/system/git"
)

// maxSearched is how many folders ConfigsIn lists, the nearest first.
const maxSearched = 5000

// CarryOver brings to a repository's config what a run changed in its copy, as far as that is inert: a branch's
// upstream, for one. shown is what the copy began with. It gives the keys of the changes that it leaves behind.
func CarryOver(ctx context.Context, shown git.Settings, copyPath, path string) (dropped []string, _ error) {
	text, err := git.ReadFile(copyPath, maxContent)
	if err != nil || !isPlainFile(copyPath) || text == shown.Text() {
		return nil, nil
	}
	now, err := git.ParseSettings(ctx, text)
	if err != nil {
		return nil, err
	}
	var carried []string
	for _, one := range slices.Concat(now, shown) {
		key := one.Key()
		values := now.Where(func(other git.Setting) bool { return other.Key() == key })
		isInert := !slices.ContainsFunc(values, func(value git.Setting) bool { return !IsInert(value) })
		switch {
		case slices.Equal(shown.Values(key), now.Values(key)):
		case one.Is(carriedSettings) && isInert:
			carried = append(carried, key)
		case !one.Is("lfs.repositoryFormatVersion lfs.*.access"):
			dropped = append(dropped, key)
		}
	}
	if len(carried) == 0 {
		return core.Unique(dropped), nil
	}
	return core.Unique(dropped), editConfig(ctx, path, core.Unique(carried), now)
}

// editConfig is git.EditSettings for a file, under git's own lock. It writes in place, because another run's guard
// would fall off a file that is replaced.
func editConfig(ctx context.Context, path string, keys []string, from git.Settings) error {
	lock, err := os.OpenFile(path+".lock", os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer os.Remove(lock.Name())
	defer lock.Close()
	text, err := git.ReadFile(path, maxContent)
	if err != nil || !isPlainFile(path) {
		return errors.Join(err, errors.New(path+" is not a plain file"))
	}
	if text, err = git.EditSettings(ctx, text, keys, from); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Truncate(int64(len(text))), file.Sync(), file.Close())
}

func isPlainFile(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode().IsRegular()
}

// WithoutSecrets reads a config file. If that holds a credential, it gives the settings that may be shown in its place.
func WithoutSecrets(ctx context.Context, path string) (shown git.Settings, holdsSecret bool) {
	text, err := git.ReadFile(path, maxContent)
	if err != nil || credential.InURLs(text) == nil && !secretName.MatchString(strings.ToLower(text)) {
		return nil, false
	}
	all, err := git.ParseSettings(ctx, text)
	for i := range all {
		all[i].IsLocal = true
	}
	return Shown(all), err != nil || len(Secrets(all)) > 0
}

// ConfigsIn finds the config files of the repositories at and below some real paths.
func ConfigsIn(places []string) (files []string) {
	waiting := slices.Clone(places)
	for searched := 0; len(waiting) > 0 && searched < maxSearched; searched, waiting = searched+1, waiting[1:] {
		folder := waiting[0]
		if filepath.Base(folder) == "config" && isPlainFile(folder) {
			folder = filepath.Dir(folder)
		}
		config := filepath.Join(folder, "config")
		if isPlainFile(filepath.Join(folder, "HEAD")) && isPlainFile(config) {
			files, waiting = append(files, config), append(waiting, filepath.Join(folder, "modules"))
			continue
		}
		// What cannot be listed cannot be read either.
		entries, _ := os.ReadDir(waiting[0])
		for _, entry := range entries {
			if path := filepath.Join(folder, entry.Name()); entry.Name() == ".git" && entry.IsDir() {
				waiting = slices.Insert(waiting, 1, path)
			} else if entry.IsDir() && entry.Name() != "node_modules" {
				waiting = append(waiting, path)
			}
		}
	}
	return files
}
