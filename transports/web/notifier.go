package web

import (
	"context"
	"slices"
	"strconv"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/trouble"
	"github.com/veglia-bot/veglia/transports/web/screens"
)

// WithReportFile returns a notifier that adds to each report the whole of it as one HTML file.
func WithReportFile(
	notifier core.Notifier, service *api.Service, clock core.Clock, troubles *trouble.Tracker,
) core.Notifier {
	return reportAttacher{notifier, service, clock, troubles}
}

type reportAttacher struct {
	core.Notifier
	service  *api.Service
	clock    core.Clock
	troubles *trouble.Tracker
}

// Notify leaves the file out if it cannot be made, and after a try that was rejected, of which it may be the cause.
func (a reportAttacher) Notify(ctx context.Context, notification core.Notification) error {
	if notification.Kind == core.ReportNotice && notification.HTML != "" {
		id := strconv.FormatUint(uint64(notification.Report), 10)
		if file, err := screens.ReportFile(ctx, a.service, a.clock, id); err != nil {
			a.troubles.Record(core.Say("web.no_report_file").Because(err))
		} else {
			notification.Files = append(slices.Clip(notification.Files), file)
		}
	}
	return a.Notifier.Notify(ctx, notification)
}
