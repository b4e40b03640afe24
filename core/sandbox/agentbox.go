package sandbox

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/environ"
	"github.com/veglia-bot/veglia/core/sandbox/internal/box"
	"github.com/veglia-bot/veglia/core/sandbox/internal/toolchain"
	"github.com/veglia-bot/veglia/core/sandbox/internal/wire"
	"github.com/veglia-bot/veglia/core/system/paths"
)

// layOutAgent shows the agent what its commands see, and besides that its own program, settings and login.
func (s *sandbox) layOutAgent() error {
	home := s.own("agent-home")
	if err := os.Mkdir(home, 0o700); err != nil {
		return err
	}
	l := &s.agentLayout
	*l = s.workLayoutWith(home)
	showOwnersCaches(l, s.owner)
	for i, mount := range l.mounts {
		if mount.Kind == box.Writable && mount.Source != home {
			// Commands write there. The agent must start none of their programs, and must not be led to its login
			// by a link in place of one of its own temporary files.
			l.mounts[i].NoExec, l.mounts[i].NoLinks = true, mount.Path == tempPath
		}
	}
	if err := errors.Join(s.checkAgentProgram(), s.showAgentsOwn(l)); err != nil {
		return err
	}
	l.put(box.Writable, s.AgentTemp(), s.AgentTemp())
	l.show(box.ReadOnly, s.self)
	s.agentShims.showIn(l)
	return nil
}

// agentPrograms lists the files that the plugin and the agent's program are made of.
func (s *sandbox) agentPrograms() (files []string) {
	profile := s.spec.Profile
	files = s.filesOf(slices.Concat([]string{profile.Path, profile.Command}, s.spec.Setup.Programs))
	// An argument may be a script, or a file of settings.
	for _, arg := range profile.Args {
		if _, value, isOption := strings.Cut(arg, "="); isOption {
			arg = value
		}
		if files = append(files, arg); filepath.IsAbs(arg) && strings.Contains(arg, "/node_modules/") {
			files = append(files, s.installOf(arg))
		}
	}
	return files
}

// filesOf lists the files that programs are made of.
func (s *sandbox) filesOf(programs []string) (files []string) {
	for _, name := range programs {
		if program := s.findProgram(name); program != "" {
			files = append(files, s.installOf(program), program)
		}
	}
	return files
}

// installOf gives the folder that holds the rest of a program: its outermost node_modules, or else its own folder.
func (s *sandbox) installOf(program string) string {
	resolved, _ := resolve(program)
	install := cmp.Or(toolchain.OutermostModules(resolved), filepath.Dir(resolved))
	if paths.Within(install, s.owner.home) || paths.Within(install, s.dir) || paths.Within(install, s.folder) {
		return program
	}
	return install
}

// findProgram looks a name up in the owner's PATH. It gives "" if there is no such program.
func (s *sandbox) findProgram(name string) string {
	if filepath.IsAbs(name) || name == "" {
		return name
	}
	for _, folder := range s.safePath() {
		path := filepath.Join(folder, name)
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
			return path
		}
	}
	return ""
}

// safePath is the owner's PATH without the folders to which the run could add a program.
func (s *sandbox) safePath() []string {
	return slices.DeleteFunc(filepath.SplitList(s.owner.env.Get("PATH")), s.mayBeRunsFile)
}

// mayBeRunsFile reports whether the run could change what a path leads to.
func (s *sandbox) mayBeRunsFile(path string) bool {
	resolved, links := resolve(path)
	isWritable := func(path string) bool {
		// In a box, the owner's checkout may lead to the copy.
		path = s.copy.InCopy(path)
		return s.commandLayout.isRunWritable(path) && s.commandLayout.deciding(path).Kind == box.Writable
	}
	return !filepath.IsAbs(path) || isWritable(resolved) ||
		slices.ContainsFunc(links, func(link box.Mount) bool { return isWritable(link.Path) })
}

// StartAgent implements core.Sandbox.
func (s *sandbox) StartAgent(program core.Program) (core.Process, error) {
	null, err := os.Open(os.DevNull)
	if err != nil {
		return nil, err
	}
	defer null.Close()
	path := cmp.Or(program.Path, s.self)
	command := wire.Command{Path: path, Args: append([]string{path}, program.Args...), Dir: s.pluginDir(program)}
	command.Env = wire.Words(environ.List(program.Env).With(s.agentEnv()...))
	plugin, err := s.agent.Start(command, cmp.Or(program.Stdin, null), program.Stdout, program.Stderr)
	if err != nil {
		return nil, err
	}
	started := &agentProcess{box: s.agent, plugin: plugin}
	go func() {
		<-plugin.Done()
		s.agent.End()
	}()
	return started, nil
}

// pluginDir is the folder that the host asked for if the agent box has anything there, so that a third party's relative
// paths keep their meaning.
func (s *sandbox) pluginDir(program core.Program) string {
	dir, _ := resolve(program.Dir)
	isThere := func(path string) bool { return paths.Within(dir, path) }
	isShown := slices.ContainsFunc(s.agentLayout.machinePaths(), isThere) && !s.agentLayout.deciding(dir).Guard
	if program.Path == "" || s.mayBeRunsFile(program.Dir) || !isShown {
		return s.AgentTemp()
	}
	return dir
}

// ForAgent implements core.Sandbox.
func (s *sandbox) ForAgent() core.AgentSandbox {
	env := environ.List(s.agentEnv())
	return core.AgentSandbox{Shell: env.Get("SHELL"), SharedTemp: s.sharedTemp(), Env: env}
}

// agentEnv is what the agent's environment must have, whatever its profile says.
func (s *sandbox) agentEnv() []string {
	env := []string{
		"TMPDIR=" + s.sharedTemp(), "XDG_RUNTIME_DIR=" + s.AgentTemp(),
		// Node.js would keep compiled code in the shared folder, where a command could replace it.
		"NODE_DISABLE_COMPILE_CACHE=1",
	}
	path, bash := s.safePath(), s.findProgram("bash")
	if !s.method.HasMounts() {
		env, path = append(env, s.agentShims.env()...), append([]string{s.agentShims.shownBin()}, path...)
		if bash != "" {
			bash = filepath.Join(s.agentShims.shownBin(), "bash")
		}
	}
	if bash != "" {
		env = append(env, "SHELL="+bash)
	}
	return append(env, "PATH="+environ.JoinPath(path))
}

// agentProcess implements core.Process for the agent box.
type agentProcess struct {
	box    *box.Box
	plugin *box.Process
}

func (p *agentProcess) Stop() error {
	p.box.Close()
	return nil
}

func (p *agentProcess) Done() <-chan struct{} { return p.box.Done() }

func (p *agentProcess) Outcome() string {
	return "exit status " + strconv.Itoa(p.plugin.Wait(context.Background()))
}
