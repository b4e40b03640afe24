package digest

import "github.com/veglia-bot/veglia/core"

// addDamagedRecords names the records that the report had to leave out. It must come after all that reads the store.
func (b *builder) addDamagedRecords() {
	for _, damage := range core.DescribeDamage(b.tx.Damaged()) {
		b.add(core.Fact{Section: core.FailedSection, Weight: core.Always, Statement: damage, Foreign: true})
	}
}
