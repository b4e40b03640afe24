package config

import (
	"maps"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
)

var (
	serverNameForm   = core.LazyRegexp(`^[A-Za-z0-9]+([_-][A-Za-z0-9]+)*$`)
	variableNameForm = core.LazyRegexp(`^[A-Za-z_]\w*$`)
)

func (l *loader) readAgents(v value) {
	agents := map[string]core.Profile{}
	for _, agentType := range l.config.types.Agents {
		if !agentType.NeedsCommand {
			plugin := core.Plugin{Name: agentType.Name, Type: agentType.Name, Settings: settingsJSON(nil)}
			agents[agentType.Name] = core.Profile{Plugin: plugin, Traits: agentType.Traits}
		}
	}
	l.config.Agents = agents

	var sections []section
	for _, entry := range v.entries() {
		entry.checkName()
		s := entry.openSection()
		agents[s.key] = l.readProfile(s)
		sections = append(sections, s)
	}
	// Fallbacks are read last, since one may name a profile that is further down the file.
	for _, s := range sections {
		profile, fallback := agents[s.key], s.get("fallback")
		profile.Fallback = fallback.agentName("")
		if profile.Fallback == s.key {
			fallback.fail(core.Say("config.own_fallback"))
		}
		agents[s.key] = profile
	}
}

func (l *loader) readProfile(s section) core.Profile {
	profile := core.Profile{
		Plugin:     readPlugin(s, l.config.types.agentNames()),
		Command:    s.get("command").program(),
		Args:       s.get("args").args(),
		Env:        s.get("env").assignments(),
		Observed:   s.get("policy").choice("enforced", "enforced", "observed") == "observed",
		Prices:     readPrices(s.get("prices")),
		MCPServers: readServers(s.get("mcp_servers")),
		OwnFiles:   listOf(s.get("own_files").items(), value.path),
		OwnKeys:    listOf(s.get("own_keys").items(), value.variableName),
	}
	if profile.Path != "" {
		profile.Settings = settingsJSON(s.others(agentKeys))
		return profile
	}
	s.allowOnly(agentKeys)
	agentType := l.config.types.Agent(profile.Type)
	profile.Traits = agentType.Traits
	if agentType.NeedsCommand {
		s.require("command")
	}
	if profile.Observed && profile.Type != "" && !profile.Traits.ObservedOnly {
		s.get("policy").fail(core.Say("config.always_enforced").With("Type", profile.Type))
	}
	return profile
}

func readPrices(v value) *core.Prices {
	if !v.isSet() {
		return nil
	}
	s := v.section(priceKeys)
	input := parsed(s.require("input"), 0, parseMoney)
	return &core.Prices{
		Input:       input,
		CachedInput: parsed(s.get("cached_input"), input, parseMoney),
		Output:      parsed(s.require("output"), 0, parseMoney),
	}
}

func readServers(v value) (servers []core.MCPServer) {
	for _, entry := range v.entries() {
		// A name that blends into Veglia's own prefix would have its tools pass without asking.
		if !serverNameForm().MatchString(entry.key) {
			entry.fail(core.Say("config.bad_server_name"))
		} else if strings.EqualFold("mcp__"+entry.key+"__", core.OwnToolPrefix) {
			entry.fail(core.Say("config.reserved_name"))
		}
		s := entry.section(serverKeys)
		s.exclusive("command", "url")
		address := s.get("url")
		if !address.isSet() {
			s.require("command")
		}
		servers = append(servers, core.MCPServer{
			Name:    entry.key,
			Command: s.get("command").program(),
			Args:    s.get("args").args(),
			Env:     s.get("env").assignments(),
			URL:     address.webURL(address.agentValue()),
			Headers: s.get("headers").assignments(),
		})
	}
	return servers
}

// variableName never quotes a wrong value, which may be the key itself.
func (v value) variableName() string {
	if !variableNameForm().MatchString(v.text()) {
		v.fail(core.Say("sandbox.bad_key_name"))
	}
	return v.text()
}

// assignments reads a mapping as NAME=value entries.
func (v value) assignments() (list []string) {
	for _, entry := range v.entries() {
		if entry.key == "" || strings.ContainsAny(entry.key, "=: ") {
			v.fail(core.Say("config.want_keys"))
		}
		if entry.null != nil && !entry.isTilde() {
			entry.fail(core.Say("config.null"))
		}
		list = append(list, entry.key+"="+entry.asTyped().agentValue())
	}
	return list
}

// agentName reads the name of a profile that is about to be used.
func (v value) agentName(fallback string) string {
	return parsed(v, fallback, func(name string) (string, error) {
		agents := v.loader.config.Agents
		profile, found := agents[name]
		if !found {
			return "", unknownName(core.Say("config.unknown_agent"), name, slices.Sorted(maps.Keys(agents)))
		}
		if profile.Traits.ObservedOnly && !profile.Observed {
			return "", core.Say("config.not_observed").With("Name", name)
		}
		return name, nil
	})
}

// typeOf returns the type of the profile of that name.
func (l *loader) typeOf(agent string) AgentType {
	return l.config.types.Agent(l.config.Agents[agent].Type)
}
