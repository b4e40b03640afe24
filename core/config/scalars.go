package config

import (
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/scheduler"
)

var (
	moneyForm = core.LazyRegexp(`^\$? ?(\d*\.\d+|\d+(?:,\d\d?)?) ?\$?$`)
	// thousands is 1.500, which is fifteen hundred in Italian.
	thousands = core.LazyRegexp(`^\$? ?[1-9]\d{0,2}\.\d{3} ?\$?$`)
	// onlyM is an amount of m that is small enough to be months: up to 60.
	onlyM = core.LazyRegexp(`^(?:\d+ ?y ?)?((?:[0-5]?\d|60)(?:[.,]\d+)?) ?m$`)
	// commandLine is a program followed by its arguments. A path may have spaces of its own.
	commandLine = core.LazyRegexp(`^[^/\\\s]+\s|\s--?\w`)
	otherHome   = core.LazyRegexp(`^~[^/\\]`)
)

// parsed reads a single value with parse. It returns fallback when the value is absent, or is wrong and
// has been recorded as a problem.
func parsed[T any](v value, fallback T, parse func(string) (T, error)) T {
	text := v.word()
	if !v.is(yaml.ScalarNode) {
		return fallback
	}
	result, err := parse(text)
	if err != nil {
		v.fail(PhraseOf(err))
		return fallback
	}
	return result
}

// listOf reads each item of a list.
func listOf[T any](items []value, read func(value) T) (list []T) {
	for _, item := range items {
		list = append(list, read(item))
	}
	return list
}

func (v value) flag() bool {
	return parsed(v, false, func(text string) (bool, error) {
		if !isOn(text) && !isOff(text) {
			return false, core.Say("config.want_flag")
		}
		return isOn(text), nil
	})
}

func isOn(text string) bool {
	return slices.Contains([]string{"true", "yes", "on"}, strings.ToLower(text))
}

func (v value) choice(fallback string, choices ...string) string {
	return parsed(v, fallback, func(text string) (string, error) {
		if text = strings.ToLower(text); slices.Contains(choices, text) {
			return text, nil
		}
		return "", unknownName(core.Say("config.unknown_choice"), text, choices)
	})
}

// choiceWords is a choice, and other words that mean it, with spaces between.
type choiceWords struct{ choice, others string }

// choiceAmong is choice with no default. Its problem suggests the choice that another word means.
func (v value) choiceAmong(known []choiceWords) string {
	typed := strings.NewReplacer("-", "", "_", "", " ", "").Replace(strings.ToLower(v.word()))
	var choices []string
	for _, one := range known {
		if slices.Contains(strings.Fields(one.others), typed) {
			v.fail(DidYouMean(core.Say("config.unknown_choice").With("Name", v.word()), one.choice))
			return ""
		}
		choices = append(choices, one.choice)
	}
	return v.choice("", choices...)
}

func (v value) count(fallback int) int {
	return parsed(v, fallback, func(text string) (int, error) {
		if count, err := strconv.Atoi(text); err == nil && count > 0 {
			return count, nil
		}
		return 0, core.Say("config.want_count")
	})
}

// countOrOff gives zero for 0 or off.
func (v value) countOrOff(fallback int) int {
	return parsed(v, fallback, func(text string) (int, error) {
		if count, err := strconv.Atoi(text); err == nil && count >= 0 || isOff(text) {
			return count, nil
		}
		return 0, core.Say("config.want_count_or_off")
	})
}

// duration reads a length of time, which must be more than zero.
func (v value) duration(fallback time.Duration) time.Duration {
	length := parsed(v, fallback, ParseDuration)
	if length == 0 {
		v.fail(core.Say("config.zero"))
	}
	return length
}

// keepingTime reads how long something is kept. There, 3m is as likely to mean months as minutes.
func (v value) keepingTime(fallback time.Duration) time.Duration {
	if form := onlyM().FindStringSubmatch(v.word()); form != nil {
		v.fail(PhraseOf(scheduler.MinutesOrMonths(form[1])))
		return fallback
	}
	return v.duration(fallback)
}

func parseMoney(text string) (core.Dollars, error) {
	if form := moneyForm().FindStringSubmatch(text); form != nil {
		if amount, err := strconv.ParseFloat(strings.Replace(form[1], ",", ".", 1), 64); err == nil {
			return core.Dollars(amount), nil
		}
	}
	return 0, core.Say("config.want_money")
}

// spendingLimit refuses 0, which some would mean as no limit and others as no spending.
func (v value) spendingLimit(fallback core.Dollars) core.Dollars {
	return parsed(v, fallback, func(text string) (core.Dollars, error) {
		if thousands().MatchString(text) {
			return 0, core.Say("config.thousands")
		}
		amount, err := parseMoney(text)
		if err == nil && amount == 0 {
			return 0, core.Say("config.zero")
		}
		return amount, err
	})
}

