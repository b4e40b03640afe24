package api

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/environ"
	"github.com/veglia-bot/veglia/core/jobedit"
	"github.com/veglia-bot/veglia/core/preset"
	"github.com/veglia-bot/veglia/core/squad"
	"github.com/veglia-bot/veglia/core/system/paths"
)

var (
	// AddJob adds a job to the config file, from a preset. The edit waits for ConfirmEdit unless it comes from the
	// command line.
	AddJob = compound("jobs.add", OwnerAndAssistant, addJob)
	// ListProjects lists a few folders that a new job is likely meant for.
	ListProjects = compound("jobs.projects", OwnerOnly, listProjects)
	// ExamineProject says which presets can work in the folder that was typed.
	ExamineProject = compound("jobs.project", OwnerOnly, examineProject)

	newJobOps = []Operation{AddJob, ListProjects, ExamineProject}
)

// NewJob is what a job is made from. Only Dir is needed.
type NewJob struct {
	// Name is by default the preset's or, with a Prompt, the folder's, with a number if that is taken.
	Name string `json:"name,omitempty"`
	// Dir is absolute, or from the home folder.
	Dir string `json:"dir"`
	// Preset is by default the one that suits the folder, and Prompt the preset's.
	Preset string `json:"preset,omitempty"`
	Prompt string `json:"prompt,omitempty"`
	// Schedule is empty for a job that runs only on request.
	Schedule string `json:"schedule,omitempty"`
	// Agent is by default that of the config's first job with a model, or else one that is installed.
	Agent string `json:"agent,omitempty"`
	// Tests is the command that runs the project's tests, or jobedit.Default for none. By default it is guessed.
	Tests string `json:"tests,omitempty"`
}

// Project is a folder, and the presets that can work in it.
type Project struct {
	Dir     string   `json:"dir"`
	Presets []string `json:"presets"`
}

func listProjects(c *call, _ None) ([]string, error) {
	const most = 6
	cfg := c.Live.Current()
	var known []string
	for _, job := range cfg.Jobs {
		// A job with no dir of its own has the config's.
		if cfg.MayRunHere(job) && job.Dir != filepath.Dir(cfg.Path) {
			known = append(known, job.Dir)
		}
	}
	return preset.Projects(slices.DeleteFunc(core.Unique(known), func(dir string) bool { return !paths.Exists(dir) }),
		c.home(), most), nil
}

func (c *call) home() string {
	home, _ := os.UserHomeDir()
	return cmp.Or(environ.List(c.Environ).Get("HOME"), home)
}

func (c *call) ownersEnviron() []string { return environ.WithoutSecrets(c.Environ, c.Live.Current()) }

func (c *call) examineFolder(typed string) (preset.Folder, error) {
	dir := strings.Trim(strings.TrimSpace(typed), "\"'“”`")
	if dir == "" {
		return preset.Folder{}, core.Say("edit.no_value").With("Key", "dir")
	}
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(c.home(), strings.TrimPrefix(dir, "~"))
	}
	return preset.Examine(c.ctx, filepath.Clean(dir), c.ownersEnviron())
}

func examineProject(c *call, typed string) (Project, error) {
	folder, err := c.examineFolder(typed)
	project := Project{Dir: folder.Dir, Presets: []string{}}
	for _, one := range preset.All() {
		if folder.Check(one) == nil {
			project.Presets = append(project.Presets, one.Name)
		}
	}
	return project, err
}

func addJob(c *call, wanted NewJob) (Edit, error) {
	if len(wanted.Prompt) > jobedit.MaxValueKB<<10 {
		return Edit{}, core.Say("edit.too_long").Counting(jobedit.MaxValueKB)
	}
	c.beforeWait()
	job, err := c.fitPreset(wanted)
	if err != nil {
		return Edit{}, err
	}
	printer := c.Printer()
	return c.beginEdit(func(_ *config.Config, draft *config.Draft) (core.Edit, error) {
		edit, err := read(c, func(tx *opTx) (core.Edit, error) { return tx.nameJob(wanted, job) })
		if err != nil {
			return edit, err
		}
		if job.Preset.Commits() && job.Tests != "" {
			edit.Warnings = append(edit.Warnings, core.Say("edit.tests_untried").With("Command", job.Tests))
		} else if job.Preset.Commits() && job.Preset.Land != core.LandReview {
			edit.Warnings = append(edit.Warnings, core.Say("edit.lands_unverified"))
		}
		return edit, draft.Set(config.JobPath(edit.Job), job.Tree(printer.Say))
	})
}

