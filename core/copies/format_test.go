package copies

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// storedFields lists each field that gob stores of a type and of the types in it, as "type.Field kind".
func storedFields(of reflect.Type, found set) string {
	switch of.Kind() {
	case reflect.Pointer:
		return storedFields(of.Elem(), found)
	case reflect.Slice:
		return "[]" + storedFields(of.Elem(), found)
	case reflect.Map:
		return "map[" + storedFields(of.Key(), found) + "]" + storedFields(of.Elem(), found)
	case reflect.Struct:
		if !found[of.Name()] {
			found[of.Name()] = true
			for field := range of.Fields() {
				if field.IsExported() {
					found[of.Name()+"."+field.Name+" "+storedFields(field.Type, found)] = true
				}
			}
		}
		return of.Name()
	default:
		return of.Kind().String()
	}
}

func TestNoStoredFieldIsRenamedOrGivenAnotherType(t *testing.T) {
	found := set{}
	storedFields(reflect.TypeFor[record](), found)
	storedFields(reflect.TypeFor[state](), found)
	released, err := os.ReadFile("testdata/format-" + formatVersion + ".txt")
	require.NoError(t, err)
	for field := range strings.Lines(string(released)) {
		assert.True(t, found[strings.TrimSpace(field)], field)
	}
}

func TestAStoredFileThatIsDamagedIsNeverRead(t *testing.T) {
	path := filepath.Join(t.TempDir(), "record")
	require.NoError(t, save(path, record{ID: 7, Slot: "caf\xe9"}))
	loaded, err := load[record](path)
	require.NoError(t, err)
	assert.Equal(t, record{ID: 7, Slot: "caf\xe9"}, loaded)

	whole, err := os.ReadFile(path)
	require.NoError(t, err)
	text := string(whole)
	for _, damaged := range []string{"", text[:len(text)/2], strings.Replace(text, "caf", "cab", 1)} {
		require.NoError(t, os.WriteFile(path, []byte(damaged), 0o600))
		_, err = load[record](path)
		assert.ErrorIs(t, err, errDamaged)
	}
}
