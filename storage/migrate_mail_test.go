package storage_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/storage/storagetest"
)

func TestMailOfAnEarlierFormatIsFoundByItsSender(t *testing.T) {
	const messages = 450
	export := bytes.NewBufferString(`{"format":2}`)
	for id := uint64(1); id <= messages; id++ {
		key, _ := json.Marshal([]byte("letter/" + core.NumberKey(id)))
		fmt.Fprintf(export, `{"key":%s,"value":{"id":%d,"from":"Desk","to":"owner"}}`, key, id)
	}
	store := storagetest.Open(t)
	require.NoError(t, store.Import(export, "the backup"))

	assert.Equal(t, messages, storagetest.Read(t, store, func(tx *core.Tx) int {
		return len(slices.Collect(tx.Mail().In(core.MailFrom("desk"))))
	}))
}
