// Package policy decides whether an agent may do something. [New] prepares the rules of one run, and
// [Policy.Evaluate] gives the verdict on an action: allow, ask, serious or deny. It looks at the disk and may ask git
// for file names, but never runs the action.
//
// # How an action is evaluated
//
// An action is divided into parts: the commands and redirections of a script, the files of an edit, or the one use of
// another tool. Each part gets a finding, which is a verdict with its reason, and the strictest finding decides. For
// a script, the work is shared out:
//
//	shell     lists the operations that the script could perform, without running it
//	command   says what each command does: whether it only reads, and which files it uses
//	disk      says where those paths lead, and which files a search would open
//	outgoing  says what a push from a private copy would publish
//	rule      parses the owner's rules, and matches them
//	word      represents the parts of a command that cannot be known in advance
//
// This package joins them. For each part it first finds the allowance: the strongest thing that permits the part,
// such as an allow rule or a grant. It then goes through the prohibitions, which are the deny, serious and ask rules
// in that order, with the built-in dangers and protected files ranking as serious. The first that applies, and that
// the allowance does not override, gives the finding. If none does, the part is allowed when it only reads or has an
// allowance, and is otherwise asked.
//
// # Words
//
// A file's key is its absolute path in the form that is compared: see disk.Case.Key. A file has one key for where it
// really is, and one for each link that led there. A prohibition applies if it matches any of them.
//
// A protected file is private (Veglia's own config and data, always denied), secret (credentials, serious to read or
// write) or steering (it affects later commands or runs, and is serious to write). protected.go lists them.
//
// In a private copy, rules and protected places keep the owner's paths, and a key in the copy is translated before it
// is compared with them. copy.go has the rest.
//
// # Failing closed
//
// What cannot be known is never taken for harmless. An unknown value or a script that cannot be parsed is asked. A
// script or a search that is too big to check is denied, with advice to the agent. A panic is a denial.
package policy
