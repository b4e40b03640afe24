// Package screens draws the web page's screens, and the HTML files that the chat and the emailed report carry, from the
// same templates. It takes records of core/api, and changes nothing.
//
// Text that may come from an agent reaches a template only through the functions in text.go, which mask secrets and
// spell out hidden characters.
package screens

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"html/template"
	"net/http"
	"net/url"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/veglia-bot/veglia/core"
)

// AssetPath begins the path of the style sheet, the script and the icon.
const AssetPath = "/assets/"

//go:embed templates assets
var files embed.FS

// Page is one screen with its content.
type Page struct {
	// Name is that of the template which draws Content. Another, with ".title" added, draws the title.
	Name    string
	Content any
	// Notice is the result of the form that led here.
	Notice core.Phrase
	// The page fetches Refresh at each event of the stream at Events, unless it IsStill.
	Refresh, Events string
	IsStill         bool
	// Follows is a run whose log the stream watches too.
	Follows core.RunID
}

// frame is what the two layouts draw.
type frame struct {
	Page
	Title, Body template.HTML
	// Section is the first part of the path of the navigation's entry that the page belongs to.
	Section string
	// Style is the style sheet of a file, and StyleHash is how its security policy names that.
	Style     template.CSS
	StyleHash string
}

// engine has the templates. Their functions read the reader, so one page is drawn at a time.
type engine struct {
	mu        sync.Mutex
	templates *template.Template
	reader    Reader
}

// sharedEngine parses the templates when the first page is drawn.
var sharedEngine = sync.OnceValue(func() *engine {
	e := &engine{}
	e.templates = template.Must(template.New("").Funcs(e.reader.functions()).ParseFS(files, "templates/*.html"))
	return e
})

// Draw gives a whole page of the site.
func Draw(reader Reader, page Page) ([]byte, error) {
	return sharedEngine().draw(reader, "site", frame{Page: page, Section: sectionOf(page.Name)})
}

// drawFile gives a page that needs nothing but itself: it has no script, no form and no link to the site.
func drawFile(reader Reader, name string, page Page) (core.File, error) {
	// A file is read on other days too, so no time in it goes without its date.
	reader.isFile, reader.Now = true, time.Time{}
	style := assets()["style.css"]
	html, err := sharedEngine().draw(reader, "file", frame{
		Page: page, Style: template.CSS(style.data), StyleHash: style.hash,
	})
	return core.File{Name: name, Data: html}, err
}

func (e *engine) draw(reader Reader, layout string, page frame) ([]byte, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.reader = reader
	var title, body strings.Builder
	if err := e.templates.ExecuteTemplate(&title, page.Name+".title", page.Content); err != nil {
		return nil, err
	}
	if err := e.templates.ExecuteTemplate(&body, page.Name, page.Content); err != nil {
		return nil, err
	}
	page.Title, page.Body = template.HTML(title.String()), template.HTML(body.String())
	var whole bytes.Buffer
	err := e.templates.ExecuteTemplate(&whole, layout, page)
	return whole.Bytes(), err
}

func sectionOf(page string) string {
	switch page {
	case "today", "requests", "tasks":
		return "today"
	case "changes", "change":
		return "changes"
	case "history", "search", "reports", "report", "runs", "run":
		return "history"
	case "jobs", "job", "key", "edit":
		return "jobs"
	}
	return page
}

// asset is a file that is served as it is.
type asset struct {
	data []byte
	// hash is its SHA-256, in base64.
	hash string
}

var assets = sync.OnceValue(func() map[string]asset {
	all := map[string]asset{}
	// Embedded files can always be listed and read.
	entries, _ := files.ReadDir("assets")
	for _, entry := range entries {
		data, _ := files.ReadFile("assets/" + entry.Name())
		// A browser hashes an inline style with line feeds, whatever a checkout has made of them.
		data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
		sum := sha256.Sum256(data)
		all[entry.Name()] = asset{data, base64.StdEncoding.EncodeToString(sum[:])}
	}
	return all
})

// assetAddress changes with the asset's content, so that a browser can keep that for good.
func assetAddress(name string) string {
	return AssetPath + name + "?v=" + url.QueryEscape(assets()[name].hash[:12])
}

// Assets serves the paths under AssetPath.
func Assets() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := strings.TrimPrefix(r.URL.Path, AssetPath)
		found, exists := assets()[name]
		if !exists {
			http.NotFound(w, r)
			return
		}
		types := map[string]string{".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
		w.Header().Set("Content-Type", types[path.Ext(name)]+"; charset=utf-8")
		w.Header().Set("Cache-Control", "max-age=31536000, immutable")
		http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(found.data))
	})
}
