package web_test

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/runindex"
	"github.com/veglia-bot/veglia/transports/web/screens"
	"github.com/veglia-bot/veglia/transports/web/webtest"
)

var (
	shots    = flag.String("shots", "", "the folder in which TestScreenshots saves a picture of every screen")
	language = flag.String("language", "en", "the language of those pictures")
)

// A state fills a site, and gives the path of each screen by name.
type state func(testing.TB, string) (*site, map[string]string)

var states = map[string]state{
	"empty": func(tb testing.TB, language string) (*site, map[string]string) {
		return newSite(tb, listening+"language: "+language), commonPaths()
	},
	"ordinary": func(tb testing.TB, language string) (*site, map[string]string) {
		s := newSite(tb, listening+"language: "+language+fiveJobs)
		s.writeDays(30)
		night, paths := s.writeNight(), commonPaths()
		maps.Copy(paths, map[string]string{
			"change": "/changes/" + night.change.ID.String(), "run": "/runs/" + night.fixer.ID.String(),
			"live": "/runs/" + night.triage.ID.String(), "report": "/reports/31", "job": "/jobs/fixer",
			"key": "/jobs/fixer/edit?key=prompt", "edit": "/edits/1",
		})
		s.logIn().submit("/jobs/fixer/edit?key=verify", "/edit", "value", "")
		return s, paths
	},
	"crowded": func(tb testing.TB, language string) (*site, map[string]string) { return crowded(tb, language, 5) },
}

func crowded(tb testing.TB, language string, days int) (*site, map[string]string) {
	s := newSite(tb, listening+"language: "+language+manyJobs(45))
	s.writeDays(days)
	crowd, paths := s.writeCrowd(), commonPaths()
	maps.Copy(paths, map[string]string{
		"change": "/changes/" + crowd.large.ID.String(), "run": "/runs/" + crowd.long.ID.String(),
		"report": fmt.Sprint("/reports/", days+1), "job": "/jobs/translate-the-release-notes-1",
	})
	return s, paths
}

func commonPaths() map[string]string {
	return map[string]string{
		"today": "/", "requests": "/requests", "tasks": "/tasks", "changes": "/changes", "runs": "/runs",
		"history": "/history", "search": "/search?q=test", "reports": "/reports", "jobs": "/jobs",
		"settings": "/settings",
	}
}

// TestScreenshots also fails for a screen that is wider than its device, or about which the browser complains.
func TestScreenshots(t *testing.T) {
	if *shots == "" {
		t.Skip("needs -shots FOLDER")
	}
	require.NoError(t, os.MkdirAll(*shots, 0o700))
	chromium := webtest.Start(t)
	for name, fill := range states {
		t.Run(name, func(t *testing.T) {
			browser := chromium.In(t)
			s, paths := fill(t, *language)
			link := s.link()
			addresses := s.filesOf(paths)
			for screen, path := range paths {
				addresses[screen] = s.visitorAt(link).base + path
			}
			if name == "empty" {
				browser.Open(addresses["today"])
				shoot(t, browser, "empty-login")
				addresses["problem"] = addresses["runs"] + "/7"
			}
			browser.Open(link)
			for _, screen := range slices.Sorted(maps.Keys(addresses)) {
				t.Run(screen, func(t *testing.T) {
					browser.In(t).Open(addresses[screen])
					shoot(t, browser.In(t), name+"-"+screen)
				})
			}
		})
	}
}

// filesOf saves the HTML files of a state's change and report, and gives their addresses.
func (s *site) filesOf(paths map[string]string) map[string]string {
	addresses := map[string]string{}
	if paths["change"] == "" {
		return addresses
	}
	report, err := screens.ReportFile(s.tb.Context(), s.api, s.clock, filepath.Base(paths["report"]))
	require.NoError(s.tb, err)
	change := core.File{Name: "change.html", Data: []byte(s.logIn().page(paths["change"] + "/file").body)}
	for screen, file := range map[string]core.File{"reportfile": report, "changefile": change} {
		require.NoError(s.tb, os.WriteFile(filepath.Join(s.dir, file.Name), file.Data, 0o600))
		addresses[screen] = "file://" + filepath.ToSlash(filepath.Join(s.dir, file.Name))
	}
	return addresses
}

func shoot(t *testing.T, browser *webtest.Browser, name string) {
	for _, screen := range []webtest.Screen{webtest.Phone, webtest.Desk} {
		for _, theme := range []string{"light", "dark"} {
			browser.Prefer(theme)
			path := filepath.Join(*shots, name+"-"+screen.Name+"-"+theme+".png")
			require.NoError(t, os.WriteFile(path, browser.Screenshot(screen, 3000), 0o600))
		}
		assert.LessOrEqual(t, webtest.Eval[int](browser, "document.documentElement.scrollWidth"), screen.Width)
	}
	assert.Empty(t, browser.Complaints())
}

// BenchmarkScreens draws each screen of 45 jobs that have run every night for a year, through a real connection.
func BenchmarkScreens(b *testing.B) {
	s, paths := crowded(b, "en", 365)
	require.NoError(b, runindex.Refresh(s.store, time.Time{}))
	require.NoError(b, s.store.Compact())
	paths["history-full-month"], paths["search-nothing"] = "/history?month=2027-01", "/search?q=unheard"
	paths["change-last-page"], paths["run-end"] = paths["change"]+"?page=999", paths["run"]+"?end"
	visitor := s.logIn()
	for _, screen := range slices.Sorted(maps.Keys(paths)) {
		b.Run(screen, func(b *testing.B) {
			size := len(visitor.page(paths[screen]).body)
			before := processorTime(b)
			for b.Loop() {
				visitor.page(paths[screen])
			}
			b.ReportMetric(1000*(processorTime(b)-before)/float64(b.N), "cpu-ms/op")
			b.ReportMetric(float64(size)/1000, "kB")
		})
	}
}

// processorTime is in seconds. Unlike the time that passes, it hardly depends on what else the machine does.
func processorTime(b *testing.B) float64 {
	times, err := (&process.Process{Pid: int32(os.Getpid())}).Times()
	require.NoError(b, err)
	return times.User + times.System
}
