package telegramtest

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/transports/transporttest"
)

// spec is the Bot API in the layout of PaulSonOfLars/telegram-bot-api-spec.
type spec struct {
	Methods map[string]shape `json:"methods"`
	Types   map[string]shape `json:"types"`
}

type shape struct {
	Fields   []field  `json:"fields"`
	Subtypes []string `json:"subtypes"`
}

type field struct {
	Name     string   `json:"name"`
	Types    []string `json:"types"`
	Required bool     `json:"required"`
}

// formText is a field of a form, which is either a string as it stands or JSON.
type formText string

var loadSpec = sync.OnceValues(func() (loaded *spec, err error) {
	data, err := transporttest.ReadSpec("telegram-bot-api.json")
	if data != nil {
		err = json.Unmarshal(data, &loaded)
	}
	return loaded, err
})

func checkSpec(method string, r request) error {
	api, err := loadSpec()
	if api == nil || err != nil {
		return err
	}
	described, known := api.Methods[method]
	if !known {
		return errors.New("no such method")
	}
	values := map[string]any{}
	for name := range r.Values {
		values[name] = formText(r.Get(name))
	}
	for name, file := range r.files {
		values[name] = file
	}
	return api.checkFields(described.Fields, values)
}

func (api *spec) checkFields(fields []field, values map[string]any) error {
	for name := range values {
		if !slices.ContainsFunc(fields, func(f field) bool { return f.Name == name }) {
			return fmt.Errorf("unknown field %s", name)
		}
	}
	for _, field := range fields {
		value, given := values[field.Name]
		if !given && field.Required {
			return fmt.Errorf("%s is missing", field.Name)
		}
		if err := api.checkOneOf(field.Types, value); given && err != nil {
			return fmt.Errorf("%s: %w", field.Name, err)
		}
	}
	return nil
}

func (api *spec) checkOneOf(types []string, value any) error {
	var mismatches []error
	for _, name := range types {
		err := api.check(name, value)
		if err == nil {
			return nil
		}
		mismatches = append(mismatches, err)
	}
	return errors.Join(mismatches...)
}

func (api *spec) check(name string, value any) error {
	matches := false
	switch value := value.(type) {
	case formText:
		var decoded any
		matches = name == "String"
		if !matches && json.Unmarshal([]byte(value), &decoded) == nil {
			return api.check(name, decoded)
		}
	case core.File:
		matches = name == "InputFile"
	case string:
		matches = name == "String"
	case bool:
		matches = name == "Boolean"
	case float64:
		matches = name == "Float" || name == "Integer" && value == math.Trunc(value)
	case []any:
		var element string
		element, matches = strings.CutPrefix(name, "Array of ")
		for _, item := range value {
			if err := api.check(element, item); err != nil {
				return err
			}
		}
	case map[string]any:
		if described, known := api.Types[name]; len(described.Subtypes) > 0 {
			return api.checkOneOf(described.Subtypes, value)
		} else if known {
			return api.checkFields(described.Fields, value)
		}
	}
	if !matches {
		return fmt.Errorf("%v is no %s", value, name)
	}
	return nil
}
