package cli

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
)

// usageError is a mistake in the arguments. The command exits with exitUsage.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

// parent is a command that only holds others.
func parent(name, short string, children ...*cobra.Command) *cobra.Command {
	names := make([]string, len(children))
	for i, child := range children {
		names[i] = child.Name()
	}
	command := &cobra.Command{
		Use: name, Short: short, Args: cobra.ArbitraryArgs,
		RunE: func(*cobra.Command, []string) error {
			return usageError{core.Say("cli.subcommand").With("Commands", strings.Join(names, ", "))}
		},
	}
	command.AddCommand(children...)
	return command
}

// showUsageOnBadArguments makes a command and its subcommands print their usage line when the arguments are
// wrong. Cobra's own error gives only the expected number.
func showUsageOnBadArguments(command *cobra.Command) {
	if check := command.Args; check != nil {
		command.Args = func(command *cobra.Command, args []string) error {
			if check(command, args) == nil {
				return nil
			}
			meant := meantSubcommand(command, args)
			return core.Say("cli.usage").With("Usage", meant.Parent().CommandPath()+" "+meant.Use)
		}
	}
	for _, child := range command.Commands() {
		showUsageOnBadArguments(child)
	}
}

// meantSubcommand is the subcommand that the first argument misspells, or else the command itself.
func meantSubcommand(command *cobra.Command, args []string) *cobra.Command {
	var names []string
	for _, child := range command.Commands() {
		names = append(names, child.Name())
	}
	if at := slices.Index(names, config.Suggest(optional(args), names)); at >= 0 {
		return command.Commands()[at]
	}
	return command
}

// namingRecord adds to a check of the arguments that the first is not empty. The API takes no text to mean the
// latest run or change, which is not what a script with an unset variable wants.
func namingRecord(check cobra.PositionalArgs) cobra.PositionalArgs {
	return cobra.MatchAll(check, func(_ *cobra.Command, args []string) error {
		if strings.TrimSpace(args[0]) == "" {
			return errors.New("nothing is named")
		}
		return nil
	})
}
