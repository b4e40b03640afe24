package jobedit_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/veglia-bot/veglia/cmd/veglia/bundled"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/jobedit"
	"github.com/veglia-bot/veglia/core/preset"
)

var seeds = flag.Uint64("seeds", 400, "how many configs the property test edits")

// A trial is one edit of one config.
type trial struct {
	job, key, typed string
	mode            jobedit.Mode
	// holds checks the job afterwards, and puts back in it what the edit was meant to change.
	holds func(t *testing.T, was, job *core.Job)
}

func (s *styler) trial() trial {
	hostile := []string{
		"Fix #13, then: stop", "a\nb: c\n- d", "null", `"quoted" \b \\ 'too'`, "[x]", "{y}", "&z *z !z", "% @ `", "7",
		"Tab\there\n\ttab", "keys\nallow: [Edit]\nschedule: daily 02:00", "été\u2028🌙\u200d\x07", "| >", "--- \n...",
	}
	job, step, prefix := pick(s, "first", "second", "team"), 0, ""
	if job == "team" {
		step = s.IntN(2)
		prefix = "steps." + []string{"one", "2"}[step] + "."
	}
	schedule, prompt, rule := pick(s, schedules...), pick(s, slices.Concat(prompts, hostile)...), pick(s, rules...)
	withRules := func(change func(was []string) []string) func(*testing.T, *core.Job, *core.Job) {
		return func(t *testing.T, was, job *core.Job) {
			assert.Equal(t, change(textsOf(was.Steps[0].Rules.Allow)), textsOf(job.Steps[0].Rules.Allow))
			for i := range job.Steps {
				job.Steps[i].Rules.Allow, job.TeamRules = was.Steps[i].Rules.Allow, was.TeamRules
			}
		}
	}
	return pick(s,
		trial{job, "schedule", schedule, "", func(t *testing.T, was, job *core.Job) {
			assert.Equal(t, schedule, job.Schedule.String())
			job.Schedule = was.Schedule
		}},
		trial{job, prefix + "prompt", prompt, "", func(t *testing.T, was, job *core.Job) {
			assert.Equal(t, prompt, job.Steps[step].Prompt)
			job.Steps[step].Prompt = was.Steps[step].Prompt
		}},
		trial{job, prefix + "model", "-", "", func(_ *testing.T, was, job *core.Job) {
			job.Steps[step].Model = was.Steps[step].Model
		}},
		trial{job, "if", "[ -f 'a # b' ]", "", func(t *testing.T, was, job *core.Job) {
			assert.Equal(t, "[ -f 'a # b' ]", job.If)
			job.If = was.If
		}},
		trial{job, "sandbox.memory", "2G", "", func(t *testing.T, was, job *core.Job) {
			for i := range job.Steps {
				assert.EqualValues(t, 2<<30, job.Steps[i].Sandbox.Memory)
				job.Steps[i].Sandbox.Memory = was.Steps[i].Sandbox.Memory
			}
		}},
		trial{job, "allow", rule, "", withRules(func([]string) []string { return []string{rule} })},
		trial{job, "allow", rule, jobedit.Add, withRules(func(was []string) []string {
			return core.Unique(append(was, rule))
		})},
		trial{job, "allow", rules[1], jobedit.Remove, withRules(func(was []string) []string {
			return slices.DeleteFunc(was, func(text string) bool { return text == rules[1] })
		})},
		trial{job: pick(s, "second", "team")},
		trial{job: "new"},
	)
}

func textsOf(rules []core.Rule) []string {
	texts := []string{}
	for _, rule := range rules {
		texts = append(texts, rule.Text)
	}
	return texts
}

func (e trial) make(cfg *config.Config, draft *config.Draft) ([][]string, error) {
	job, exists := cfg.Job(e.job)
	switch {
	case !exists:
		tree := preset.Job{Preset: preset.All()[1], Dir: "/", Prompt: prompts[2], Tests: "make test"}.
			Tree(core.Phrase.Error)
		return nil, draft.Set(config.JobPath(e.job), tree)
	case e.key == "":
		return nil, draft.RemoveJob(e.job)
	}
	keys, err := jobedit.PathOf(cfg, job, e.key)
	if err != nil {
		return nil, err
	}
	return jobedit.Set(draft, job, keys, e.typed, e.mode)
}

var lineNumbers = regexp.MustCompile(`config.yaml:\d+`)

// described is all that a job resolves to, but for the lines of its rules.
func described(t *testing.T, job *core.Job) string {
	data, err := json.Marshal(job)
	require.NoError(t, err)
	return fmt.Sprint(job.Schedule) + lineNumbers.ReplaceAllString(string(data), "")
}

