package sandboxtest

import (
	"encoding/json"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/system/process"
)

const agentFlag = "--stand-in-agent"

// Result is how a program ended.
type Result struct {
	// Output is its standard output and error together.
	Output string
	Status int
}

type agentRequest struct {
	Dir  string
	Args []string
}

// Sandbox is an open sandbox with a stand-in for the agent in it. It is closed with the test.
type Sandbox struct {
	core.Sandbox
	t   testing.TB
	dir string

	mu       sync.Mutex
	requests *json.Encoder
	results  *json.Decoder
}

// Run runs a script as an agent does: by starting bash. It returns when that shell has exited.
func (s *Sandbox) Run(script string) Result { return s.RunAsAgent("bash", "-c", script) }

// RunAllowed is Run for a command that was allowed with these needs.
func (s *Sandbox) RunAllowed(script string, needs core.Needs) Result {
	done, err := s.Admit(core.Action{Tool: core.ToolBash, Dir: s.dir, Command: script}, needs)
	require.NoError(s.t, err)
	defer done()
	return s.Run(script)
}

// RunAsAgent starts a program in the agent's own box, where its file tools work. Calls are served one at a time.
func (s *Sandbox) RunAsAgent(args ...string) (result Result) {
	s.mu.Lock()
	defer s.mu.Unlock()
	require.NoError(s.t, s.requests.Encode(agentRequest{s.dir, args}))
	require.NoError(s.t, s.results.Decode(&result))
	return result
}

func (m *Machine) startAgent(opened core.Sandbox, dir string) *Sandbox {
	stdin, requests, err := os.Pipe()
	require.NoError(m.t, err)
	defer stdin.Close()
	results, stdout, err := os.Pipe()
	require.NoError(m.t, err)
	defer stdout.Close()
	m.t.Cleanup(func() {
		requests.Close()
		results.Close()
	})
	_, err = opened.StartAgent(core.Program{
		Args: []string{agentFlag}, Env: m.Environ, Stdin: stdin, Stdout: stdout, Stderr: os.Stderr,
	})
	require.NoError(m.t, err)
	return &Sandbox{
		Sandbox: opened, t: m.t, dir: dir, requests: json.NewEncoder(requests), results: json.NewDecoder(results),
	}
}

// ServeIfAsked takes the test binary over, and exits, if it was started as a part of a sandbox.
func ServeIfAsked() {
	process.RunReaperIfAsked()
	if len(os.Args) != 2 || os.Args[1] != agentFlag {
		return
	}
	requests, results := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	for {
		var request agentRequest
		if requests.Decode(&request) != nil || results.Encode(run(request)) != nil {
			syscall.Exit(0)
		}
	}
}

// run collects the output in a file, so that it does not wait for what the program left in the background.
func run(request agentRequest) Result {
	output, err := os.CreateTemp("", "output")
	if err != nil {
		return Result{Output: err.Error(), Status: -1}
	}
	defer os.Remove(output.Name())
	defer output.Close()
	command := exec.Command(request.Args[0], request.Args[1:]...)
	command.Dir, command.Stdout, command.Stderr = request.Dir, output, output
	if err := command.Run(); command.ProcessState == nil {
		return Result{Output: err.Error(), Status: -1}
	}
	printed, _ := os.ReadFile(output.Name())
	return Result{Output: string(printed), Status: command.ProcessState.ExitCode()}
}
