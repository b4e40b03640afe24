package copies

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/copies/internal/disk"
	"github.com/veglia-bot/veglia/core/system/git"
)

// filterKind says what becomes of the files that have one of the owner's filters. The numbers are stored.
type filterKind int

const (
	// oneWayFilter only tidies what is stored, as nbstripout does. It runs in the owner's checkout, for the rest.
	oneWayFilter filterKind = iota + 1
	// twoWayFilter stores something else than the file, as git-crypt does. A copy has such files as they are stored.
	twoWayFilter
	lfsFilter
)

func filtersOf(settings git.Settings) map[string]filterKind {
	kinds := map[string]filterKind{}
	for _, one := range settings.Named("filter") {
		valueOf := func(name string) string { return settings.Last("filter." + one.Subsection + "." + name).Value }
		switch smudge := valueOf("smudge"); {
		case one.Subsection == lfsName:
			kinds[lfsName] = lfsFilter
		case valueOf("process") != "" || smudge != "" && smudge != "cat":
			kinds[one.Subsection] = twoWayFilter
		case valueOf("clean") != "":
			kinds[one.Subsection] = oneWayFilter
		}
	}
	return kinds
}

// filtersFor gives the owner's filter that each of some files has, by the attributes in the shadow.
func (r *reading) filtersFor(ctx context.Context, names []string) (map[string]string, error) {
	filters := map[string]string{}
	if len(r.Filters) == 0 || len(names) == 0 {
		return filters, nil
	}
	repo := r.slot.control(r.part, r.shadow())
	listing, err := repo.Output(ctx, joined(names, "\x00"), "check-attr", "-z", "--stdin", "filter")
	for answer := range slices.Chunk(strings.Split(listing, "\x00"), 3) {
		if len(answer) == 3 && r.Filters[answer[2]] != 0 {
			filters[answer[0]] = answer[2]
		}
	}
	return filters, err
}

// applyFilters replaces the files in the shadow with what the owner's filters make of them.
func (c *comparison) applyFilters(ctx context.Context) error {
	filters, err := c.filtersFor(ctx, c.changed)
	if err != nil {
		return err
	}
	for name, filter := range filters {
		file, mode := filepath.Join(c.shadow(), name), c.files[name].Mode()
		if !mode.IsRegular() || c.Filters[filter] == twoWayFilter {
			continue
		}
		var stored []byte
		if c.Filters[filter] == lfsFilter {
			var large string
			if stored, large, err = c.Mirror.pointerFor(file); err != nil {
				return err
			}
			if large != "" {
				c.result.large = append(c.result.large, large)
			}
		} else if stored, err = c.cleaned(ctx, name, filter); err != nil {
			c.slot.trouble(core.Say("copies.filter_failed").With("Filter", filter).With("Path", name).Because(err))
			continue
		}
		if err := cmp.Or(os.Remove(file), os.WriteFile(file, stored, mode.Perm())); err != nil {
			return err
		}
	}
	return nil
}

// cleaned runs a filter of the owner's on a file. It runs in their checkout, since in the copy its command could find a
// script or a module that the run wrote.
func (c *comparison) cleaned(ctx context.Context, name, filter string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, fetchLimit)
	defer cancel()
	attributes := filepath.Join(c.scratch, "attributes")
	if err := disk.Write(attributes, "* filter="+filter+"\n", 0o600); err != nil {
		return nil, err
	}
	content, err := os.Open(filepath.Join(c.shadow(), name))
	if err != nil {
		return nil, err
	}
	defer content.Close()
	owner := c.Source.git(c.slot.environ).With("GIT_OBJECT_DIRECTORY=" + c.Mirror.path("objects"))
	var hash, stored bytes.Buffer
	hashing := []string{"-c", "core.attributesFile=" + attributes, "hash-object", "-w", "--stdin", "--path=" + name}
	if err := owner.Stream(ctx, content, &hash, slices.Concat(durably, hashing)...); err != nil {
		return nil, err
	}
	err = c.repo.Stream(ctx, nil, &stored, "cat-file", "blob", strings.TrimSpace(hash.String()))
	return stored.Bytes(), err
}

// doubtFilters doubts a change to a file that the owner's git would store otherwise than the copy's did.
func (k *keeping) doubtFilters(ctx context.Context, r *reading, revision core.Revision) error {
	if revision.Tip() == revision.Base || !slices.Contains(slices.Collect(maps.Values(r.Filters)), twoWayFilter) {
		return nil
	}
	changed, err := changedPaths(ctx, r.repo, revision.Base, revision.Tip())
	if err != nil {
		return err
	}
	filters, err := r.filtersFor(ctx, changed)
	for _, name := range changed {
		if r.Filters[filters[name]] == twoWayFilter {
			k.doubt(core.Say("copies.filtered").With("Path", listed([]string{name})).With("Filter", filters[name]))
		}
	}
	return err
}

func changedPaths(ctx context.Context, repo git.Trusted, from, to string) ([]string, error) {
	listing, err := repo.Output(ctx, "", "diff-tree", "-r", "-z", "--name-only", "--ignore-submodules=none", from, to)
	return git.Fields(listing), err
}
