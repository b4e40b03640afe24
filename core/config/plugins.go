package config

import (
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/veglia-bot/veglia/core"
)

var (
	checksumForm = core.LazyRegexp(`^[0-9a-f]{64}$`)

	sendableKinds = []string{
		string(core.ReportNotice), string(core.RequestNotice), string(core.ResultNotice),
		string(core.AlertNotice), string(core.MessageNotice),
	}
)

func (l *loader) readNotifiers(v value) (notifiers []Notifier) {
	for _, entry := range v.entries() {
		entry.checkName()
		if entry.key == core.Console || slices.Contains(l.config.types.ChatNames(), entry.key) {
			entry.fail(core.Say("config.reserved_name"))
		}
		s := entry.openSection()
		notifier, kinds := Notifier{Plugin: readPlugin(s, l.config.types.notifierNames())}, sendableKinds
		notifier.Settings = settingsJSON(s.others(notifierKeys))
		if send := s.get("send"); send.isSet() {
			kinds = listOf(send.names(nil), func(kind value) string { return kind.choice("", sendableKinds...) })
		}
		for _, kind := range core.Unique(kinds) {
			notifier.Send = append(notifier.Send, core.NoticeKind(kind))
		}
		notifiers = append(notifiers, notifier)
	}
	return notifiers
}

// readPlugin reads which plugin an entry is. One that is named after a built-in type is of that type.
func readPlugin(s section, types []string) core.Plugin {
	s.exclusive("type", "path")
	checksum := s.get("sha256")
	plugin := core.Plugin{
		Name:     s.key,
		Type:     s.get("type").choice("", types...),
		Path:     s.get("path").namedFile(),
		SHA256:   strings.ToLower(checksum.word()),
		Settings: settingsJSON(nil),
		Source:   s.source(),
	}
	if !s.get("type").isSet() && plugin.Path == "" {
		if slices.Contains(types, s.key) {
			plugin.Type = s.key
		} else {
			s.fail(core.Say("config.no_type").With("Known", strings.Join(types, ", ")))
		}
	}
	if checksum.isSet() {
		s.require("path")
		if !checksumForm().MatchString(plugin.SHA256) {
			checksum.fail(core.Say("config.want_checksum"))
		}
	}
	return plugin
}

// settingsJSON encodes the keys that only the plugin knows.
func settingsJSON(fields []value) []byte {
	data, _ := json.Marshal(settingsObject(fields)) // Maps, slices, strings and valid literals always encode.
	return data
}

func settingsObject(fields []value) map[string]any {
	object := make(map[string]any, len(fields))
	for _, field := range fields {
		object[field.key] = field.setting()
	}
	return object
}

func (v value) setting() any {
	switch {
	case !v.isSet():
		return nil
	case v.is(yaml.MappingNode) && v.key == "headers":
		headers := map[string]string{}
		for _, header := range v.entries() {
			headers[header.key] = header.asTyped().header()
		}
		return headers
	case v.is(yaml.MappingNode):
		return settingsObject(v.entries())
	case v.is(yaml.SequenceNode):
		return append([]any{}, listOf(v.items(), value.setting)...)
	case v.node.Tag == "!!bool":
		return isOn(v.node.Value)
	case credentialName().MatchString(v.key):
		return v.secret()
	case (v.node.Tag == "!!int" || v.node.Tag == "!!float") && json.Valid([]byte(v.node.Value)):
		return json.Number(v.node.Value)
	}
	text := v.expanded(v.loader.hideVariable)
	// Webhooks and push services carry their credentials in the address.
	if strings.Contains(text, "://") {
		v.loader.hide(text)
		if address, err := url.Parse(text); err == nil {
			v.loader.hideLogin(address)
		}
	}
	return text
}

// header reads the value of an HTTP header, and treats it as a secret unless the header only describes the
// content.
func (v value) header() string {
	if name := strings.ToLower(v.key); strings.HasPrefix(name, "content-") || strings.HasPrefix(name, "accept") {
		return v.expanded(nil)
	}
	text := v.secret()
	if token, found := strings.CutPrefix(text, "Bearer "); found {
		v.loader.hide(token)
	}
	return text
}
