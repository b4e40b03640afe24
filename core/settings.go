package core

import (
	"cmp"
	"slices"
	"time"
)

// Preferences are the settings in force: the config file's, with the owner's Overrides on top.
type Preferences struct {
	Language string
	Zone     *time.Location
	Quiet    Hours
	ReportAt TimeOfDay
}

// IsQuiet reports whether at falls in quiet hours.
func (p Preferences) IsQuiet(at time.Time) bool { return p.Quiet.Contains(at.In(p.Zone)) }

// QuietUntil is the end of the quiet hours that at falls in, or zero outside them.
func (p Preferences) QuietUntil(at time.Time) time.Time {
	if !p.IsQuiet(at) {
		return time.Time{}
	}
	return p.Quiet.To.Next(at.In(p.Zone))
}

// Overrides are the settings that an owner or an assistant has changed. Nil leaves the config file's value.
type Overrides struct {
	Language *string    `json:"language,omitempty"`
	Quiet    *Hours     `json:"quiet,omitempty"`
	ReportAt *TimeOfDay `json:"report_at,omitempty"`
}

// Overrides is the stored overrides.
func (tx *Tx) Overrides() Cell[Overrides] { return CellIn[Overrides](tx, "overrides") }

// Pause says what may not begin.
type Pause struct {
	All   bool      `json:"all,omitempty"`
	Since time.Time `json:"since,omitzero"`
	Jobs  []string  `json:"jobs,omitempty"`
}

// Covers reports whether a job may begin no squad.
func (p Pause) Covers(job string) bool { return p.All || p.Names(job) }

// Names reports whether a job was paused by its name.
func (p Pause) Names(job string) bool {
	return slices.ContainsFunc(p.Jobs, func(paused string) bool { return SameName(paused, job) })
}

// Plus is the pause that covers what either of two does. It lasts since the other began, if that one covers all.
func (p Pause) Plus(other Pause) Pause {
	if other.All {
		p.All, p.Since = true, cmp.Or(other.Since, p.Since)
	}
	for _, job := range other.Jobs {
		if !p.Names(job) {
			p.Jobs = append(slices.Clip(p.Jobs), job)
		}
	}
	return p
}

// IsZero reports whether nothing is paused.
func (p Pause) IsZero() bool { return !p.All && len(p.Jobs) == 0 }

// Pause is the stored pause.
func (tx *Tx) Pause() Cell[Pause] {
	return CellIn[Pause](tx, "pause").ifDamaged(pauseOfAll, Say("store.pause_damaged"))
}
