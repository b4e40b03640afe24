package agentproc

import "golang.org/x/mod/semver"

// IsOlder compares two versions such as 2.1.321. It is false if the first is not one.
func IsOlder(version, than string) bool {
	return semver.IsValid("v"+version) && semver.Compare("v"+version, "v"+than) < 0
}
