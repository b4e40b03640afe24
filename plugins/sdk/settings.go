package sdk

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// Settings are the keys of a config entry that Veglia does not know, as a JSON object.
type Settings []byte

// Decode fills the struct that into points to, by its json tags. An unknown key or a value of the
// wrong type is an error that names the key and never shows the value.
func (s Settings) Decode(into any) error {
	if len(s) == 0 {
		return nil
	}
	var values map[string]json.RawMessage
	if json.Unmarshal(s, &values) != nil {
		return errors.New("the settings are not a JSON object")
	}
	fields := fieldsByKey(reflect.ValueOf(into).Elem())
	for _, key := range slices.Sorted(maps.Keys(values)) {
		field, known := fields[key]
		if !known {
			return unknownKey(key, slices.Sorted(maps.Keys(fields)))
		}
		if err := decodeValue(values[key], field); err != nil {
			return fmt.Errorf("%s: %w", key, err)
		}
	}
	return nil
}

// List is a setting that may be written as one text or as a list of them.
type List []string

// UnmarshalJSON implements json.Unmarshaler.
func (l *List) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	return json.Unmarshal(data, (*[]string)(l))
}

func fieldsByKey(record reflect.Value) map[string]reflect.Value {
	fields := map[string]reflect.Value{}
	for field, value := range record.Fields() {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if key == "" {
			key = strings.ToLower(field.Name)
		}
		if field.IsExported() && key != "-" {
			fields[key] = value
		}
	}
	return fields
}

func unknownKey(key string, known []string) error {
	if len(known) == 0 {
		return fmt.Errorf("unknown key %q: remove it, or correct its spelling", key)
	}
	return fmt.Errorf("unknown key %q: this plugin's keys are %s", key, strings.Join(known, ", "))
}

func decodeValue(value json.RawMessage, field reflect.Value) error {
	err := json.Unmarshal(value, field.Addr().Interface())
	mismatch, wrongType := errors.AsType[*json.UnmarshalTypeError](err)
	if !wrongType {
		return err
	}
	if json.Unmarshal(requoted(value), field.Addr().Interface()) == nil {
		return nil
	}
	switch mismatch.Type.Kind() {
	case reflect.String:
		return errors.New("expected text")
	case reflect.Bool:
		return errors.New("expected true or false")
	case reflect.Slice:
		return errors.New("expected a list, such as [a, b]")
	case reflect.Map, reflect.Struct:
		return errors.New("expected keys and values, such as {name: value}")
	default:
		return errors.New("expected a number")
	}
}

// requoted takes the quotes off a text, or puts them around a number or a boolean. It lets a value decode into
// the other type: people write user: 1234 for a text, and ${PORT} gives "587" for a number.
func requoted(value json.RawMessage) []byte {
	var text string
	switch {
	case json.Unmarshal(value, &text) == nil:
		return []byte(text)
	case value[0] == '[' || value[0] == '{':
		return value
	}
	return []byte(`"` + string(value) + `"`)
}
