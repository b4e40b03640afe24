package remote

import (
	"context"
	"fmt"
	"io"
	"net/http"
)

// Download opens the file at address. Its errors never hold the address.
func Download(ctx context.Context, client *http.Client, address, secret string) (io.ReadCloser, error) {
	ctx, cancel := context.WithTimeout(ctx, FileTimeout)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		cancel()
		return nil, Scrub(err, secret)
	}
	response, err := client.Do(request)
	if err != nil {
		cancel()
		return nil, Scrub(err, secret)
	}
	if response.StatusCode != http.StatusOK {
		response.Body.Close()
		cancel()
		return nil, fmt.Errorf("fetching the file: HTTP %d", response.StatusCode)
	}
	return download{response.Body, cancel}, nil
}

type download struct {
	io.ReadCloser
	cancel context.CancelFunc
}

func (d download) Close() error {
	defer d.cancel()
	return d.ReadCloser.Close()
}
