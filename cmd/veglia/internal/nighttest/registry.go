package nighttest

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"
)

// Registry starts a package registry on loopback, and gives its address. Under /go, /npm and /python it has one package
// called answer, whose one constant is 42.
func Registry(tb testing.TB) string {
	server := httptest.NewUnstartedServer(nil)
	address := "http://" + server.Listener.Addr().String()
	const (
		module   = "module example.org/answer\n"
		manifest = `{"name": "answer", "version": "1.0.0"`
		wheel    = "answer-1.0-py3-none-any.whl"
	)
	files := map[string][]byte{
		"/go/example.org/answer/@v/list":        []byte("v1.0.0\n"),
		"/go/example.org/answer/@v/v1.0.0.info": []byte(`{"Version": "v1.0.0"}`),
		"/go/example.org/answer/@v/v1.0.0.mod":  []byte(module),
		"/go/example.org/answer/@v/v1.0.0.zip": zipOf(tb, map[string]string{
			"example.org/answer@v1.0.0/go.mod":    module,
			"example.org/answer@v1.0.0/answer.go": "package answer\n\nconst Value = 42\n",
		}),
		"/npm/answer": fmt.Appendf(nil, `{"name": "answer", "dist-tags": {"latest": "1.0.0"},
			"versions": {"1.0.0": %s, "dist": {"tarball": "%s/npm/answer.tgz"}}}}`, manifest, address),
		"/npm/answer.tgz": tarOf(tb, map[string]string{
			"package/package.json": manifest + "}", "package/index.js": "module.exports = 42\n",
		}),
		"/python/answer/": fmt.Appendf(nil, `<!DOCTYPE html><a href="/python/%s">%[1]s</a>`, wheel),
		"/python/" + wheel: zipOf(tb, map[string]string{
			"answer.py":                     "VALUE = 42\n",
			"answer-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: answer\nVersion: 1.0\n",
			"answer-1.0.dist-info/WHEEL":    "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
			"answer-1.0.dist-info/RECORD":   "",
		}),
	}
	server.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if content, found := files[r.URL.Path]; found {
			_, _ = w.Write(content) // A client that has gone fails its own test.
		} else {
			http.NotFound(w, r)
		}
	})
	server.Start()
	tb.Cleanup(server.Close)
	return address
}

func zipOf(tb testing.TB, files map[string]string) []byte {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for name, text := range files {
		file, err := archive.Create(name)
		require.NoError(tb, err)
		_, err = strings.NewReader(text).WriteTo(file)
		require.NoError(tb, err)
	}
	require.NoError(tb, archive.Close())
	return packed.Bytes()
}

func tarOf(tb testing.TB, files map[string]string) []byte {
	tree := fstest.MapFS{}
	for name, text := range files {
		tree[name] = &fstest.MapFile{Data: []byte(text), Mode: fs.FileMode(0o644)}
	}
	var packed bytes.Buffer
	compressed := gzip.NewWriter(&packed)
	archive := tar.NewWriter(compressed)
	require.NoError(tb, archive.AddFS(tree))
	require.NoError(tb, archive.Close())
	require.NoError(tb, compressed.Close())
	return packed.Bytes()
}
