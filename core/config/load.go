package config

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/system/safefile"
	"github.com/veglia-bot/veglia/locales"
)

// Defaults of the keys at the top of the file.
const (
	defaultReportAt        core.TimeOfDay = 7*60 + 30
	defaultApprovalTimeout                = 30 * time.Minute
	defaultMaxParallel                    = 8
	defaultProseCost                      = 0.50
	defaultProseWait                      = 15 * time.Minute
	defaultHistory                        = 365 * 24 * time.Hour
	defaultLogs                           = 30 * 24 * time.Hour
)

// Options say how strictly a file is read.
type Options struct {
	// NeedSecrets makes an unset ${NAME} an error, and also a prompt file that cannot be read. Without it, such
	// a value is left empty.
	NeedSecrets bool
	// toServe lets a prompt file be unreadable although NeedSecrets is set.
	toServe bool
}

// Load reads and checks a file. Only the default one may be missing, which is as if it were empty.
// The error is an *Invalid.
func Load(path string, types Types, options Options) (*Config, error) {
	result := read(path, types, options)
	return result.config, result.err
}

// LoadToServe is Load for a daemon or a worker. It needs the secrets, but a prompt file that cannot be read fails only
// its job. It first waits for a save that is under way.
func LoadToServe(path string, types Types) (*Config, error) {
	for began := time.Now(); safefile.IsBeingWritten(path) && time.Since(began) < doubtTime; {
		time.Sleep(settleTime)
	}
	return Load(path, types, Options{NeedSecrets: true, toServe: true})
}

// Reload reads the same file again, as LoadToServe does.
func (c *Config) Reload() (*Config, error) {
	result := c.reload()
	return result.config, result.err
}

// reading is one attempt to load a config: the config or the error, and in both cases the files that were read.
type reading struct {
	config *Config
	err    error
	files  filesRead
}

// reload refuses a file that has been emptied or deleted, which would remove every job and every chat.
func (c *Config) reload() reading {
	next := read(c.Path, c.types, Options{NeedSecrets: true, toServe: true})
	if !c.isEmpty && (next.files[c.Path].stamp.info == nil || next.err == nil && next.config.isEmpty) {
		emptied := Problem{File: c.Path, Text: core.Say("config.emptied")}
		next.config, next.err = nil, &Invalid{Language: c.Preferences.Language, Problems: []Problem{emptied}}
	}
	return next
}

func read(path string, types Types, options Options) reading {
	began, before := time.Now(), stampOf(path)
	data, err := readConfig(path)
	if err != nil {
		return reading{err: err, files: filesRead{path: {stamp: before}}}
	}
	result := parse(path, data, before, types, options)
	if result.err == nil {
		result.config.readAt = began
	}
	return result
}

func readConfig(path string) ([]byte, error) {
	data, err := readFile(path, maxConfigMiB)
	if errors.Is(err, fs.ErrNotExist) {
		if path == defaultPath() {
			return nil, nil
		}
		err = core.Say("config.no_config")
	}
	if err != nil {
		return nil, &Invalid{Problems: []Problem{{File: path, Text: PhraseOf(err)}}}
	}
	return data, nil
}

// Parse is Load for a file's content.
func Parse(path string, data []byte, types Types, options Options) (*Config, error) {
	result := parse(path, data, stampOf(path), types, options)
	return result.config, result.err
}

func parse(path string, data []byte, before stamp, types Types, options Options) reading {
	l, err := newLoader(path, types, options)
	if err != nil {
		return reading{err: err}
	}
	config, root := l.config, l.document(data)
	config.files[config.Path] = fileRead{before, string(data)}
	config.isEmpty = !root.isSet()
	l.aliased, l.refused = map[*yaml.Node]bool{}, map[*yaml.Node]bool{}
	if root.isSet() {
		l.checkMarkup("", root.node)
	}
	l.readTop(root.section(topKeys(types)))

	config.sortSecrets()
	if options.NeedSecrets && !options.toServe {
		l.problems = append(l.problems, config.Unreadable...)
	}
	if len(l.problems) > 0 {
		invalid := &Invalid{Language: config.Preferences.Language, Problems: config.prepareProblems(l.problems)}
		return reading{err: invalid, files: config.files}
	}
	config.Warnings = config.prepareProblems(config.Warnings)
	config.Unreadable = config.prepareProblems(config.Unreadable)
	config.fileUses = countEach(slices.Concat(config.Protected.Named, l.promptFiles))
	config.Protected.Named = sortedSet(config.Protected.Named)
	config.Protected.Private = append(config.Protected.Private,
		config.Path, config.SecretsFile(), config.DataDir, config.SocketPath())
	return reading{config: config, files: config.files}
}

