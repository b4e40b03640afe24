package discordtest

import (
	"bytes"
	"net/url"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/veglia-bot/veglia/transports/transporttest"
)

const specName = "discord-openapi.json"

var (
	// compiling guards the compiler, which keeps what it has compiled.
	compiling sync.Mutex
	loadSpec  = sync.OnceValues(func() (*jsonschema.Compiler, error) {
		data, err := transporttest.ReadSpec(specName)
		if data == nil {
			return nil, err
		}
		document, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
		if err != nil {
			return nil, err
		}
		compiler := jsonschema.NewCompiler()
		return compiler, compiler.AddResource(specName, document)
	})
)

// schemaOf is nil when there is no description to check against.
func schemaOf(route route) (*jsonschema.Schema, error) {
	compiler, err := loadSpec()
	if compiler == nil || err != nil {
		return nil, err
	}
	compiling.Lock()
	defer compiling.Unlock()
	path := url.PathEscape(strings.ReplaceAll(route.path, "/", "~1"))
	operation := specName + "#/paths/" + path + "/" + strings.ToLower(route.method)
	return compiler.Compile(operation + "/requestBody/content/application~1json/schema")
}

func checkSpec(route route, body []byte) error {
	if len(body) == 0 {
		return nil
	}
	schema, err := schemaOf(route)
	if schema == nil {
		return err
	}
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(body))
	if err != nil {
		return err
	}
	return schema.Validate(value)
}
