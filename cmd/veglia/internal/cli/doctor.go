package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/doctor"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/core/preflight"
	"github.com/veglia-bot/veglia/core/system/power"
	"github.com/veglia-bot/veglia/transports/control"
)

// diagnosis is what doctor prints.
type diagnosis struct {
	OK     bool          `json:"ok"`
	Checks []checkResult `json:"checks"`
}

type checkResult struct {
	Check  string          `json:"check"`
	Status preflight.Level `json:"status"`
	Text   string          `json:"text"`
}

func (d *diagnosis) add(check string, level preflight.Level, texts ...string) {
	for _, text := range texts {
		d.Checks = append(d.Checks, checkResult{check, level, text})
		d.OK = d.OK && level != preflight.Failed
	}
}

func (a *app) doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use: "doctor", Short: "Try the whole set-up, and give the fix for each fault", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			found := diagnosis{OK: true}
			err := a.load(config.Options{NeedSecrets: true})
			if invalid, ok := errors.AsType[*config.Invalid](err); ok {
				found.add("config", preflight.Failed, invalid.Lines()...)
			} else if err != nil {
				return err
			}
			// A secret that is missing does not keep the rest from being tried.
			if err == nil || a.load(config.Options{}) == nil {
				a.diagnose(command.Context(), &found)
			}
			if err := a.show(found, func() { a.printDiagnosis(found) }); err != nil || found.OK {
				return err
			}
			return errReported
		},
	}
}

func (a *app) diagnose(ctx context.Context, found *diagnosis) {
	// A missing folder is left out of the config's warnings, because the check of the folders reports it
	// as a failure.
	a.config.Warnings = slices.DeleteFunc(a.config.Warnings, func(warning config.Problem) bool {
		return warning.MissingFolder
	})
	var ofConfig findings
	a.checkRules(&ofConfig)
	a.checkPlugins(ctx, &ofConfig)
	found.add("config", preflight.Failed, ofConfig.Errors...)
	if _, err := os.Stat(a.config.Path); err != nil {
		found.add("config", preflight.Failed, a.words(core.Say("service.no_config").With("Path", a.config.Path)))
	} else if found.OK {
		valid := core.Say("cli.config_ok").With("Path", a.config.Path).Counting(len(a.config.Jobs))
		found.add("config", preflight.OK, a.words(valid))
	}
	found.add("config", preflight.Warning, ofConfig.Warnings...)

	plugins := a.newPlugins()
	defer plugins.Close()
	examiner := doctor.Doctor{
		Config: a.config, Daemon: control.NewClient(a.config.SocketPath()),
		Own: preflight.Checks{
			Config: a.config, Environ: os.Environ(), Agents: plugins, Sandboxes: a.newSandboxes(), Power: power.Here(),
		},
	}
	for _, finding := range examiner.Examine(ctx) {
		// The daemon's troubles include what its own checks have found.
		text := a.config.Mask(a.words(finding.Text))
		isRepeat := func(earlier checkResult) bool { return earlier.Text == text && earlier.Status == preflight.Failed }
		if !slices.ContainsFunc(found.Checks, isRepeat) {
			found.add(finding.Check, finding.Level, text)
		}
	}
}

func (a *app) printDiagnosis(found diagnosis) {
	const layout = "%-10s %-8s  "
	margin := fmt.Sprintf(layout, "", "")
	for _, one := range found.Checks {
		text := strings.TrimPrefix(indented(margin, literal.Prose(one.Text)), margin)
		fmt.Fprintf(a.out, layout+"%s\n", a.words(core.Say("doctor.level_"+string(one.Status))), one.Check, text)
	}
}