// loader fills one Config.
type loader struct {
	config   *Config
	options  Options
	problems []Problem

	// folder holds the file.
	folder string
	home   string
	source source
	// aliased are the nodes that an alias refers to, and refused those whose tag has been recorded as a problem.
	// Both are nil when only the outline is read.
	aliased, refused map[*yaml.Node]bool
	// jobNames are the keys under jobs, as core.FoldName gives them.
	jobNames map[string]bool

	// promptFiles are as typed, and include those that only another machine reads.
	promptFiles []string

	saved           secretsFile
	ownSecrets      []string
	approvalTimeout time.Duration

	zones     cache[string, *time.Location]
	schedules cache[zonedSchedule, core.Schedule]
	texts     cache[string, string]
	rules     cache[string, []string]
	folders   cache[string, bool]
	checkouts cache[string, string]
}

func newLoader(path string, types Types, options Options) (*loader, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	config := &Config{Path: path, types: types, files: filesRead{}}
	l := &loader{config: config, options: options, folder: filepath.Dir(path), home: homeDir()}
	l.readSecretsFile()
	return l, nil
}

// readTop reads each part after those that it refers to.
func (l *loader) readTop(top section) {
	c, report := l.config, top.get("report").section(reportKeys)
	l.readLocale(top)
	l.readDataDir(top)
	c.Preferences.Quiet = top.get("quiet_hours").hours()
	c.Preferences.ReportAt = parsed(report.get("at"), defaultReportAt, ParseTimeOfDay)
	c.Host = cmp.Or(top.get("host").hostName(), machineName())
	c.MaxParallel = top.get("max_parallel").count(defaultMaxParallel)
	c.DailyBudget = top.get("budget").section(budgetKeys).get("per_day").spendingLimit(0)
	c.WakeReport = report.get("wake").flag()
	c.Brief, c.BriefFault = top.get("brief").orNone().fileText()
	c.Rules = l.withRules(core.Rules{}, top)
	c.Sandbox = top.get("sandbox").sandbox(core.SandboxSettings{})
	l.approvalTimeout = parsed(top.get("approval_timeout"), defaultApprovalTimeout, ParseDuration)

	retention, heartbeat := top.get("retention").section(retentionKeys), top.get("heartbeat_url")
	c.Retention.History = retention.get("history").keepingTime(defaultHistory)
	c.Retention.Logs = retention.get("logs").keepingTime(defaultLogs)
	c.HeartbeatURL = heartbeat.webURL(heartbeat.secret())

	c.Chats = l.readChats(top)
	c.Transcribe = top.get("transcribe").orNone().programAndArguments()
	c.Assistant = readAssistant(top.get("assistant"))
	c.Web = readWeb(top.get("web"))
	c.NATS = readNATS(top.get("nats"))
	c.Forges = readForges(top.get("forges"))
	c.Notifiers = l.readNotifiers(top.get("notifiers"))
	l.readAgents(top.get("agents"))
	if c.Worker = readWorker(top.get("worker")); c.Worker != nil && top.get("sandbox").isSet() {
		top.get("sandbox").warn(core.Say("sandbox.on_worker"))
	}
	l.readJobs(top.get("jobs"))
	c.Prose = l.readProse(report.get("prose"))
}

func (l *loader) readLocale(top section) {
	l.config.Preferences.Language = top.get("language").choice(locales.English, locales.Languages()...)
	l.config.Preferences.Zone = top.get("timezone").zone(time.Local)
}

// readProse reads report.prose, which is on, off or a section. When it is absent, the prose is on if a
// job already uses an agent that can write it.
func (l *loader) readProse(v value) *Prose {
	inUse := l.proseAgentInUse()
	if !v.is(yaml.MappingNode) {
		on := inUse != ""
		if v.isSet() {
			on = v.flag()
		}
		if !on {
			return nil
		}
		v.node = nil
	}
	s := v.section(proseKeys)
	agent := s.get("agent").agentName(cmp.Or(inUse, l.config.types.DefaultAgent))
	return &Prose{
		Agent:   agent,
		Model:   cmp.Or(s.get("model").word(), l.typeOf(agent).ProseModel),
		MaxCost: s.get("max_cost").spendingLimit(defaultProseCost),
		Wait:    s.get("wait").duration(defaultProseWait),
	}
}

// proseAgentInUse names the first profile that a job uses on this machine and whose type has a model
// for prose. It returns "" if there is none.
func (l *loader) proseAgentInUse() string {
	for _, job := range l.config.Jobs {
		for _, step := range job.Steps {
			if l.typeOf(step.Agent).ProseModel != "" && l.config.MayRunHere(job) {
				return step.Agent
			}
		}
	}
	return ""
}

// hostName spells a machine's name one way: in lower case, and without the suffix that macOS adds.
func (v value) hostName() string {
	return strings.TrimSuffix(strings.ToLower(strings.TrimSpace(v.expanded(nil))), ".local")
}

func machineName() string {
	name, _ := os.Hostname()
	name, _, _ = strings.Cut(name, ".")
	return cmp.Or(strings.ToLower(name), "localhost")
}
