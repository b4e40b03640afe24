package webhook

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/veglia-bot/veglia/plugins/sdk"
)

type settings struct {
	URL     string            `json:"url"`
	Secret  string            `json:"secret"`
	Headers map[string]string `json:"headers"`

	signingKey []byte
}

func readSettings(keys sdk.Settings) (settings, error) {
	var read settings
	if err := keys.Decode(&read); err != nil {
		return read, err
	}
	read.URL = strings.TrimSpace(read.URL)
	address, err := url.Parse(read.URL)
	if err != nil || address.Hostname() == "" || address.Scheme != "http" && address.Scheme != "https" {
		return read, errors.New("url: give the address to post to, such as https://example.org/hook")
	}
	for name, value := range read.Headers {
		if !httpguts.ValidHeaderFieldName(name) {
			return read, errors.New("headers: a name holds a space, a colon or the like; write each as Name: value")
		}
		if !httpguts.ValidHeaderFieldValue(value) {
			return read, fmt.Errorf("headers: the value of %s must be one line", name)
		}
	}
	read.signingKey = []byte(read.Secret)
	if encoded, standard := strings.CutPrefix(read.Secret, "whsec_"); standard {
		if read.signingKey, err = base64.StdEncoding.DecodeString(encoded); err != nil || encoded == "" {
			return read, errors.New("secret: what follows whsec_ must be base64; copy the secret again")
		}
	}
	return read, nil
}
