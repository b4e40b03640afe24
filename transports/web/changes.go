package web

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/transports/chat/cards"
	"github.com/veglia-bot/veglia/transports/web/screens"
)

func (v *visit) changes() (screens.Page, error) {
	list := pageByNumber(v, ask(v, api.ListChanges, v.listing()), func(c api.Change) string { return c.ID.String() })
	return screens.Page{Name: "changes", Content: list}, nil
}

// change shows a page of a change's diff. Whatever fetches or turns the page names the revision that was being read. If
// the change has another by then, the page says so and has no buttons.
func (v *visit) change() (screens.Page, error) {
	ref := api.ChangeRef{ID: v.request.PathValue("id")}
	record := ask(v, api.GetChange, ref)
	shown := cmp.Or(v.query("revision"), record.Revision)
	content := screens.Change{Change: record, IsRevised: shown != record.Revision}
	// A diff does not change, so the script keeps the one that it has, unless a form has changed the comments in it.
	content.KeepsDiff = v.isFromScript() && (content.IsRevised || v.query("whole") == "")
	if !content.IsRevised {
		content.Buttons = v.changeButtons(record)
	}
	content.Comments = ask(v, api.ListComments, ref)
	if v.err == nil && !content.KeepsDiff && !content.IsRevised {
		diff, err := v.readDiff(record)
		if err != nil {
			content.DiffProblem = v.reader().Error(err)
		}
		content.Diff = screens.PageOfDiff(record, diff, v.number("page"))
	}
	return screens.Page{Name: "change", Content: content, Refresh: v.addressWith("revision", shown)}, nil
}

func (v *visit) changeButtons(change api.Change) []core.Button {
	return slices.Concat(v.card(func(s *cards.Sheet) { s.ChangeButtons(change) }).Buttons...)
}

func (v *visit) readDiff(change api.Change) (api.Diff, error) {
	return v.lastDiff.Read(change, v.Live.Mask, func(ref api.ChangeRef) (api.Diff, error) {
		return call(v, api.GetDiff, ref)
	})
}

// namedDiff reads the change that the path names, if it still has a revision.
func (v *visit) namedDiff(revision string) (api.Change, api.Diff, error) {
	change, err := call(v, api.GetChange, api.ChangeRef{ID: v.request.PathValue("id"), Revision: revision})
	if err != nil {
		return change, api.Diff{}, err
	}
	diff, err := v.readDiff(change)
	return change, diff, err
}

func (v *visit) downloadDiff() error {
	change, diff, err := v.namedDiff(v.query("revision"))
	if err == nil {
		v.download(core.File{Name: "change-" + change.ID.String() + ".diff", Data: diff.Patch()})
	}
	return err
}

func (v *visit) downloadChange() error {
	change, diff, err := v.namedDiff(v.query("revision"))
	if err != nil {
		return err
	}
	file, err := screens.ChangeFile(v.reader(), change, diff)
	if err == nil {
		v.download(file)
	}
	return err
}

func (v *visit) download(file core.File) {
	v.writer.Header().Set("Content-Disposition", "attachment; filename="+strconv.Quote(file.Name))
	v.send(http.StatusOK, "application/octet-stream", file.Data)
}

// comment adds a comment on a line, which is typed as its number, with a minus sign for one that is removed.
func (v *visit) comment() (result, error) {
	change, diff, err := v.namedDiff(v.field("revision"))
	if err != nil {
		return result{}, err
	}
	typed := v.field("line")
	digits := strings.TrimLeft(typed, "-−")
	file, _ := strconv.Atoi(v.field("file"))
	comment := api.LineComment{Removed: digits != typed, Text: v.field("text")}
	comment.Line, _ = strconv.Atoi(digits)
	var isShown bool
	if comment.Path, comment.Quote, isShown = screens.FindLine(diff, file, comment.Line, comment.Removed); !isShown {
		return result{}, core.Say("web.no_such_line")
	}
	ref := api.ChangeRef{ID: change.ID.String(), Revision: change.Revision}
	comments, err := call(v, api.AddComment, api.ChangeComment{Change: ref, Comment: comment})
	return result{notice: core.Say("web.comments_gathered").Counting(len(comments))}, err
}
