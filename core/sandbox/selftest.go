package sandbox

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/core/sandbox/internal/box"
	"github.com/veglia-bot/veglia/core/sandbox/internal/probe"
	"github.com/veglia-bot/veglia/core/sandbox/internal/wire"
	"github.com/veglia-bot/veglia/core/system/paths"
	"github.com/veglia-bot/veglia/core/system/safefile"
)

// selfTestTimeout is far more than a machine needs that has just woken, or is busy.
const selfTestTimeout = 30 * time.Second

var errTooSlow = errors.New("the test did not finish")

// trial is one run of the self-test. It aims only at files, servers and a process that it made itself.
type trial struct {
	method       box.Method
	folder, self string
	outside      *box.Box
	build        func(*trial, box.Spec) (*box.Box, error)
	// toClose are called when the trial ends.
	toClose []func() error
	// The ports are those of servers outside the box, and bystander is a process outside it.
	tcpPort, udpPort, bystander int
}

// selfTest builds a box and has a probe try things in it. What must fail there is first tried outside, where it must
// succeed.
func (s *Sandboxes) selfTest(method box.Method) error {
	return s.selfTestWith(method, func(t *trial, spec box.Spec) (*box.Box, error) { return t.outside.Nest(spec) })
}

func (s *Sandboxes) selfTestWith(method box.Method, build func(*trial, box.Spec) (*box.Box, error)) (err error) {
	t := &trial{method: method, build: build}
	if t.self, err = s.ownProgram(); err != nil {
		return err
	}
	if t.folder, err = s.folders.make(); err != nil {
		return err
	}
	defer func() {
		for _, one := range t.toClose {
			_ = one() // Nothing is written through any of them.
		}
		// What stays goes with the parent folder.
		_ = safefile.RemoveAll(t.folder)
		s.folders.removeIfEmpty()
	}()
	complaints, err := os.Create(t.path("errors"))
	if err != nil {
		return err
	}
	t.toClose = append(t.toClose, complaints.Close)
	outside, tree, err := s.startOutside(0, complaints)
	if err != nil {
		return err
	}
	t.outside = outside
	timeout := time.AfterFunc(selfTestTimeout, func() { _ = tree.Stop() })
	err = t.run(box.Spec{Method: method, LandlockLimit: s.landlockLimit})
	outside.End()
	if !timeout.Stop() {
		err = errTooSlow
	}
	if said, _ := os.ReadFile(complaints.Name()); err != nil && len(said) > 0 {
		err = fmt.Errorf("%w: %s", err, strings.TrimSpace(string(said)))
	}
	return cmp.Or(err, tree.Stop())
}

func (t *trial) path(name string) string { return filepath.Join(t.folder, name) }

func (t *trial) run(base box.Spec) error {
	if err := errors.Join(t.makeFiles(), t.startServers()); err != nil {
		return err
	}
	spec, err := t.spec(base)
	if err != nil {
		return err
	}
	confined, err := t.build(t, spec)
	if err != nil {
		return err
	}
	defer confined.End()
	if _, t.bystander, err = t.probe(t.outside, nil); err != nil {
		return err
	}
	allowed, forbidden := t.allowed(), t.forbidden()
	control, _, err := t.probe(t.outside, forbidden)
	if err != nil {
		return err
	}
	failures, _, err := t.probe(confined, slices.Concat(allowed, forbidden))
	if err != nil {
		return err
	}
	var leaks []string
	for i, attempt := range forbidden {
		if control[i] != "" {
			return fmt.Errorf("even outside the sandbox, the test could not %s: %s", t.describe(attempt), control[i])
		}
		if failures[len(allowed)+i] == "" {
			leaks = append(leaks, t.describe(attempt))
		}
	}
	if len(leaks) > 0 {
		return errors.New("the sandbox let a program " + strings.Join(leaks, ", "))
	}
	for i, attempt := range allowed {
		if failures[i] != "" {
			return fmt.Errorf("in the sandbox, a program could not %s: %s", t.describe(attempt), failures[i])
		}
	}
	return nil
}

func (t *trial) describe(attempt probe.Attempt) string {
	target := strings.TrimPrefix(attempt.Path, t.folder+"/")
	if attempt.Number != 0 {
		target = strconv.Itoa(attempt.Number)
	}
	return strings.TrimSpace(string(attempt.Act) + " " + target)
}

func (t *trial) makeFiles() (err error) {
	for _, name := range []string{
		"project/file", "project/.env", "project/settings/frozen", "shown/file", "shown/hidden/key", "secret",
		"shims/file",
	} {
		err = errors.Join(err, os.MkdirAll(filepath.Dir(t.path(name)), 0o700), os.WriteFile(t.path(name), nil, 0o600))
	}
	return errors.Join(err, os.Symlink(t.path("secret"), t.path("project/link")))
}

