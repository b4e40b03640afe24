package footprint

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyPagesThatTheFileCanBringBackAreReleased(t *testing.T) {
	const smaps = `1000-2000 r-xp 00000000 fe:00 7    /opt/my tools/veglia
Anonymous:             0 kB
2000-3000 r--p 00001000 fe:00 7    /opt/my tools/veglia
Anonymous:             4 kB
3000-4000 rw-p 00002000 fe:00 7    /opt/my tools/veglia
Anonymous:             0 kB
4000-5000 r--s 00000000 fe:00 8    /data/store/000001.sst
Anonymous:             0 kB
5000-6000 r--p 00000000 00:00 0
Anonymous:             0 kB
`
	assert.Equal(t, []mapping{{0x1000, 0x2000}}, untouchedMappings(smaps, "/opt/my tools/veglia"))
}
