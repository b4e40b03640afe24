package endpoint_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core/endpoint"
)

func parse(t *testing.T, text string) endpoint.Endpoint {
	t.Helper()
	parsed, err := endpoint.Parse(text, endpoint.HTTPS)
	require.NoError(t, err, text)
	return parsed
}

func TestAHostHasOneSpelling(t *testing.T) {
	for text, want := range map[string]string{
		"Example.ORG.":           "example.org:443",
		"example.org:0080":       "example.org:80",
		"my_host.r3---x.test":    "my_host.r3---x.test:443",
		"bücher.example":         "xn--bcher-kva.example:443",
		"ex\u0430mple.org":       "xn--exmple-4nf.org:443",
		"ｅxample。org":            "example.org:443",
		"exam\u00adple.org":      "example.org:443",
		"127.0.0.1.":             "127.0.0.1:443",
		"１２７.0.0.1":              "127.0.0.1:443",
		"[::FFFF:7f00:1]:80":     "127.0.0.1:80",
		"[2001:DB8:0:0:0:0:0:1]": "[2001:db8::1]:443",
		"2001:db8::1":            "[2001:db8::1]:443",
	} {
		assert.Equal(t, want, parse(t, text).String(), text)
	}
}

func TestWhatIsNoHostIsRefused(t *testing.T) {
	for _, text := range []string{
		"", ".", "a..b", "a.b..", ".a", "a b", "a\r\nb", "a\x00.b", "a/b", "u@a", "*.a", "a)", "a%2eb", "a\u202e.b",
		"\xff",
		"a:", "a:0", "a:65536", "a:http", "a:-1", "[::1", "[::1]x", "[fe80::1%eth0]:80", "xn--.a", "xn--a-.org",
		"2130706433", "127.1", "0x7f.1", "0x7f000001", "0177.0.0.1", "1.2.3.4.5", "1.2.3.256", "a.0x",
		strings.Repeat("a", 64) + ".org", strings.Repeat("a.", 127) + "org",
	} {
		parsed, err := endpoint.Parse(text, endpoint.HTTPS)
		assert.Error(t, err, "%q gave %v", text, parsed)
	}
}

func TestWhateverParsesIsPlainAndParsesToItself(t *testing.T) {
	pieces := []string{"a", "Z", "0", "127", ".", ".", ":", "::", "[", "]", "-", "_", "xn--", "ß", "。", "\u00ad", "%",
		"0x", "א"}
	random, parsedCount := rand.New(rand.NewPCG(1, 2)), 0
	for range 20000 {
		var chosen []string
		for range 1 + random.IntN(7) {
			chosen = append(chosen, pieces[random.IntN(len(pieces))])
		}
		text := strings.Join(chosen, "")
		if parsed, err := endpoint.Parse(text, endpoint.HTTPS); err == nil {
			parsedCount++
			require.Empty(t, strings.Trim(parsed.String(), "abcdefghijklmnopqrstuvwxyz0123456789-_.:[]"), text)
			require.Equal(t, parsed, parse(t, parsed.String()), text)
		}
	}
	assert.Greater(t, parsedCount, 1000)
}

func TestLocalAddressesAreKnownInEveryForm(t *testing.T) {
	for text := range strings.FieldsSeq(`localhost 127.0.0.1 127.9.9.9 0.0.0.0 0.1.2.3 10.1.2.3 172.31.0.1 192.168.1.1
		169.254.1.2 100.64.0.1 100.127.255.255 192.0.0.8 198.19.0.1 224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 fe80::1
		fec0::1 fd00::1 ff02::1 ::ffff:10.0.0.1 ::10.0.0.1 ::ffff:0:a00:1 64:ff9b::a00:1 64:ff9b:1::1
		2002:7f00:1::1 2001::1`) {
		assert.True(t, parse(t, text).IsLocal(), text)
	}
	for text := range strings.FieldsSeq(`example.org localhost.example.org 192.0.2.1 100.128.0.1 172.32.0.1 2001:db8::1
		64:ff9b::c000:201 ::ffff:192.0.2.1`) {
		assert.False(t, parse(t, text).IsLocal(), text)
	}
}

func TestPatterns(t *testing.T) {
	for _, c := range []struct{ pattern, matches, onlyWidely, never string }{
		{"*", "a.test 10.0.0.1:22", "", ""},
		{"*:443", "a.test", "", "a.test:80"},
		{"Example.org.", "example.org example.org:22", "www.example.org", "badexample.org example.org.test"},
		{"*.example.org", "a.example.org a.b.example.org:80", "", "example.org badexample.org"},
		{"example.org:8443", "example.org:8443", "a.example.org:8443", "example.org"},
		{"bücher.example", "xn--bcher-kva.example", "", "bucher.example"},
		{"localhost:3000", "localhost:3000 127.0.0.1:3000 [::1]:3000 0.0.0.0:3000", "127.0.0.2:3000", "localhost:3001"},
		{"127.0.0.1", "localhost ::1", "127.0.0.2", "a.test 10.0.0.1"},
		{"192.0.2.1", "192.0.2.1:22 ::ffff:192.0.2.1", "64:ff9b::c000:201", "192.0.2.10 a.test"},
		{"[2001:db8::1]:22", "[2001:db8:0::1]:22", "", "2001:db8::1"},
		{"10.1.2.3/16", "10.1.0.9", "", "10.2.0.1 localhost a.test"},
	} {
		pattern, err := endpoint.ParsePattern(c.pattern)
		require.NoError(t, err, c.pattern)
		for want, texts := range map[[2]bool]string{{true, true}: c.matches, {false, true}: c.onlyWidely, {}: c.never} {
			for text := range strings.FieldsSeq(texts) {
				got := [2]bool{pattern.Matches(parse(t, text), false), pattern.Matches(parse(t, text), true)}
				assert.Equal(t, want, got, "%s on %s", c.pattern, text)
			}
		}
	}
}

func TestAFaultyPatternNamesTheFix(t *testing.T) {
	for text, fix := range map[string]string{
		"https://example.org:8443/simple/": "Network(example.org:8443)",
		"example.org/simple":               "Network(example.org)",
		"domain:example.org":               "Network(example.org)",
		"*example.org":                     "Network(*.example.org)",
		"api.*.org":                        "Network(*.example.org)",
		"10.1.*.*":                         "Network(10.1.0.0/16)",
		"*.10.0.0.1":                       "Network(10.1.0.0/16)",
		"example.org:*":                    "from 1 to 65535",
		"127.1":                            "four decimal numbers",
	} {
		_, err := endpoint.ParsePattern(text)
		assert.ErrorContains(t, err, fix, text)
	}
}
