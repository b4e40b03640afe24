package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/nighttest"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/plugins/agents/agenttest"
	"github.com/veglia-bot/veglia/plugins/agents/modeltest"
)

// expense is how long something took, and how much the whole machine's processors worked meanwhile.
type expense struct{ wall, cpu time.Duration }

func (e expense) minus(other expense) expense { return expense{e.wall - other.wall, e.cpu - other.cpu} }

func (e expense) String() string {
	return milliseconds(e.wall) + ", " + milliseconds(e.cpu) + " of CPU"
}

func machineCPU(b *testing.B) time.Duration {
	stat, err := os.ReadFile("/proc/stat")
	require.NoError(b, err)
	var user, nice, system, idle, waiting, interrupts, softInterrupts time.Duration
	_, err = fmt.Sscanf(string(stat), "cpu %d %d %d %d %d %d %d",
		&user, &nice, &system, &idle, &waiting, &interrupts, &softInterrupts)
	require.NoError(b, err)
	return (user + nice + system + interrupts + softInterrupts) * 10 * time.Millisecond
}

func expenseOf(b *testing.B, do func()) expense {
	before := machineCPU(b)
	wall := timed(do)
	return expense{wall, machineCPU(b) - before}
}

// perCommand gives the expense of one command, without that of starting whatever runs them.
func perCommand(b *testing.B, count int, run func(commands int)) expense {
	run(1)
	one := expenseOf(b, func() { run(1) })
	many := expenseOf(b, func() { run(1 + count) }).minus(one)
	return expense{many.wall / time.Duration(count), many.cpu / time.Duration(count)}
}

// sandboxedCommand times a shell that runs `true`, as the commands of a team's step.
func (t *speedTable) sandboxedCommand(b *testing.B) {
	const count = 1000
	nighttest.NeedSandbox(b, core.LevelFull)
	var each, starts []expense
	for _, sandbox := range []string{"off", "on"} {
		// The agent's step makes it a team, and is never reached.
		team := func(commands int) string {
			return fmt.Sprintf("  j%d: {dir: app, steps: [{run: [%s'false']}, {agent: fake, prompt: Fix.}]}\n",
				commands, strings.Repeat("'true', ", commands))
		}
		night := nighttest.New(b, "sandbox: "+sandbox+"\nreport: {prose: off}\njobs:\n"+team(1)+team(1+count))
		night.Start()
		failures := func(job string) (count int) {
			for _, run := range night.Runs(job) {
				if run.Status == core.RunFailed && strings.Contains(run.Reason, "false") {
					count++
				}
			}
			return count
		}
		run := func(commands int) {
			job := "j" + strconv.Itoa(commands)
			before := failures(job)
			night.Veglia("run", job)
			night.Eventually("the last command", func() bool { return failures(job) > before })
		}
		each = append(each, perCommand(b, count, run))
		all := expenseOf(b, func() {
			for range 20 {
				run(1)
			}
		})
		starts = append(starts, expense{all.wall / 20, all.cpu / 20})
	}
	t.add("A command with no sandbox", each[0].String())
	t.add("What the sandbox adds to a command", each[1].minus(each[0]).String())
	t.add("What the sandbox adds to a run's start and end", starts[1].minus(starts[0]).String())
}

// sandboxRuntimeScript runs a command some number of times, inside Anthropic's sandbox-runtime or plainly.
const sandboxRuntimeScript = `
import { spawn } from "node:child_process"
const [library, way, count] = process.argv.slice(2)
const { SandboxManager } = await import(library)
await SandboxManager.initialize({
	network: { allowedDomains: [], deniedDomains: [] },
	filesystem: { denyRead: ["~/.ssh"], allowWrite: ["."], denyWrite: [] },
})
for (let i = 0; i < count; i++) {
	const command = way === "plain" ? "true" : await SandboxManager.wrapWithSandbox("true")
	const status = await new Promise(done => spawn("bash", ["-c", command], { stdio: "inherit" }).on("exit", done))
	if (status !== 0) process.exit(1)
}
await SandboxManager.reset()
`

// otherSandboxes times the same command in Codex's sandbox and in Anthropic's. Both are installed beside the agents.
func (t *speedTable) otherSandboxes(b *testing.B) {
	const count = 100
	codex := agenttest.Codex(b, modeltest.Start(b))
	dir := agenttest.Folder(b, agenttest.Files{"run.mjs": sandboxRuntimeScript})
	run := func(program string, args ...string) {
		command := exec.Command(program, args...)
		command.Dir, command.Env = dir, codex.Environ()
		output, err := command.CombinedOutput()
		require.NoError(b, err, "%s", output)
	}
	repeated := func(program string, args ...string) expense {
		return perCommand(b, count, func(commands int) {
			for range commands {
				run(program, args...)
			}
		})
	}
	plain := repeated("bash", "-c", "true")
	t.add("What `codex sandbox` adds",
		repeated(codex.Command, "sandbox", "--", "bash", "-c", "true").minus(plain).String())

	library := filepath.Join(os.Getenv("VEGLIA_TEST_AGENTS"),
		"node_modules/@anthropic-ai/sandbox-runtime/dist/index.js")
	if _, err := os.Stat(library); err != nil {
		b.Skip("sandbox-runtime is not installed")
	}
	fromNode := func(way string) expense {
		return perCommand(b, count, func(commands int) { run("node", "run.mjs", library, way, strconv.Itoa(commands)) })
	}
	t.add("What sandbox-runtime adds, as a library", fromNode("sandboxed").minus(fromNode("plain")).String())
}

// sandboxedRun measures Veglia's processes while a command of the real Claude Code is running.
func (t *speedTable) sandboxedRun(b *testing.B) {
	nighttest.NeedSandbox(b, core.LevelFull)
	var used []memory
	for _, sandbox := range []string{"off", "on"} {
		model := modeltest.Start(b, modeltest.Bash("touch begun; sleep 100"))
		night := nighttest.New(b, "sandbox: "+sandbox+fixerOn(agenttest.Claude(b, model))+"    allow: [Bash, Edit]")
		daemon := night.Start()
		night.Veglia("run", "fixer")
		night.Eventually("the command", func() bool {
			begun, _ := filepath.Glob(night.Path("data/copies/jobs/*/*/app/begun"))
			return len(begun) > 0
		})
		time.Sleep(5 * time.Second)
		pids := programProcesses(b)
		used = append(used, memoryOf(b, pids...))
		t.add(fmt.Sprintf("Memory during a command with sandbox: %s, %d processes", sandbox, len(pids)),
			used[len(used)-1].String())
		daemon.Stop()
	}
	t.add("What the sandbox adds to that", mebibytes(used[1].anonymous-used[0].anonymous)+" anonymous, "+
		mebibytes(used[1].proportional-used[0].proportional)+" proportional")
}
