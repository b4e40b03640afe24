package forgetest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// DescriptionVariable names the file generated/api.github.com.json of npm's @octokit/openapi. When it is set, a request
// to the fake GitHub or a response of it that breaks that description fails the test.
const DescriptionVariable = "VEGLIA_TEST_GITHUB_API"

// description is GitHub's OpenAPI document. It has 13 MB, so each part stays text until it is needed.
type description struct {
	Paths      map[string]json.RawMessage
	Components map[string]map[string]json.RawMessage

	mu      sync.Mutex
	schemas map[string]*jsonschema.Schema
}

// loadDescription gives nil when the variable is not set.
var loadDescription = sync.OnceValues(func() (*description, error) {
	path := os.Getenv(DescriptionVariable)
	if path == "" {
		return nil, nil
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	loaded := &description{schemas: map[string]*jsonschema.Schema{}}
	return loaded, json.Unmarshal(data, loaded)
})

// part is a parameter, a request's body or a response, or else a reference to one.
type part struct {
	Ref      string `json:"$ref"`
	Name, In string
	Schema   json.RawMessage
	Content  map[string]struct{ Schema json.RawMessage }
}

func (p part) jsonSchema() json.RawMessage { return p.Content["application/json"].Schema }

type operation struct {
	Parameters  []part
	RequestBody part
	Responses   map[string]part
}

// operation takes a route such as GET /repos/{owner}/{repo}.
func (d *description) operation(route string) (operation, error) {
	method, path, _ := strings.Cut(route, " ")
	var methods map[string]operation
	_ = json.Unmarshal(d.Paths[path], &methods)
	found, isDescribed := methods[strings.ToLower(method)]
	if !isDescribed {
		return found, fmt.Errorf("%s is not described", route)
	}
	return found, nil
}

func (d *description) component(ref string) json.RawMessage {
	kind, name, _ := strings.Cut(strings.TrimPrefix(ref, "#/components/"), "/")
	return d.Components[kind][name]
}

func (d *description) resolved(p part) part {
	if p.Ref != "" {
		_ = json.Unmarshal(d.component(p.Ref), &p)
	}
	return p
}

func (d *description) checkRequest(route string, query url.Values, body []byte) error {
	described, err := d.operation(route)
	if err != nil {
		return err
	}
	for name := range query {
		at := slices.IndexFunc(described.Parameters, func(p part) bool {
			return d.resolved(p).Name == name && d.resolved(p).In == "query"
		})
		if at < 0 {
			return fmt.Errorf("there is no parameter %s", name)
		}
		value := query.Get(name)
		if _, err := strconv.Atoi(value); err != nil {
			value = strconv.Quote(value)
		}
		if err := d.validate(d.resolved(described.Parameters[at]).Schema, true, []byte(value)); err != nil {
			return fmt.Errorf("parameter %s: %w", name, err)
		}
	}
	if described.RequestBody.jsonSchema() == nil && len(body) == 0 {
		return nil
	}
	return d.validate(described.RequestBody.jsonSchema(), true, body)
}

// checkResponse lets a response leave fields out, since the fake has only those that say something about its state.
func (d *description) checkResponse(route string, status int, body []byte) error {
	described, err := d.operation(route)
	if err != nil {
		return err
	}
	schema := d.resolved(described.Responses[strconv.Itoa(status)]).jsonSchema()
	// The description does not list, for each operation, the refusals that all of them share.
	shared := []int{http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound}
	if schema == nil && slices.Contains(shared, status) {
		schema = d.component("#/components/schemas/basic-error")
	}
	return d.validate(schema, false, body)
}

func (d *description) validate(schema json.RawMessage, mustBeWhole bool, body []byte) error {
	if schema == nil {
		return fmt.Errorf("no such body is described: %s", body)
	}
	compiled, err := d.compile(schema, mustBeWhole)
	if err != nil {
		return err
	}
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(body))
	if err != nil {
		return err
	}
	return compiled.Validate(value)
}

func (d *description) compile(schema json.RawMessage, mustBeWhole bool) (_ *jsonschema.Schema, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	key := fmt.Sprint(mustBeWhole, string(schema))
	if d.schemas[key] == nil {
		compiler := jsonschema.NewCompiler()
		if err := compiler.AddResource("schema.json", d.strict(decoded(schema), mustBeWhole)); err != nil {
			return nil, err
		}
		d.schemas[key], err = compiler.Compile("schema.json")
	}
	return d.schemas[key], err
}

func decoded(text json.RawMessage) any {
	value, _ := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	return value
}

// strict turns a schema of OpenAPI 3.0 into a JSON Schema with no references, which refuses fields that it does not
// name.
func (d *description) strict(node any, mustBeWhole bool) any {
	schema, isObject := node.(map[string]any)
	if !isObject {
		return node
	}
	if ref, isRef := schema["$ref"].(string); isRef {
		return d.strict(decoded(d.component(ref)), mustBeWhole)
	}
	if properties, has := schema["properties"].(map[string]any); has {
		for name, property := range properties {
			properties[name] = d.strict(property, mustBeWhole)
		}
		schema["additionalProperties"] = false
	}
	if items, has := schema["items"]; has {
		schema["items"] = d.strict(items, mustBeWhole)
	}
	for _, keyword := range []string{"oneOf", "anyOf", "allOf"} {
		choices, _ := schema[keyword].([]any)
		for i := range choices {
			choices[i] = d.strict(choices[i], mustBeWhole)
		}
	}
	if !mustBeWhole {
		delete(schema, "required")
	}
	if schema["nullable"] == true {
		return map[string]any{"anyOf": []any{schema, map[string]any{"type": "null"}}}
	}
	return schema
}
