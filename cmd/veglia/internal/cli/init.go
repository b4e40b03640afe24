package cli

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/setup"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/preset"
	"github.com/veglia-bot/veglia/core/sandbox"
	"github.com/veglia-bot/veglia/core/system/process"
	"github.com/veglia-bot/veglia/locales"
)

const presetHelp = "what the job does: read, review, commit, push, pr or digest " +
	"(default: review in a git repository, else read)"

func (a *app) initCommand() *cobra.Command {
	var yes, withService bool
	wizard := setup.Wizard{Types: a.types}
	chats := append(a.types.ChatNames(), setup.NoChat)
	command := &cobra.Command{
		Use: "init", Short: "Write a config with a first job, and connect a chat", Args: cobra.NoArgs,
		Long: "Write a config with a first job, and connect a chat. It asks for whatever no flag gives.\n" +
			"The token comes from " + orList(tokenVariables(a.types)) + ", or else from standard input.",
		RunE: func(command *cobra.Command, _ []string) error {
			wizard.Path, wizard.Language = config.Locate(a.configFlag), cmp.Or(wizard.Language, systemLanguage())
			if known := locales.Languages(); !slices.Contains(known, wizard.Language) {
				unknown := core.Say("error.language").With("Language", wizard.Language)
				return usageError{unknown.With("Known", strings.Join(known, ", "))}
			}
			a.config = &config.Config{Preferences: core.Preferences{Language: wizard.Language}}
			wizard.Dialogue = setup.NewDialogue(a.in, a.out, wizard.Language, yes)
			ctx, stop := untilInterrupted(command.Context())
			defer stop()
			return a.setUp(ctx, &wizard, withService, !command.Flags().Changed("service"))
		},
	}
	flags := command.Flags()
	flags.BoolVarP(&yes, "yes", "y", false, "ask nothing, and take the default for whatever no flag gives")
	flags.BoolVar(&wizard.Force, "force", false, "replace an existing config; a copy is kept in the data folder")
	flags.StringVar(&wizard.Language, "language", "", "en, it or fr (default: the system's)")
	flags.StringVar(&wizard.DataDir, "data-dir", "", "the `FOLDER` for the store and the logs")
	flags.StringVar(&wizard.Chat, "chat", "", orList(chats)+" (default: "+chats[0]+")")
	flags.StringVar(&wizard.APIURL, "api-url", "", "the `URL` of the chat's API, if it is not the usual one")
	flags.StringSliceVar(&wizard.Owners, "owner", nil, "an owner's user `ID`, in place of pairing")
	flags.DurationVar(&wizard.Wait, "wait", 15*time.Minute,
		"how long to wait for the pairing, and for the test card; 0 leaves both out")
	flags.StringVar(&wizard.Dir, "dir", "", "the project's `FOLDER` (default: the present one)")
	flags.StringVar(&wizard.Preset, "preset", "",
		presetHelp)
	flags.StringVar(&wizard.Tests, "tests", "", "the `COMMAND` that runs the project's tests, or - for none")
	flags.DurationVar(&wizard.TestsTimeout, "tests-timeout", 10*time.Minute,
		"how long the tests may take when they are tried in the sandbox; 0 writes them as verify untried")
	flags.StringVar(&wizard.Agent, "agent", "",
		orList(preset.OfferedAgents(a.types))+" (default: the one that is installed)")
	flags.StringVar(&wizard.Schedule, "schedule", "", "when the job runs (default: daily 02:00)")
	flags.StringVar(&wizard.Job, "job", "", "the job's `NAME` (default: the preset's)")
	flags.StringVar(&wizard.Prompt, "prompt", "", "the job's prompt (default: the preset's)")
	flags.BoolVar(&wizard.NoSandbox, "no-sandbox", false, "write sandbox: off, for a machine that has none")
	flags.BoolVar(&withService, "service", false, "also install the service")
	return command
}

// tokenVariables lists, for each chat, the variables that init reads its tokens from.
func tokenVariables(types config.Types) (byChat []string) {
	for _, chat := range types.Chats {
		var variables []string
		for _, token := range chat.Tokens {
			variables = append(variables, "$"+token.Variable)
		}
		byChat = append(byChat, strings.Join(variables, " and "))
	}
	return byChat
}

// orList joins words as in "a, b or c". It does not use the locales, because the help is always in
// English and is built at the start of every command.
func orList(words []string) string {
	last := len(words) - 1
	if last < 1 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:last], ", ") + " or " + words[last]
}

func (a *app) setUp(ctx context.Context, wizard *setup.Wizard, withService, mayOffer bool) error {
	wizard.Sandbox = sandbox.New(config.NewLive(a.config), process.NewTracker(""), os.Environ()).Support()
	written, err := wizard.Write(ctx)
	if err != nil {
		return err
	}
	a.config = written
	if err := wizard.TryChat(ctx, written); err != nil {
		return err
	}
	wizard.SayWhatIsNext(written)
	// Without a chat, nobody would see a service's cards.
	if mayOffer && len(written.Chats) > 0 {
		if withService, err = wizard.Confirm(ctx, core.Say("setup.ask_service")); err != nil {
			return err
		}
	}
	if !withService {
		return nil
	}
	return a.installService(ctx, "")
}

// systemLanguage is that of the locale if Veglia speaks it, and else English.
func systemLanguage() string {
	code, _, _ := strings.Cut(cmp.Or(os.Getenv("LC_ALL"), os.Getenv("LC_MESSAGES"), os.Getenv("LANG")), "_")
	if slices.Contains(locales.Languages(), code) {
		return code
	}
	return locales.English
}
