package nats

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/bundled"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
)

func usersOf(t *testing.T, written Written) map[string]string {
	t.Helper()
	options, err := server.ProcessConfigFile(written.Config)
	require.NoError(t, err)
	users := map[string]string{}
	for _, user := range options.Users {
		users[user.Username] = user.Password
	}
	return users
}

func TestWorkersAreAddedAndRemovedWithoutTouchingTheOthers(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), `Zoë's $files & more`)
	first, err := Server{Dir: dir, Address: " NATS://Home.example.org ", Add: []string{"office", "barn"}}.Write()
	require.NoError(t, err)
	before := usersOf(t, first)
	cfg, err := config.Parse(filepath.Join(dir, "config.yaml"), []byte("nats: {join: office.join}"),
		bundled.Types(), config.Options{NeedSecrets: true})
	require.NoError(t, err)
	assert.Equal(t, "tls://home.example.org:4222", cfg.NATS.URL)
	assert.Equal(t, "office", cfg.NATS.Name)
	require.NoError(t, os.Remove(first.Workers["office"]))

	second, err := Server{Dir: dir, Add: []string{"office", "attic"}, Remove: []string{"barn"}}.Write()
	require.NoError(t, err)
	after := usersOf(t, second)
	assert.Equal(t, map[string]string{"daemon": before["daemon"], "office": before["office"], "attic": after["attic"]},
		after)
	assert.Equal(t, map[string]string{"attic": filepath.Join(dir, "attic.join")}, second.Workers)

	files, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Len(t, files, 6)
	for _, file := range files {
		text, err := os.ReadFile(filepath.Join(dir, file.Name()))
		require.NoError(t, err)
		assert.NotContains(t, string(text), cfg.NATS.Password)
		if info, _ := file.Info(); runtime.GOOS != "windows" {
			assert.Equal(t, os.FileMode(0o600), info.Mode())
		}
	}

	_, err = Server{Dir: dir, Address: "elsewhere.example.org"}.Write()
	require.ErrorIs(t, err, core.Say("nats.other_address"))
	_, err = Server{Dir: dir, Remove: []string{"barn"}}.Write()
	require.ErrorIs(t, err, core.Say("nats.no_member"))
}

func TestACurrentServerSyncsEveryMessageInTheServersFolder(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), `Zoë's $files %s & more`)
	written, err := Server{Dir: dir, Address: "localhost"}.Write()
	require.NoError(t, err)
	options, err := server.ProcessConfigFile(written.Config)
	require.NoError(t, err)
	assert.True(t, options.SyncAlways)
	assert.Equal(t, dir, options.StoreDir)
}

func TestABadSetUpWritesNothing(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "nats")
	for _, name := range []string{"", "daemon", "a.b", "*", ">", "../x", "two words"} {
		_, err := Server{Dir: dir, Address: "localhost", Add: []string{name}}.Write()
		assert.ErrorIs(t, err, core.Say("nats.bad_name"), name)
	}
	for _, address := range []string{
		"", ":4222", "0.0.0.0", "host:port", "host:0", "host:70000", "https://host", "a b",
	} {
		_, err := Server{Dir: dir, Address: address}.Write()
		assert.ErrorIs(t, err, core.Say("nats.want_address"), address)
	}
	assert.NoDirExists(t, dir)
}

func TestTheServerListensWhereItsAddressNeeds(t *testing.T) {
	t.Parallel()
	for typed, listen := range map[string]string{
		"localhost": "localhost:4222", "::1": "[::1]:4222",
		"192.0.2.7:5000": "0.0.0.0:5000", "[2001:db8::7]": "0.0.0.0:4222",
	} {
		address, err := parseAddress(typed)
		require.NoError(t, err)
		assert.Equal(t, listen, Server{}.config(members{Address: address}).Listen)
	}
}

func TestPathsAreResolvedOnTheWorker(t *testing.T) {
	load := func(path, text string) *config.Config {
		cfg, err := config.Parse(path, []byte(text), bundled.Types(), config.Options{})
		require.NoError(t, err)
		return cfg
	}
	here, there, shared := t.TempDir(), t.TempDir(), t.TempDir()
	t.Setenv("SHARED", shared)
	for keys, want := range map[string][2]string{
		"dir: ~/code, notes_dir: notes":       {there + "/code", there + "/code/notes"},
		"dir: app, notes_dir: ~/notes":        {there + "/veglia/app", there + "/notes"},
		"notes_dir: '${SHARED}'":              {there + "/veglia", shared},
		"dir: '${SHARED}', notes_dir: n/../m": {shared, shared + "/m"},
	} {
		t.Setenv("HOME", here)
		t.Setenv("USERPROFILE", here)
		daemon := load(filepath.Join(here, "config", "config.yaml"), "jobs: {j: {host: office, run: [make], "+keys+"}}")
		job := daemon.Jobs[0]
		sent := portable(core.Assignment{
			Job: "j", Dir: job.Dir, WrittenDir: job.WrittenDir, NotesFile: filepath.Join(job.NotesDir, "j.md"),
		})
		t.Setenv("HOME", there)
		t.Setenv("USERPROFILE", there)
		got := local(load(filepath.Join(there, "veglia", "config.yaml"), ""), sent)
		assert.Equal(t, [2]string{filepath.Clean(want[0]), filepath.Join(want[1], "j.md")},
			[2]string{got.Dir, got.NotesFile}, keys)
	}
}
