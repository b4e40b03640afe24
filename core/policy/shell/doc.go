// Package shell works out what a script could do, without running it. [Follow] returns a list of [Operation]: every
// command and redirection that the script could reach, with the working folder and the expanded words that it would
// have. Package command describes each command. This package knows nothing of rules.
//
// # How a script is followed
//
// The script is parsed by mvdan.cc/sh, and the tracer walks the syntax tree as an abstract interpreter. It carries a
// state, by convention named at: the folders that the shell may be in, and the variables that the script has set.
// Each statement takes a state and gives an outcome, with one state for success and one for failure, so that in `cd
// app && make` only app is considered for make. Both sides of every branch are followed, and the states are merged
// where the branches meet. A loop over a short, known list is unrolled. Any other is followed until its state stops
// changing.
//
// A value that cannot be known becomes a marker of package word. Globs are expanded against the real disk. What is
// known of a command's output flows through pipes and substitutions as a command.Stream, which is how the files of
// `git ls-files | xargs cat` are found.
//
// # Failing closed
//
// Whatever the tracer cannot follow becomes an operation of kind [Unclear], which the policy never takes for a read.
// Agents' scripts also run under zsh and sh, so a construct that those read differently is unclear too. A script past
// one of the limits gives [ErrTooBig].
package shell
