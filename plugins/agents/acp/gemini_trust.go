package acp

import (
	"cmp"
	"path/filepath"
	"strconv"

	"github.com/veglia-bot/veglia/core/system/paths"
	"github.com/veglia-bot/veglia/plugins/sdk"
)

const trustVariable = "GEMINI_CLI_TRUST_WORKSPACE"

// trustedFolders gives the owner's level of trust for each folder that they have named.
func trustedFolders(profile sdk.Profile) map[string]string {
	trusted := map[string]string{}
	owners := filepath.Join(geminiHome(profile), "trustedFolders.json")
	decodeGemini(cmp.Or(profile.Getenv("GEMINI_CLI_TRUSTED_FOLDERS_PATH"), owners), &trusted)
	return trusted
}

// trustInCopy gives the variable with which Gemini CLI trusts a private copy as far as it does the owner's checkout.
// As there, the longest path that covers the folder decides.
func trustInCopy(profile sdk.Profile) (env []string) {
	original := profile.Getenv(sdk.OriginalDirVariable)
	if original == "" || profile.Getenv(trustVariable) != "" {
		return nil
	}
	longest := 0
	for named, level := range trustedFolders(profile) {
		folder := filepath.Clean(named)
		if level == "TRUST_PARENT" {
			folder = filepath.Dir(folder)
		}
		// In a sandbox the checkout may be a link, so its path is compared as it is too.
		_, isBelow := paths.ResolvedBelow(folder, original)
		target, _ := filepath.EvalSymlinks(folder)
		if (isBelow || paths.Within(folder, original) || paths.Within(target, original)) && len(named) > longest {
			longest, env = len(named), []string{trustVariable + "=" + strconv.FormatBool(level != "DO_NOT_TRUST")}
		}
	}
	return env
}
