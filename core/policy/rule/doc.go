// Package rule parses rules in Claude Code's syntax, and matches them against tools, commands, paths and web
// addresses.
//
// [Parse] splits a rule such as Bash(npm test:*) into a tool and a spec. A rule for commands is then prepared as a
// [Command], and one for files as a [Path].
//
// The same text is read narrowly in an allow rule, and widely in a prohibition, which is an ask, serious or deny
// rule. So a doubt about what the owner meant never allows more. Compare [Command.Allows] with [Command.Forbids], and
// [Rule.NarrowPath] with [Rule.WidePath].
package rule
