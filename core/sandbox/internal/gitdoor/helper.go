package gitdoor

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/sandbox/internal/quote"
)

// maxBatch bounds the refs of one fetch or push.
const maxBatch = 1 << 20

// helper is one conversation with git.
type helper struct {
	*session
	name, url string
	lines     *bufio.Scanner
	// options are those that git has set, with each value that it gave.
	options map[string][]string
	// gate and refs are set by the first listing. refs has the remote's objects, by the names of their refs.
	gate *gate
	refs map[string]string
}

// supportedOptions are those that the door honours, or that only say how much to print.
var supportedOptions = []string{
	"verbosity", "progress", "object-format", "depth", "deepen-since", "deepen-not", "deepen-relative",
	"update-shallow", "filter", "refetch", "dry-run", "atomic", "push-option", "cas", "force-if-includes",
}

// Serve answers for the remote helper, which git started with a remote's name and URL. If the URL is none of the
// repository's, it returns ErrOtherAddress before it has read anything.
func (d *Door) Serve(ctx context.Context, caller Caller, name, url string) error {
	return d.serve(ctx, caller, func(s *session) error {
		_, fetches := s.repo.addressFor(name, url, false)
		if _, pushes := s.repo.addressFor(name, url, true); !fetches && !pushes {
			return ErrOtherAddress
		}
		h := &helper{session: s, name: name, url: url, lines: bufio.NewScanner(caller.Stdin)}
		h.options = map[string][]string{}
		for h.lines.Scan() && h.lines.Text() != "" {
			reply, err := h.answer(h.lines.Text())
			if err != nil {
				return err
			}
			if _, err := io.WriteString(caller.Stdout, reply+"\n"); err != nil {
				return err
			}
		}
		return h.lines.Err()
	})
}

// answer gives the reply to a command, without its last line break.
func (h *helper) answer(line string) (string, error) {
	command, rest, _ := strings.Cut(line, " ")
	switch command {
	case "capabilities":
		return "fetch\npush\noption\nobject-format\n", nil
	case "option":
		return h.setOption(rest), nil
	case "list":
		return h.list(rest == "for-push")
	case "fetch", "push":
		batch, err := h.readBatch(command, rest)
		switch {
		case err != nil:
			return "", err
		case h.gate == nil || h.gate.address.forPush != (command == "push"):
			return "", errors.New("the remote's refs were not listed first")
		case command == "push":
			return h.push(batch)
		}
		return "", h.fetch(batch)
	}
	return "", fmt.Errorf("the remote helper has no command %q", command)
}

func (h *helper) setOption(setting string) string {
	name, value, _ := strings.Cut(setting, " ")
	if !slices.Contains(supportedOptions, name) || len(h.options[name]) > maxBatch {
		return "unsupported"
	}
	if unquoted, err := strconv.Unquote(value); err == nil && value[0] == '"' {
		value = unquoted
	}
	h.options[name] = append(h.options[name], value)
	return "ok"
}

// option gives an option's last value, or "".
func (h *helper) option(name string) string {
	if values := h.options[name]; len(values) > 0 {
		return values[len(values)-1]
	}
	return ""
}

// readBatch gives the arguments of a run of commands, which an empty line ends.
func (h *helper) readBatch(command, first string) ([]string, error) {
	batch := []string{first}
	for h.lines.Scan() {
		if h.lines.Text() == "" {
			return batch, nil
		}
		next, ok := strings.CutPrefix(h.lines.Text(), command+" ")
		if !ok || len(batch) == maxBatch {
			break
		}
		batch = append(batch, next)
	}
	return nil, fmt.Errorf("git did not finish its list of refs to %s", command)
}

// list gives the remote's refs. For a push nobody is asked yet, since only the listing shows what it would move.
func (h *helper) list(forPush bool) (_ string, err error) {
	if h.gate == nil || h.gate.address.forPush != forPush {
		to, ok := h.repo.addressFor(h.name, h.url, forPush)
		if !ok || h.gate != nil {
			return "", errors.New("the remote did not have this address for this use when the run began")
		}
		permit := h.permitFetch
		if forPush {
			permit = h.permitListing
		}
		if err := permit(to); err != nil {
			return "", err
		}
		if h.gate, err = h.openGate(to); err != nil {
			return "", err
		}
	}
	listing, err := h.gate.git("", "ls-remote", "--symref", "origin")
	if err != nil {
		return "", fmt.Errorf("%s could not be reached with the owner's login", h.gate.address.remote)
	}
	var reply strings.Builder
	if format := h.repo.Settings.Last("extensions.objectFormat").Value; format != "" {
		reply.WriteString(":object-format " + format + "\n")
	}
	h.refs = map[string]string{}
	var head string
	for line := range strings.Lines(listing) {
		value, name, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		target, isSymbolic := strings.CutPrefix(value, "ref: ")
		switch {
		case isSymbolic && name == "HEAD":
			head = "@" + target
		case isSymbolic, forPush && (name == "HEAD" || strings.HasSuffix(name, "^{}")):
		case name == "HEAD" && head != "":
			reply.WriteString(head + " HEAD\n")
		default:
			h.refs[name] = value
			reply.WriteString(value + " " + name + "\n")
		}
	}
	return reply.String(), nil
}

// permitListing lets a push read the remote's refs unless a rule forbids that. A card for it would come before the one
// for the push, and at night in its place.
func (s *session) permitListing(of address) error {
	command := quote.Words("git", "ls-remote", of.remote)
	listing := core.Action{Tool: core.ToolBash, Command: command, Route: core.ThroughDoor}
	if s.Doors.Evaluate(listing).Verdict == core.Deny {
		return s.permit([]string{command}, nil)
	}
	return nil
}

func (s *session) permitFetch(from address) error {
	commands := []string{quote.Words("git", "fetch", from.remote)}
	if err := s.permit(commands, nil); err != nil {
		return err
	}
	s.record(commands, false)
	return nil
}
