package transporttest

import (
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"

	"github.com/veglia-bot/veglia/core"
)

// SpecsVariable names a folder with the published description of each service's API. Each fake reads its
// own file from it, and a request that breaks the description fails the test.
const SpecsVariable = "VEGLIA_TEST_SPECS"

// ReadSpec gives one file of that folder, or nothing when the variable is not set.
func ReadSpec(name string) ([]byte, error) {
	folder := os.Getenv(SpecsVariable)
	if folder == "" {
		return nil, nil
	}
	return os.ReadFile(filepath.Join(folder, name))
}

// ReadForm parses a request's form, multipart or not, and gives its files by field.
func ReadForm(r *http.Request) (map[string]core.File, error) {
	if err := r.ParseMultipartForm(64 << 20); errors.Is(err, http.ErrNotMultipart) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	files := map[string]core.File{}
	for field, headers := range r.MultipartForm.File {
		part, err := headers[0].Open()
		if err != nil {
			return nil, err
		}
		data, err := io.ReadAll(part)
		if err = errors.Join(err, part.Close()); err != nil {
			return nil, err
		}
		files[field] = core.File{Name: headers[0].Filename, Data: data}
	}
	return files, nil
}
