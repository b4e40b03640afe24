// Package copies gives each squad a private copy of its repository, and keeps what the squad leaves there.
package copies

import (
	"context"
	"errors"
	"time"

	"github.com/veglia-bot/veglia/core"
)

var ErrInPlace = errors.New("the folder can have no private copy")

type Store struct{ folder string }

type Spec struct {
	Job, Dir      string
	Change        core.ChangeID
	Begins, Joins bool
	Settings      core.CopySettings
	Conflict      *core.Conflict
	AlsoBorrow    []string
	Exclude       []string
	WithLogin     bool
	Environ       []string
	Classify      func(path string, added func() []byte) core.Sensitivity
}

type Copy struct{}

type Kept struct {
	Revision core.Revision
	Facts    core.GitFacts
}

func New(folder string) *Store                                       { return &Store{folder} }
func (s *Store) Open(context.Context, Spec) (*Copy, error)           { return nil, ErrInPlace }
func (s *Store) OpenAt(context.Context, Spec, string) (*Copy, error) { return nil, ErrInPlace }
func (c *Copy) Dir() string                                          { return "" }
func (c *Copy) Place() core.CopyPlace                                { return core.CopyPlace{} }
func (c *Copy) IsNew() bool                                          { return false }
func (c *Copy) MarkSetUp() error                                     { return errors.ErrUnsupported }
func (c *Copy) Troubles() []core.Phrase                              { return nil }
func (c *Copy) Take(context.Context, string) error                   { return errors.ErrUnsupported }
func (c *Copy) Keep(context.Context) (Kept, error)                   { return Kept{}, errors.ErrUnsupported }
func (c *Copy) Close()                                               {}
func (s *Store) Collect(context.Context, Spec) (*core.Revision, error) {
	return nil, errors.ErrUnsupported
}
func (s *Store) Replace(_ context.Context, _ Spec, old core.Revision, _, _, _ string) (core.Revision, error) {
	return old, errors.ErrUnsupported
}
func (s *Store) Restore(context.Context, []string, core.ChangeID, core.Revision) error {
	return errors.ErrUnsupported
}
func (s *Store) Diff(context.Context, core.Revision) (core.Diff, error) {
	return core.Diff{}, errors.ErrUnsupported
}
func (s *Store) Forget(context.Context, []string, core.ChangeID, core.Revision) error {
	return errors.ErrUnsupported
}
func (s *Store) RemoveIdle(time.Time) error { return errors.ErrUnsupported }

func (c *Copy) Branch() string                       { return "" }
func (c *Copy) Tree() string                         { return "" }
func (c *Copy) Head(context.Context) (string, error) { return "", errors.ErrUnsupported }
