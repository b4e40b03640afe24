// Package nighttest is the harness of the scenario tests. It runs a daemon in a process of its own,
// with a fresh home folder and an environment built from nothing, and drives it as a user would.
//
//	chat := telegramtest.New(t)
//	night := nighttest.New(t, chat.YAML()+"jobs: {fixer: {agent: fake, dir: app, prompt: Fix it.}}")
//	night.Start()
//	night.Veglia("run", "fixer")
//	agent := night.NextAgent("fixer")
//	answer := agent.Try(nighttest.Bash("make deploy"))
//	chat.Owner().Tap(chat.WaitMessage("make deploy"), "Allow")
//	require.True(t, answer.Wait().Allowed)
package nighttest

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/veglia-bot/veglia/cmd/veglia/bundled"
	"github.com/veglia-bot/veglia/cmd/veglia/internal/daemon"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/system/clock"
	"github.com/veglia-bot/veglia/plugins/sdk"
	"github.com/veglia-bot/veglia/transports/console"
)

const (
	// fakeAgentName is the program name under which the test binary serves the fake agent plugin.
	fakeAgentName = "fake-agent"
	// movableClockArg is the first argument with which it runs a daemon whose clock the test moves.
	movableClockArg = "clocked"
)

// binaryDir holds the built program for the life of the test binary.
var binaryDir string

// Main is the body of TestMain, and is given the program's own main function. A daemon whose clock
// the test moves is this test binary, so the test binary must also be its plugins and its tools.
func Main(m *testing.M, program func()) {
	name := strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe")
	isTest := len(os.Args) > 1 && strings.HasPrefix(os.Args[1], "-test.")
	switch {
	case name == fakeAgentName:
		sdk.ServeAgent(fakeAgent{})
	case name == crashingNotifierName:
		sdk.ServeNotifier(crashingNotifier{})
	case len(os.Args) > 1 && os.Args[1] == movableClockArg:
		exitOn(serveWithMovableClock(os.Args[2]))
	case !isTest:
		program()
	default:
		var err error
		binaryDir, err = os.MkdirTemp("", "veglia-built-")
		exitOn(err)
		defer os.RemoveAll(binaryDir)
		m.Run()
	}
}

func exitOn(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

var build = sync.OnceValues(func() (string, error) {
	if built := os.Getenv("VEGLIA_TEST_BINARY"); built != "" {
		return built, nil
	}
	const mainPackage = "github.com/veglia-bot/veglia/cmd/veglia"
	output, err := exec.Command("go", "build", "-buildvcs=false", "-o", binaryDir, mainPackage).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("building veglia: %w\n%s", err, output)
	}
	return exec.LookPath(filepath.Join(binaryDir, "veglia"))
})

// Binary is the path of the program, built as a user would build it, unless VEGLIA_TEST_BINARY names it.
func Binary(tb testing.TB) string {
	tb.Helper()
	path, err := build()
	if err != nil {
		tb.Fatal(err)
	}
	return path
}

// serveWithMovableClock is veglia serve, with a clock that is set to each instant read from standard input.
// It echoes each one once the clock shows it.
func serveWithMovableClock(start string) error {
	cfg, err := config.LoadToServe(config.Locate(""), bundled.Types())
	if err != nil {
		return err
	}
	movable := clock.New()
	set := func(text string) {
		at, err := time.Parse(time.RFC3339Nano, text)
		exitOn(err)
		movable.Set(at)
	}
	set(start)
	d, err := daemon.Open(daemon.Options{
		Config: cfg, Clock: movable, Console: console.New(nil, os.Stdout), Environ: os.Environ(),
	})
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	go func() {
		defer stop()
		for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
			set(lines.Text())
			fmt.Println(movableClockArg, lines.Text())
		}
	}()
	return d.Run(ctx)
}
