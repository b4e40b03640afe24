package core

import (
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

// Pause is the stored pause.
func (tx *Tx) Pause() Cell[Pause] {
	return CellIn[Pause](tx, "pause").ifDamaged(pauseOfAll, Say("store.pause_damaged"))
}
