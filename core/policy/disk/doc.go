// Package disk answers the policy's questions about the file system. It changes nothing, and knows nothing of rules.
//
// [Resolve] follows a path through symbolic links and keeps every name that the file had on the way, since a rule may
// name any of them. [Case.Key] turns a path into its key, the form in which paths are compared.
//
// [Walk] visits a tree as grep, ripgrep or find would, with their filters and ignore files, to learn which files a
// search would open. [FindRepo], [AskGit] and [TrackedFiles] do the same for git commands.
package disk