func (v value) hours() core.Hours {
	if !v.is(yaml.MappingNode) {
		return parsed(v, core.Hours{}, ParseHours)
	}
	s := v.section(hoursKeys)
	from, to := s.require("from"), s.require("to")
	if !from.isSet() || !to.isSet() {
		return core.Hours{}
	}
	hours, err := hoursBetween(from.word(), to.word())
	if err != nil {
		v.fail(PhraseOf(err))
	}
	return hours
}

func (v value) zone(fallback *time.Location) *time.Location {
	return parsed(v, fallback, func(name string) (*time.Location, error) {
		return v.loader.zones.get(name, func() (*time.Location, error) {
			zone, err := time.LoadLocation(name)
			if err != nil || name == "" {
				return nil, core.Say("config.unknown_zone").With("Name", quotable(name))
			}
			return zone, nil
		})
	})
}

// path is absolute, or empty when the key is absent.
func (v value) path() string { return v.pathFrom(v.loader.folder) }

func (v value) pathFrom(folder string) string {
	before := len(v.loader.problems)
	text, unset := v.expand(v.text(), nil)
	v.failUnset(unset)
	switch {
	case len(v.loader.problems) > before:
		return ""
	case strings.ContainsFunc(text, unicode.IsControl) && v.node.Style&yaml.DoubleQuotedStyle != 0:
		v.fail(core.Say("config.backslash"))
	case otherHome().MatchString(text):
		v.fail(core.Say("config.other_home"))
	}
	if text == "" {
		return ""
	}
	if text = v.loader.withHome(text); filepath.IsAbs(text) {
		return filepath.Clean(text)
	}
	return filepath.Join(folder, text)
}

// workFolder reads the folder of a job, where ~ is the home folder. The default would be the wrong folder for a key
// that was left empty.
func (v value) workFolder() value {
	switch {
	case v.isTilde():
		return v.asTyped()
	case v.keyColumn > 0 && v.null == nil && (!v.isSet() || v.is(yaml.ScalarNode) && v.word() == ""):
		v.fail(core.Say("config.empty"))
	}
	return v
}

// ownFolder reads a folder that Veglia fills. There, ~ may mean the home folder or else none.
func (v value) ownFolder(from string) string {
	if v.isTilde() {
		v.fail(core.Say("config.tilde"))
	}
	return v.pathFrom(from)
}

func (l *loader) withHome(text string) string {
	if text == "~" || len(text) > 1 && text[0] == '~' && os.IsPathSeparator(text[1]) {
		return l.home + text[1:]
	}
	return text
}

// namedFile reads the path of a file that decides what runs do, such as a prompt. It records the path, so
// that the policy treats a write to it as serious.
func (v value) namedFile() string {
	path := v.path()
	if path != "" {
		v.loader.config.Protected.Named = append(v.loader.config.Protected.Named, path)
	}
	return path
}

// privateFile reads the path of a file that holds a secret. It records the path, so that the policy denies
// it to agents.
func (v value) privateFile() string {
	path := v.path()
	if path != "" {
		v.loader.config.Protected.Private = append(v.loader.config.Protected.Private, path)
	}
	return path
}

// fileText is the text of the file that the value names, or else why it cannot be read.
func (v value) fileText() (text string, fault core.Phrase) {
	path := v.namedFile()
	if path == "" {
		return "", fault
	}
	text, err := v.loader.texts.get(path, func() (string, error) { return v.loader.readWatched(path) })
	if err != nil {
		fault = v.failToRead(PhraseOf(err))
	}
	return strings.TrimSpace(text), fault
}

// failToRead records a problem with a named file, and gives it as the reason for a run to fail.
func (v value) failToRead(text core.Phrase) core.Phrase {
	v.loader.config.Unreadable = append(v.loader.config.Unreadable, v.problem(text))
	return v.problem(text).Phrase()
}

// program is a path, or a bare name to look up in PATH.
func (v value) program() string {
	name := v.text()
	if isPlain(v.node) && commandLine().MatchString(name) {
		v.fail(core.Say("config.command_with_args"))
	}
	if !strings.ContainsAny(name, `/\`) {
		return name
	}
	return v.namedFile()
}

// webURL checks an address that was read from the value, without ever quoting it.
func (v value) webURL(address string) string {
	if address == "" {
		return ""
	}
	parts, err := url.Parse(address)
	if err != nil || parts.Host == "" || parts.Scheme != "http" && parts.Scheme != "https" {
		v.fail(core.Say("config.want_url"))
		return ""
	}
	v.loader.hideLogin(parts)
	return address
}

// cache makes equal inputs share one result, which keeps a file of many jobs quick and small.
type cache[K comparable, V any] map[K]cached[V]

type cached[V any] struct {
	result V
	err    error
}

func (c *cache[K, V]) get(key K, compute func() (V, error)) (V, error) {
	entry, found := (*c)[key]
	if !found {
		if *c == nil {
			*c = cache[K, V]{}
		}
		entry.result, entry.err = compute()
		(*c)[key] = entry
	}
	return entry.result, entry.err
}
