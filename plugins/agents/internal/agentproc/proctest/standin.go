// Package proctest tests an agent plugin without its real program: the test binary stands in for
// it, and plays a transcript.
package proctest

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/plugins/sdk"
)

const playCommand = "play-transcript"

// PlayIfAsked must be called first in TestMain. When the test binary was started as a stand-in, it plays the
// transcript and exits.
func PlayIfAsked() {
	if len(os.Args) < 3 || os.Args[1] != playCommand {
		return
	}
	if err := play(os.Args[2]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
	os.Exit(0)
}

// Profile runs a stand-in with a fresh home folder. Each line of its transcript is one of:
//
//	< TEXT     write a line; $ID is the id of the last request that was read, and $N the line's number
//	> JSON     read a line, and fail unless it has all of this
//	args WORD  fail unless an argument is this
//	flood N    write a line of N bytes of binary junk
//	exit TEXT  write to standard error, and fail
//	freeze     ignore the end of input and SIGTERM
//
// A line that begins with a quote or an opening brace continues the line before it. After the last line, the
// stand-in waits for its input to end.
func Profile(t testing.TB, transcript string) sdk.Profile {
	t.Helper()
	self, err := os.Executable()
	require.NoError(t, err)
	home := t.TempDir()
	path := filepath.Join(home, "transcript")
	require.NoError(t, os.WriteFile(path, []byte(transcript), 0o600))
	return sdk.Profile{Command: self, Args: []string{playCommand, path}, Observed: true, Env: []string{
		"HOME=" + home, "USERPROFILE=" + home,
		"CLAUDE_CONFIG_DIR=", "CODEX_HOME=", "GEMINI_CLI_HOME=", "GORACE=atexit_sleep_ms=0", "GOCOVERDIR=" + home,
	}}
}

func play(path string) error {
	transcript, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	input, lastID := bufio.NewReader(os.Stdin), ""
	joined := regexp.MustCompile(`\n\t*(["{])`).ReplaceAllString(string(transcript), " $1")
	for number, line := range strings.Split(joined, "\n") {
		verb, text, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch verb {
		case "<":
			fmt.Println(strings.NewReplacer("$ID", lastID, "$N", strconv.Itoa(number)).Replace(text))
		case ">":
			id, err := expect(input, text)
			if err != nil {
				return err
			}
			if id != "" {
				lastID = id
			}
		case "args":
			if !slices.Contains(os.Args, text) {
				return fmt.Errorf("the stand-in expected the argument %s among %q", text, os.Args)
			}
		case "flood":
			size, _ := strconv.Atoi(text)
			os.Stdout.Write(append(bytes.Repeat([]byte{0xff, 0}, size/2), '\n'))
		case "exit":
			return errors.New(text)
		case "freeze":
			signal.Ignore(syscall.SIGTERM)
			fmt.Fprintln(os.Stderr, "frozen")
			time.Sleep(time.Hour)
		}
	}
	_, err = io.Copy(io.Discard, input)
	return err
}

// expect reads one message, and gives its id if it is a JSON-RPC request.
func expect(input *bufio.Reader, pattern string) (id string, err error) {
	line, _ := input.ReadBytes('\n')
	var want, got map[string]any
	if err := json.Unmarshal([]byte(pattern), &want); err != nil {
		return "", fmt.Errorf("%s: %w", pattern, err)
	}
	if json.Unmarshal(line, &got) != nil || !has(got, want) {
		return "", fmt.Errorf("the stand-in expected %s and got %s", pattern, line)
	}
	if got["method"] == nil || got["id"] == nil {
		return "", nil
	}
	return fmt.Sprint(got["id"]), nil
}

// has reports whether got is want, but for further keys in its objects.
func has(got, want any) bool {
	switch want := want.(type) {
	case map[string]any:
		object, isObject := got.(map[string]any)
		for key, value := range want {
			isObject = isObject && has(object[key], value)
		}
		return isObject
	case []any:
		list, isList := got.([]any)
		return isList && slices.EqualFunc(list, want, has)
	}
	return got == want
}
