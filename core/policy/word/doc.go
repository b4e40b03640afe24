// Package word represents the words of a command, parts of which may be unknown until the command runs.
//
// A word is an ordinary string. Each unknown part is replaced by a marker: one character from Unicode's last private
// plane. So `--out=$FILE` becomes "--out=" followed by the marker [Any], and what is known about the word survives
// when it is cut at "=", joined to another word or passed through the shell parser again.
//
// There are two kinds of marker. The four constants, [Number], [Name], [One] and [Any], say what sort of text the
// part is. A list marker, made by [Lists], stands for one of several known texts, such as the file names that find
// prints.
//
// The package also compares a command's arguments with a pattern, whatever their order and spelling: see [Normalize]
// and [MatchArgs].
package word