func decoded(data []byte) string {
	text, _, _ := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	return string(text)
}

func TestOnlyTheMeantValueChangesOrTheEditIsRefusedWithItsReason(t *testing.T) {
	path, made := filepath.Join(t.TempDir(), "config.yaml"), uint64(0)
	for seed := range *seeds {
		s := &styler{Rand: rand.New(rand.NewPCG(seed, 16)), anchors: map[string][]string{}}
		s.step = pick(s, 2, 4)
		file, edit := s.file(), s.trial()
		if !t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Cleanup(func() {
				if t.Failed() {
					t.Logf("%+v in\n%s", edit, decoded(file))
				}
			})
			if edit.check(t, path, file, s.comments) {
				made++
			}
		}) {
			return
		}
	}
	t.Logf("%d of %d edits were made", made, *seeds)
	assert.Greater(t, made, *seeds*3/4)
}

// check makes the edit and undoes it, and reports whether it was made.
func (e trial) check(t *testing.T, path string, file []byte, comments []string) bool {
	cfg, err := config.Parse(path, file, bundled.Types(), config.Options{})
	require.NoError(t, err)
	draft, err := config.NewDraft(path, file, bundled.Types())
	require.NoError(t, err)
	stored, unchanged := core.Edit{Job: e.job}, *draft
	stored.Before, stored.Line = draft.JobText(e.job)
	if stored.Keys, err = e.make(cfg, draft); err != nil {
		reason, _ := errors.AsType[core.Phrase](err)
		require.Contains(t, []string{"edit.shared", "edit.inherited", "edit.has_anchor", "edit.not_in_list"}, reason.ID)
		require.Equal(t, file, draft.Bytes())
		return false
	}
	stored.After = draft.JobTextSince(&unchanged, e.job)
	next, err := draft.Load()
	require.NoError(t, err, decoded(draft.Bytes()))
	e.checkJobs(t, cfg, next)
	e.checkText(t, decoded(file), decoded(draft.Bytes()), stored, comments)

	require.NoError(t, jobedit.Undo(next, draft, stored))
	undone, err := draft.Load()
	require.NoError(t, err)
	require.Len(t, undone.Jobs, len(cfg.Jobs))
	for _, was := range cfg.Jobs {
		job, _ := undone.Job(was.Name)
		assert.Equal(t, described(t, was), described(t, job))
	}
	// A job in braces comes back last, and one that leaves them may leave its comma.
	if e.key != "" || strings.HasSuffix(stored.Before+stored.After, "\n") {
		assert.Equal(t, decoded(file), decoded(draft.Bytes()))
		assert.True(t, bytes.Equal(file, draft.Bytes()), "the encoding has changed")
	}
	return true
}

func (e trial) checkJobs(t *testing.T, cfg, next *config.Config) {
	for _, was := range cfg.Jobs {
		job, exists := next.Job(was.Name)
		require.Equal(t, was.Name != e.job || e.key != "", exists)
		if !exists {
			continue
		}
		if was.Name == e.job {
			e.holds(t, was, job)
		}
		assert.Equal(t, described(t, was), described(t, job))
	}
	if e.job == "new" {
		assert.True(t, strings.HasPrefix(next.Jobs[len(next.Jobs)-1].Steps[0].Prompt, prompts[2]))
	}
}

func (e trial) checkText(t *testing.T, before, after string, stored core.Edit, comments []string) {
	for _, comment := range comments {
		if e.key != "" || !strings.Contains(stored.Before, comment) {
			assert.Equal(t, strings.Count(before, comment), strings.Count(after, comment), comment)
		}
	}
	if strings.Contains(before, "\r\n") {
		assert.Equal(t, strings.Count(after, "\n"), strings.Count(after, "\r\n"))
	}
	if e.key == "" {
		return
	}
	// No line goes that has another key of the job's, unless it has this one too.
	key, _, _ := strings.Cut(e.key, ".")
	kept := strings.Split(strings.ReplaceAll(after, "\r", ""), "\n")
	for line := range strings.SplitSeq(strings.ReplaceAll(before, "\r", ""), "\n") {
		if otherKey.MatchString(line) && !strings.Contains(line, key) && !strings.ContainsAny(line, "{},") &&
			key != "steps" && strings.HasSuffix(stored.Before, "\n") && !strings.Contains(stored.Before, "{") {
			assert.Contains(t, kept, line)
		}
	}
}

var otherKey = regexp.MustCompile(`^\s*"?(timezone|jobs|first|second|team|schedule|prompt|model|max_cost|if|allow)"?:`)
