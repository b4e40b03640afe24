package chat

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/transports/chat/cards"
)

// logTailBytes is about one screen of a phone.
const logTailBytes = 1400

// log shows the end of a run's log, with the whole as a file when there is more.
func (in *interaction) log() error {
	run, err := call(in, api.GetRun, in.argument())
	if err != nil {
		return err
	}
	path := in.Live.Current().LogFile(run.ID)
	tail, whole, err := tailOf(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && whole && strings.TrimSpace(tail) == "" {
		return core.Say("chat.no_log").With("Run", run.ID.String())
	}
	if err != nil {
		return err
	}
	message, err := in.render(func(s *cards.Sheet) {
		title := core.Say("chat.log_end")
		if whole {
			title = core.Say("chat.log")
		}
		s.Title(title.With("Job", s.NameOf(run)).With("Run", run.ID.String()))
		s.Add(core.TextBlock(core.Preformatted, literal.Visible(tail)))
	})
	notice := core.Notice{Message: &message}
	if !whole {
		notice.Attachment = path
	}
	if err == nil {
		in.reply(notice)
	}
	return err
}

// tailOf reads the last lines of a file, and reports whether they are all of it.
func tailOf(path string) (tail string, whole bool, err error) {
	file, err := os.Open(path)
	if err != nil {
		return "", false, err
	}
	defer file.Close()
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return "", false, err
	}
	from := max(size-logTailBytes, 0)
	data, err := io.ReadAll(io.NewSectionReader(file, from, size-from))
	tail = strings.TrimRight(strings.ReplaceAll(string(data), "\r\n", "\n"), "\n")
	if from > 0 {
		// The cut may fall inside a character. What it leaves of a line goes too, unless that is most of the tail.
		tail = strings.TrimLeft(tail, string(utf8.RuneError))
		if part, lines, found := strings.Cut(tail, "\n"); found && len(part) < len(lines) {
			tail = lines
		}
	}
	return tail, from == 0, err
}
