package screens

import (
	"context"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
)

// These keep a file within what a chat takes and a phone opens.
const (
	linesInFile      = 25_000
	factsInFile      = 2000
	timeToColourFile = 3 * time.Second
)

// ChangeFile is a change and its diff, which must be ForReading, as one HTML file.
func ChangeFile(reader Reader, change api.Change, diff api.Diff) (core.File, error) {
	content := Change{Change: change, Diff: paginate(change, diff, 1, linesInFile, timeToColourFile)}
	return drawFile(reader, "change-"+change.ID.String()+".html", Page{Name: "change", Content: content})
}

// ReportFile is the whole of the report with a number, and its night, as one HTML file for an owner.
func ReportFile(ctx context.Context, service *api.Service, clock core.Clock, id string) (core.File, error) {
	owner := api.Caller{Role: api.AsOwner}
	whole := api.OutlineQuery{ID: id, Whole: true, Limit: factsInFile}
	outline, err := api.OutlineReport.Call(ctx, service, owner, whole)
	if err != nil {
		return core.File{}, err
	}
	night, err := api.GetTimeline.Call(ctx, service, owner, id)
	if err != nil {
		return core.File{}, err
	}
	reader := NewReader(service, clock)
	name := "report-" + string(core.DayOf(outline.At.In(reader.Preferences.Zone))) + ".html"
	return drawFile(reader, name, Page{Name: "report", Content: Report{ReportOutline: outline, Night: night}})
}
