// Package cli is the command line. Each file holds the commands about one noun, and lists them itself.
// A command that needs the daemon only parses its arguments, calls an operation of core/api, and prints the record.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/transports/control"
)

// Exit statuses.
const (
	exitDone   = 0
	exitFailed = 1
	exitUsage  = 2
)

// errReported makes a command fail without a message, because the command has already printed the reason.
var errReported = errors.New("already reported")

// app holds the state of one invocation of the command line.
type app struct {
	in     io.Reader
	out    *output
	errOut io.Writer

	// types are the chats and the plugins that a config may name.
	types config.Types

	configFlag string
	json       bool

	// config is nil until a command loads it, and client until one calls the daemon.
	config *config.Config
	client *control.Client
}

// Run carries out one command, and gives its exit status.
func Run(ctx context.Context, types config.Types, args []string, in io.Reader, out, errOut io.Writer) int {
	a := &app{types: types, in: in, out: &output{to: out}, errOut: errOut}
	root, parsed := a.rootCommand(), false
	root.PersistentPreRun = func(*cobra.Command, []string) { parsed = true }
	root.SetArgs(append([]string{}, args...))
	root.SetOut(a.out)
	root.SetErr(errOut)

	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		err = a.out.err
	}
	if err == nil {
		return exitDone
	}
	if !errors.Is(err, errReported) {
		a.printError(err)
	}
	if _, wrong := errors.AsType[usageError](err); wrong || !parsed {
		a.note(core.Say("cli.see_help").With("Command", command.CommandPath()))
		return exitUsage
	}
	return exitFailed
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use: "veglia",
		Short: "Veglia runs coding agents through the night, asks before anything but reading, " +
			"and reports in the morning.",
		Version:       buildVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.PersistentFlags().StringVar(&a.configFlag, "config", "",
		"the config `FILE` (default: $VEGLIA_CONFIG, else veglia/config.yaml in your config folder)")
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print records as JSON")
	group := func(title string, lists ...[]*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, command := range slices.Concat(lists...) {
			command.GroupID = title
			root.AddCommand(command)
		}
	}
	setUp := []*cobra.Command{
		a.demoCommand(), a.initCommand(), a.serveCommand(), a.serviceCommand(), a.checkCommand(), a.doctorCommand(),
	}
	group("Setting up", setUp, a.ownerCommands(), a.settingsCommands(), a.wordCommands())
	group("Jobs and runs", a.statusCommands(), a.jobCommands(), a.runCommands(), a.journalCommands(),
		a.historyCommands())
	group("Talking to agents", a.conversationCommands(), a.tellCommands())
	group("Stopping", a.stopCommands())
	group("Permissions", a.requestCommands(), a.grantCommands(), []*cobra.Command{a.policyCommand()})
	group("The morning", a.reportCommands(), a.changeCommands(), a.taskCommands())
	group("The web page", a.webCommands())
	group("Other agents", []*cobra.Command{a.mailCommand(), a.mcpCommand()})
	group("Other machines", []*cobra.Command{a.workerCommand(), a.natsCommand()})
	group("Keeping it safe", a.backupCommands())
	root.AddCommand(a.versionCommand())
	showUsageOnBadArguments(root)
	return root
}

// load reads the whole config.
func (a *app) load(options config.Options) (err error) {
	a.config, err = config.Load(config.Locate(a.configFlag), a.types, options)
	return err
}

// loadToServe reads the config for a daemon or a worker.
func (a *app) loadToServe() (err error) {
	a.config, err = config.LoadToServe(config.Locate(a.configFlag), a.types)
	return err
}

// connect reads just enough of the config to call the daemon.
func (a *app) connect() (err error) {
	if a.config, err = config.LoadOutline(config.Locate(a.configFlag)); err == nil {
		a.client = control.NewClient(a.config.SocketPath())
	}
	return err
}

// withClient wraps the body of a command that calls the daemon, so that a.config and a.client are set when it
// runs.
func (a *app) withClient(body func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		if err := a.connect(); err != nil {
			return err
		}
		return body(command.Context(), args)
	}
}

// untilInterrupted returns a context that ends at the first SIGINT or SIGTERM. A second signal ends the
// process.
func untilInterrupted(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

// printError writes an error to standard error, in the owner's language and with secrets masked.
func (a *app) printError(err error) {
	text := a.printer().Error(err)
	if invalid, ok := errors.AsType[*config.Invalid](err); ok {
		text = invalid.Error()
	}
	if a.config != nil {
		text = a.config.Mask(text)
	}
	fmt.Fprintln(a.errOut, literal.Prose(text))
}

// optional is the first argument, if there is one.
func optional(args []string) string {
	if len(args) == 0 {
		return ""
	}
	return args[0]
}

// completeJob offers the names of jobs to a shell.
func (a *app) completeJob(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 || a.load(config.Options{}) != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return a.config.JobNames(), cobra.ShellCompDirectiveNoFileComp
}
