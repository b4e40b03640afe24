package locales

import (
	"io/fs"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/nicksnyder/go-i18n/v2/i18n"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// messagesOf parses every file of a language, and checks that each id is defined once and written whole.
func messagesOf(t *testing.T, code string) map[string]*i18n.Message {
	t.Helper()
	paths, err := fs.Glob(files, code+"/*.yaml")
	require.NoError(t, err)
	byID := map[string]*i18n.Message{}
	for _, path := range paths {
		text, err := files.ReadFile(path)
		require.NoError(t, err)
		messages, err := parse(text)
		require.NoError(t, err, path)
		for _, message := range messages {
			assert.Nil(t, byID[message.ID], "%s defines %s twice", code, message.ID)
			byID[message.ID] = message
		}
	}
	return byID
}

func TestAMessageThatIsParsedAloneIsTheOneInItsFile(t *testing.T) {
	for _, code := range Languages() {
		c := openOnce(code)()
		assert.Empty(t, c.localize(&i18n.LocalizeConfig{MessageID: "no.such"}))
		for id, message := range messagesOf(t, code) {
			assert.Equal(t, message, c.parseMessage(id), id)
		}
	}
}

var field = regexp.MustCompile(`\{\{\.(\w+)\}\}`)

func fieldsOf(text string) (names []string) {
	for _, match := range field.FindAllStringSubmatch(text, -1) {
		if match[1] != "Count" {
			names = append(names, match[1])
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func TestEveryLanguageHasEveryMessageAndPluralForm(t *testing.T) {
	english := messagesOf(t, English)
	// "Token" does not change in the Italian plural.
	sameInPlural := []string{"it format.tokens"}
	for _, code := range Languages() {
		translated := messagesOf(t, code)
		for id := range translated {
			assert.NotNil(t, english[id], "%s has %s, which English lacks", code, id)
		}
		for id, original := range english {
			message := translated[id]
			if !assert.NotNil(t, message, "%s lacks %s", code, id) {
				continue
			}
			assert.NotEmpty(t, message.Other, "%s %s is empty", code, id)
			assert.Equal(t, fieldsOf(original.Other), fieldsOf(message.Other), "fields of %s %s", code, id)
			if original.One != "" && !slices.Contains(sameInPlural, code+" "+id) {
				assert.NotEmpty(t, message.One, "%s %s lacks its singular", code, id)
			}
		}
	}
}

// An id that ends in a dot or an underscore is a prefix, completed at run time.
// The templates of the web page say ids too.
var saidID = regexp.MustCompile(`\b(?:Say\(|(?:say|count) (?:\(print )?)"([a-z_]+\.[\w.]*)"`)

func idsInCode(t *testing.T) (ids []string) {
	t.Helper()
	module := os.DirFS("..")
	require.NoError(t, fs.WalkDir(module, ".", func(path string, _ fs.DirEntry, err error) error {
		isSource := strings.HasSuffix(path, ".go") || strings.HasSuffix(path, ".html")
		if err != nil || !isSource || strings.HasSuffix(path, "_test.go") {
			return err
		}
		source, err := fs.ReadFile(module, path)
		for _, match := range saidID.FindAllSubmatch(source, -1) {
			ids = append(ids, string(match[1]))
		}
		return err
	}))
	return ids
}

func covers(said, id string) bool {
	return said == id || strings.HasPrefix(id, said) && strings.TrimRight(said, "._") != said
}

func TestTheCodeAndTheMessagesAgree(t *testing.T) {
	defined, said := slices.Sorted(maps.Keys(messagesOf(t, English))), idsInCode(t)
	for _, one := range said {
		found := slices.ContainsFunc(defined, func(id string) bool { return covers(one, id) })
		assert.True(t, found, "the code says %s, which has no message", one)
	}
	for _, id := range defined {
		used := slices.ContainsFunc(said, func(one string) bool { return covers(one, id) })
		assert.True(t, used, "nothing says %s", id)
	}
}
