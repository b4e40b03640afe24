// Package command knows what programs do. [Describe] takes one call, whose words package shell has already expanded,
// and gives its [Effect]: whether it only reads, which files it uses, which commands it starts, whether it is
// dangerous, and what is known of its output. The package knows nothing of rules or of which files are protected.
//
// # Where a program is described
//
// Most programs are one row of a table:
//
//	readers.go    programs that only read, with the options that keep them so (cat, sort, ls)
//	writers.go    programs that change the files in their arguments (rm, cp, tee)
//	wrappers.go   programs that start another command (env, timeout, sudo)
//	dangers.go    serious forms of any other program (npm publish, kubectl delete)
//
// A row lists options in the notation that options.go explains. It may also name a refine function, which corrects
// the effect where a table is not enough. Programs with a language of their own, such as git, find, sed and awk, have
// their own files, and customDescriber lists them. Every other program goes to describeOther.
//
// To add a program, add its row, and add cases to ../testdata.
//
// # Failing closed
//
// The zero Effect is not read-only, so a program needs a rule unless it is described here. A reader lists its safe
// options and not its unsafe ones, so an option that we have never heard of needs a rule too. The tables hold for
// both the GNU and the BSD version of a program.
package command
