package config

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/veglia-bot/veglia/core"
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
	// NeedSecrets makes an unset ${NAME} an error. Without it, such a value is left empty.
	NeedSecrets bool
}

// Load reads and checks a file. Only the default one may be missing, which is as if it were empty.
// The error is an *Invalid.
func Load(path string, types Types, options Options) (*Config, error) {
	began := time.Now()
	data, err := readConfig(path)
	if err != nil {
		return nil, err
	}
	config, err := Parse(path, data, types, options)
	if err == nil {
		config.readAt = began
	}
	return config, err
}

// Reload reads the same file again, with the same types and with NeedSecrets.
func (c *Config) Reload() (*Config, error) { return Load(c.Path, c.types, Options{NeedSecrets: true}) }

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
	l, err := newLoader(path, types, options)
	if err != nil {
		return nil, err
	}
	l.readTop(l.document(data).section(topKeys(types)))

	config := l.config
	config.sortSecrets()
	if len(l.problems) > 0 {
		return nil, &Invalid{Language: config.Preferences.Language, Problems: config.prepareProblems(l.problems)}
	}
	config.Warnings = config.prepareProblems(config.Warnings)
	config.textFiles = slices.Collect(maps.Keys(l.texts))
	config.Protected.Named = sortedSet(config.Protected.Named)
	config.Protected.Private = append(config.Protected.Private,
		config.Path, config.SecretsFile(), config.DataDir, config.SocketPath())
	return config, nil
}

// loader fills one Config.
type loader struct {
	config   *Config
	options  Options
	problems []Problem

	// folder holds the file.
	folder string
	home   string
	// saved are the variables of the secrets file.
	saved           map[string]string
	ownSecrets      []string
	approvalTimeout time.Duration

	zones     cache[string, *time.Location]
	schedules cache[zonedSchedule, core.Schedule]
	texts     cache[string, string]
	rules     cache[string, struct{}]
	folders   cache[string, bool]
}

func newLoader(path string, types Types, options Options) (*loader, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	config := &Config{Path: path, types: types}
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
	c.Brief = top.get("brief").fileText()
	c.Rules = l.withRules(core.Rules{}, top)
	l.approvalTimeout = parsed(top.get("approval_timeout"), defaultApprovalTimeout, ParseDuration)

	retention, heartbeat := top.get("retention").section(retentionKeys), top.get("heartbeat_url")
	c.Retention.History = retention.get("history").duration(defaultHistory)
	c.Retention.Logs = retention.get("logs").duration(defaultLogs)
	c.HeartbeatURL = heartbeat.webURL(heartbeat.secret())

	c.Chats = l.readChats(top)
	c.Assistant = readAssistant(top.get("assistant"))
	c.NATS = readNATS(top.get("nats"))
	c.Notifiers = l.readNotifiers(top.get("notifiers"))
	l.readAgents(top.get("agents"))
	c.Worker = readWorker(top.get("worker"))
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
		Model:   cmp.Or(s.get("model").text(), l.typeOf(agent).ProseModel),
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