// fitPreset fills in what a NewJob leaves out. It takes about a second, since it asks the owner's package managers.
func (c *call) fitPreset(wanted NewJob) (job preset.Job, _ error) {
	cfg := c.Live.Current()
	folder, err := c.examineFolder(wanted.Dir)
	if err != nil {
		return job, err
	}
	if job.Preset, err = preset.Find(cmp.Or(wanted.Preset, folder.Suggested())); err != nil {
		return job, err
	}
	job.Dir, job.Prompt, job.Schedule = folder.Dir, strings.TrimSpace(wanted.Prompt), strings.TrimSpace(wanted.Schedule)
	job.Agent = cmp.Or(wanted.Agent, usualAgent(cfg))
	job.ReportsCost = cfg.Types().Agent(cfg.Agents[job.Agent].Type).ReportsCost || cfg.Agents[job.Agent].Prices != nil
	if job.Sandbox = core.LevelNone; !cfg.Sandbox.Off && c.Sandbox != nil {
		job.Sandbox = c.Sandbox().Level
	}
	if err := folder.Check(job.Preset); err != nil || !job.Preset.Commits() {
		return job, err
	}
	if tests := strings.TrimSpace(wanted.Tests); tests != jobedit.Default {
		job.Tests = cmp.Or(tests, preset.GuessTests(job.Dir))
	}
	if job.Tests != "" {
		job.Setup = preset.GuessSetup(job.Dir)
	}
	if job.Sandbox != core.LevelNone {
		// A project's settings can have a package manager start a program, so they are read only at the machine.
		askedIn := job.Dir
		if !c.isAtMachine() {
			askedIn = c.home()
		}
		job.Registries = preset.RegistryRules(c.ctx, askedIn, c.ownersEnviron())
	}
	return job, nil
}

func usualAgent(cfg *config.Config) string {
	for _, job := range cfg.Jobs {
		at := squad.ModelStep(cfg, job)
		if at >= 0 && cfg.MayRunHere(job) && !cfg.Agents[job.Steps[at].Agent].Observed {
			return job.Steps[at].Agent
		}
	}
	_, suggested := preset.InstalledAgents(cfg.Types())
	return suggested
}

var notInName = core.LazyRegexp(`[^\pL\pN_]+`)

// nameJob begins the edit that adds a job. Grants and notes go by a job's name, so a name that it chooses has no past.
func (tx *opTx) nameJob(wanted NewJob, job preset.Job) (core.Edit, error) {
	const longest = 32
	edit := core.Edit{Job: strings.TrimSpace(wanted.Name)}
	if taken, isTaken := tx.Config.Job(edit.Job); isTaken {
		return edit, core.Say("edit.name_taken").With("Job", taken.Name)
	}
	grants := func() int { return tx.Grants().Count(core.GrantsOfJob(edit.Job)) }
	if edit.Job != "" {
		if grants() > 0 {
			edit.Warnings = []core.Phrase{core.Say("edit.old_grants").With("Job", edit.Job).Counting(grants())}
		}
		return edit, nil
	}
	stem := job.Preset.Job
	ofFolder := strings.Trim(notInName().ReplaceAllString(strings.ToLower(filepath.Base(job.Dir)), "-"), "-")
	if job.Prompt != "" && len(ofFolder) <= longest && strings.ContainsFunc(ofFolder, unicode.IsLetter) {
		stem = ofFolder
	}
	edit.Job = stem
	for number := 2; ; number++ {
		if _, err := tx.jobName(edit.Job); err != nil && grants() == 0 {
			return edit, nil
		}
		edit.Job = stem + "-" + strconv.Itoa(number)
	}
}
