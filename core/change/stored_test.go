package change_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/storage/storagetest"
)

func TestAChangeKeepsItsStoredNames(t *testing.T) {
	const landing = `"branch": "main", "before": "a", "after": "b", "rest": "c", "url": "https://example.org/b"`
	keys := storagetest.StoredKeys(t, `{"id": 7, "job": "bugs", "host": "office", "squad": 7, "run": 8,
		"status": "waiting", "in_use": true, "subject": "Fix", "note": "No.", "actions": 1,
		"created": "2027-01-01T00:00:00Z", "updated": "2027-01-02T00:00:00Z",
		"reason": {"id": "change.unfinished"}, "troubles": [{"id": "change.emptied"}],
		"revision": {"repository": "/app", "ref": "refs/veglia/7", "branch": "main", "remote": "origin",
			"base": "a", "head": "b", "rest": "c", "commits": [{"hash": "b", "subject": "Fix"}], "commit_count": 1,
			"files": [{"path": "new", "old_path": "old", "added": 1, "removed": 2, "binary": true,
				"sensitive": "runs_later"}],
			"file_count": 1, "added": 1, "removed": 2, "uncommitted": 1, "doubt": {"id": "change.emptied"},
			"other_refs": ["refs/veglia/7-side"], "pushed": {`+landing+`}},
		"verification": {"command": "make", "passed": true, "trees": ["t"], "failing": "f", "output": "o"},
		"conflict": {"onto": "d", "head": "e", "marked": "f", "files": ["new"], "message": "Fix"},
		"landed": {"local": {`+landing+`}, "remote": {`+landing+`},
			"proposal": {`+landing+`, "number": 3, "page": "https://example.org/3"}},
		"pending": {"action": "merge", "by": {"via": "cli"}, "chat": {"channel": "console"},
			"ending": {"status": "done", "summary": "Fixed."}}
	}`, func(tx *core.Tx, change core.Change) { tx.Changes().Put(change) })
	const id = "\x00\x00\x00\x00\x00\x00\x00\x07"
	assert.ElementsMatch(t, []string{
		"change/" + id, "change#shown\x00" + id, "change#waiting\x00" + id, "change#pending\x00" + id,
		"change#job/bugs\x00" + id,
	}, keys)
}
