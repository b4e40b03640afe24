package storage_test

import (
	"bufio"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/storage/storagetest"
)

var trialKills = flag.Int("kills", 4, "how often the kill trial kills a process that writes")

const writerVariable = "VEGLIA_TEST_WRITE_TO"

// writeUntilKilled writes so much that logs fill, tables are merged and value logs are freed all the time. It prints
// the number of each commit once that has been confirmed.
func writeUntilKilled(t *testing.T, dir string) {
	store := open(t, dir)
	go func() {
		for range time.Tick(20 * time.Millisecond) {
			if err := store.Compact(); err != nil {
				panic(err)
			}
			if err := store.Check(); err != nil {
				panic(err)
			}
		}
	}()
	small, large := strings.Repeat("x", 3<<10), strings.Repeat("x", 400<<10)
	for {
		var number core.RunID
		storagetest.Write(t, store, func(tx *core.Tx) {
			number = core.NextNumber[core.RunID](tx, "commit")
			for id := range core.RunID(80) {
				tx.Notes().Put(core.Notes{Run: id, NoteParts: core.NoteParts{Details: small}})
			}
			tx.Runs().Put(core.Run{ID: 1 + number%3, Summary: large})
			if number%50 == 0 {
				tx.Runs().Put(core.Run{ID: number, Summary: large[:5000]})
			}
		})
		fmt.Println(number)
	}
}

func TestKillTrial(t *testing.T) {
	if dir := os.Getenv(writerVariable); dir != "" {
		writeUntilKilled(t, dir)
	}
	random, dir := rand.New(rand.NewPCG(*trialSeed, 2)), t.TempDir()
	for range *trialKills {
		writer := exec.Command(os.Args[0], "-test.run=^TestKillTrial$")
		writer.Env, writer.Stderr = append(os.Environ(), writerVariable+"="+dir), os.Stderr
		output, err := writer.StdoutPipe()
		require.NoError(t, err)
		require.NoError(t, writer.Start())
		lines, confirmed := bufio.NewScanner(output), core.RunID(0)
		for left := 1 + random.IntN(40); lines.Scan(); left-- {
			_, err := fmt.Sscan(lines.Text(), &confirmed)
			require.NoError(t, err, lines.Text())
			if left == 0 {
				delay := time.Duration(random.IntN(20_000)) * time.Microsecond
				time.AfterFunc(delay, func() { _ = writer.Process.Kill() })
			}
		}
		require.Error(t, writer.Wait())
		require.NotEqual(t, 2, writer.ProcessState.ExitCode(), "the writer panicked")

		// A copy is opened, so that the next writer finds the files as they were left.
		copied := t.TempDir()
		saveFolder(t, dir).writeTo(t, copied)
		store := open(t, copied)
		require.Empty(t, store.Remade())
		storagetest.Write(t, store, func(tx *core.Tx) {
			require.Greater(t, core.NextNumber[core.RunID](tx, "commit"), confirmed)
		})
		require.NoError(t, store.Close())
		require.NoError(t, os.RemoveAll(copied))
	}
}
