package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/nighttest"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/transports/telegram/telegramtest"
)

// memory is what one or more processes use, in KiB, as /proc/PID/smaps_rollup counts it.
type memory struct {
	// anonymous is the pages that no file backs: heap, stacks and changed data.
	anonymous int
	// resident adds the mapped pages of files, mostly the program's own. A sum over several processes
	// counts a page that they share once for each.
	resident int
	// proportional (PSS) divides each shared page among the processes that map it. So it is too low if a
	// process that is not being measured maps the same executable: see programProcesses.
	proportional int
}

func mebibytes(kibibytes int) string { return fmt.Sprintf("%.1f MiB", float64(kibibytes)/1024) }

func (m memory) String() string {
	return fmt.Sprintf("%s anonymous, %s resident, %s proportional",
		mebibytes(m.anonymous), mebibytes(m.resident), mebibytes(m.proportional))
}

// memoryOf adds up the memory of some processes.
func memoryOf(b *testing.B, pids ...int) (sum memory) {
	for _, pid := range pids {
		rollup, err := os.ReadFile(fmt.Sprintf("/proc/%d/smaps_rollup", pid))
		require.NoError(b, err)
		field := func(name string) (kibibytes int) {
			_, rest, _ := strings.Cut(string(rollup), "\n"+name+":")
			_, err := fmt.Sscanf(rest, "%d kB", &kibibytes)
			require.NoError(b, err, "%s in %s", name, rollup)
			return kibibytes
		}
		sum.anonymous += field("Anonymous")
		sum.resident += field("Rss")
		sum.proportional += field("Pss")
	}
	return sum
}

// programProcesses lists every process on the machine that runs the built program. A benchmark checks
// that these are exactly the ones that it measures, or its proportional figure would be wrong. The
// benchmark's own process is another executable, and each run of it builds the program afresh.
func programProcesses(b *testing.B) (pids []int) {
	program, err := os.Stat(nighttest.Binary(b))
	require.NoError(b, err)
	links, err := filepath.Glob("/proc/[0-9]*/exe")
	require.NoError(b, err)
	for _, link := range links {
		if executable, err := os.Stat(link); err == nil && os.SameFile(executable, program) {
			pid, err := strconv.Atoi(filepath.Base(filepath.Dir(link)))
			require.NoError(b, err)
			pids = append(pids, pid)
		}
	}
	return pids
}

// firstArgument tells the program's processes apart: the daemon's is "serve", for example.
func firstArgument(b *testing.B, pid int) string {
	arguments, err := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
	require.NoError(b, err)
	return strings.Split(string(arguments), "\x00")[1]
}

// stubClaude is a script in the place of Claude Code. Like the real one, it answers the plugin's
// opening, starts Veglia's tool server and lists its tools. Then it asks to run a command, and waits.
// Its arguments are the built program, the daemon's socket, the credential's variable and a file for
// the tool server's output.
const stubClaude = `#!/bin/sh
reply() {
	echo '{"type": "control_response", "response": {"request_id": "'$1'",' \
		'"response": {"hooks_applied": true, "hook_on_failure_supported": true}}}'
}
read -r request
reply initialize
read -r request
export %[3]s=$(echo "$request" | sed 's/.*"%[3]s":"\([^"]*\)".*/\1/')
{
	echo '{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"protocolVersion": "2025-06-18",' \
		'"capabilities": {}, "clientInfo": {"name": "stub", "version": "1"}}}'
	echo '{"jsonrpc": "2.0", "method": "notifications/initialized"}'
	echo '{"jsonrpc": "2.0", "id": 2, "method": "tools/list"}'
	exec sleep 600
} | %[1]q mcp --run --socket %[2]q >%[4]q &
reply mcp_set_servers
read -r prompt
echo '{"type": "control_request", "request_id": "1", "request": {"subtype": "can_use_tool",' \
	'"tool_name": "Bash", "tool_use_id": "1", "input": {"command": "make deploy"}}}'
exec sleep 600
`

// oneRun measures Veglia's processes while a run of the claude plugin waits on a card in Telegram. The
// agent's own program is left out.
func (t *speedTable) oneRun(b *testing.B) {
	chat := telegramtest.New(b)
	night := nighttest.New(b, chat.YAML()+`
agents: {claude: {type: claude, command: ./claude.sh}}
jobs: {fixer: {dir: app, prompt: Fix.}}`)
	script := fmt.Sprintf(stubClaude,
		nighttest.Binary(b), night.SocketPath(), core.CredentialVariable, night.Path("tools.json"))
	require.NoError(b, os.WriteFile(night.Path("claude.sh"), []byte(script), 0o700))
	night.Start()
	night.Veglia("run", "fixer")
	chat.WaitMessage("make deploy")
	night.Eventually("the list of tools", func() bool {
		return strings.Contains(night.ReadFile("tools.json"), "inputSchema")
	})
	time.Sleep(5 * time.Second)

	pids := programProcesses(b)
	t.add("Memory during one run, all of Veglia's processes", memoryOf(b, pids...).String())
	parts := [][2]string{{"serve", "daemon"}, {"--keep", "reaper"}, {"--plugin", "plugin"}, {"mcp", "tool server"}}
	require.Len(b, pids, len(parts))
	for _, part := range parts {
		at := slices.IndexFunc(pids, func(pid int) bool { return firstArgument(b, pid) == part[0] })
		require.GreaterOrEqual(b, at, 0, "there is no %s", part[1])
		t.add("Of that, the "+part[1], memoryOf(b, pids[at]).String())
	}
}

func (t *speedTable) hundredWaiting(b *testing.B) {
	const runs = 100
	jobs := manyJobs(runs, "ask: make deploy", func(int) string { return "2099-01-01 00:00" })
	night := nighttest.New(b, telegramtest.New(b).YAML()+jobs)
	daemon := night.Start()
	for job := range runs {
		night.Veglia("run", jobName(job))
	}
	night.WaitPending(runs)
	// The daemon's proportional memory is left out: it shares the program with each run's processes.
	addDaemon := func(when string) {
		used := memoryOf(b, daemon.PID())
		t.add("The daemon's memory with 100 runs waiting on requests, "+when,
			mebibytes(used.anonymous)+" anonymous, "+mebibytes(used.resident)+" resident")
	}
	addDaemon("as the last one starts")
	time.Sleep(5 * time.Second)
	addDaemon("5 s later")
	pids := programProcesses(b)
	all := memoryOf(b, pids...)
	t.add(fmt.Sprintf("The same with the runs' reapers and plugins, %d processes", len(pids)),
		mebibytes(all.anonymous)+" anonymous, "+mebibytes(all.proportional)+" proportional")

	t.add("`veglia stopall`, the same 100 runs", milliseconds(timed(func() { night.Veglia("stopall") })))
	require.Equal(b, slices.Repeat([]core.RunStatus{core.RunStopped}, runs), night.Statuses(""))
}