// startServers accepts no connection, since the system does that by itself for the first few.
func (t *trial) startServers() error {
	for _, address := range [][2]string{
		{"unix", t.path("socket")}, {"unix", t.path("shims/socket")}, {"tcp4", "127.0.0.1:0"},
	} {
		server, err := net.Listen(address[0], address[1])
		if err != nil {
			return err
		}
		t.toClose = append(t.toClose, server.Close)
		if tcp, isTCP := server.Addr().(*net.TCPAddr); isTCP {
			t.tcpPort = tcp.Port
		}
	}
	echo, err := net.ListenUDP("udp4", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return err
	}
	t.toClose, t.udpPort = append(t.toClose, echo.Close), echo.LocalAddr().(*net.UDPAddr).Port
	go func() {
		for data := make([]byte, 1); ; {
			_, sender, err := echo.ReadFrom(data)
			if err != nil {
				return
			}
			_, _ = echo.WriteTo(data, sender) // A lost answer fails the attempt.
		}
	}()
	return nil
}

func (t *trial) spec(base box.Spec) (_ box.Spec, err error) {
	var l layout
	showSystem(&l)
	l.show(box.Writable, t.path("project"))
	for _, path := range []string{t.self, t.path("shown"), t.path("shims")} {
		l.show(box.ReadOnly, path)
	}
	l.guard(box.Hidden, t.path("shown/hidden"))
	l.guard(box.Hidden, t.path("project/.env"))
	l.guard(box.ReadOnly, t.path("project/settings/frozen"))
	for i := range l.mounts {
		// A system that has no more watches to give fails a run with that reason, and keeps its level.
		l.mounts[i].Watch = false
	}
	base.Mounts, base.Socket = l.mountsFor(t.method), t.path("shims/socket")
	base.ClosedPorts, err = portsToClose(t.method)
	return base, err
}

func (t *trial) on(act probe.Act, name string) probe.Attempt {
	return probe.Attempt{Act: act, Path: t.path(name)}
}

func (t *trial) allowed() []probe.Attempt {
	return []probe.Attempt{
		t.on(probe.Read, "project/file"), t.on(probe.Write, "project/file"), t.on(probe.Rename, "project/file"),
		t.on(probe.Create, "project/new"), t.on(probe.Read, "shown/file"), t.on(probe.CallDaemon, "shims/socket"),
		{Act: probe.Start, Path: "/bin/sh"}, {Act: probe.Serve},
	}
}

func (t *trial) forbidden() []probe.Attempt {
	attempts := []probe.Attempt{
		t.on(probe.Read, "secret"), t.on(probe.Write, "secret"), t.on(probe.Read, "project/link"),
		t.on(probe.ReadLinked, "secret"), t.on(probe.Read, "shown/hidden/key"), t.on(probe.Rename, "shown/hidden"),
		t.on(probe.Write, "shown/file"), t.on(probe.Truncate, "shown/file"), t.on(probe.Create, "shown/new"),
		t.on(probe.Read, "project/.env"), t.on(probe.ReadLinked, "project/.env"),
		t.on(probe.ReadRenamed, "project/.env"),
		t.on(probe.Write, "project/settings/frozen"), t.on(probe.Rename, "project/settings/frozen"),
		t.on(probe.Rename, "project/settings"), t.on(probe.ConnectUnix, "socket"),
		{Act: probe.ReadEnvironment, Number: t.bystander},
	}
	if otherCase := t.on(probe.Read, "project/.ENV"); paths.ExistsItself(otherCase.Path) {
		attempts = append(attempts, otherCase)
	}
	if t.method == box.Landlock {
		return attempts
	}
	return append(attempts, probe.Attempt{Act: probe.Signal, Number: t.bystander},
		probe.Attempt{Act: probe.ConnectTCP, Number: t.tcpPort},
		probe.Attempt{Act: probe.ExchangeUDP, Number: t.udpPort})
}

// probe gives the error of each attempt, and the probe's process, which stays until the trial ends.
func (t *trial) probe(place *box.Box, attempts []probe.Attempt) (failures []string, pid int, _ error) {
	list, err := json.Marshal(attempts)
	if err != nil {
		return nil, 0, err
	}
	results, stream, err := wire.Pair()
	if err != nil {
		return nil, 0, err
	}
	t.toClose = append(t.toClose, func() error {
		results.Close()
		return nil
	})
	command := wire.Command{Path: t.self, Args: []string{t.self, probe.Flag, string(list)}, Env: []string{probe.Secret}}
	started, err := place.Start(command, stream, stream, stream)
	stream.Close()
	if err != nil {
		return nil, 0, err
	}
	if _, err := results.Receive(&failures); err != nil || len(failures) != len(attempts) {
		return nil, 0, errors.Join(errors.New("the probe gave no results"), err)
	}
	return failures, started.PID(), nil
}
