package daemon

import (
	"io"
	"log/slog"

	"github.com/veglia-bot/veglia/core/config"
)

// logTo sends the program's log to out, with the config's secrets masked in every value.
func logTo(out io.Writer, live *config.Live) {
	mask := func(_ []string, attr slog.Attr) slog.Attr {
		if kind := attr.Value.Kind(); attr.Key != slog.LevelKey && (kind == slog.KindString || kind == slog.KindAny) {
			attr.Value = slog.StringValue(live.Current().Mask(attr.Value.String()))
		}
		return attr
	}
	slog.SetDefault(slog.New(slog.NewTextHandler(out, &slog.HandlerOptions{ReplaceAttr: mask})))
}
