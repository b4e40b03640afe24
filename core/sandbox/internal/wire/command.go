package wire

import (
	"encoding/base64"
	"strings"
)

// Command is a program to start, or one that a shim was started in place of. Its standard streams travel beside it.
type Command struct {
	// Path is absolute. A shim leaves it empty.
	Path string
	// Args begin with the name under which the program is called.
	Args, Env Words
	Dir       string
}

// Words are arguments or variables. They may hold any bytes but zero, which a JSON string cannot.
type Words []string

// MarshalText implements encoding.TextMarshaler.
func (w Words) MarshalText() ([]byte, error) {
	var joined []byte
	for _, word := range w {
		joined = append(append(joined, word...), 0)
	}
	return base64.StdEncoding.AppendEncode(nil, joined), nil
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (w *Words) UnmarshalText(text []byte) error {
	joined, err := base64.StdEncoding.AppendDecode(nil, text)
	words := strings.Split(string(joined), "\x00")
	*w = words[:len(words)-1]
	return err
}
