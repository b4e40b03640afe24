package digest

import (
	"hash/maphash"
	"iter"
	"maps"
	"slices"
)

// Bounds on what a tally holds.
const (
	defaultMaxLines = 1000
	maxLinesPerJob  = 100
	// maxExtraBytes bounds the links, commits and file names that all the lines of one tally collect.
	maxExtraBytes = 512 << 10
	// maxDistinct bounds the keys that a counter remembers.
	maxDistinct = 50_000
)

// key stands for some texts of any length. The chance that two keys of one report collide is negligible.
type key uint64

var keySeed = maphash.MakeSeed()

func keyOf(parts ...string) key {
	var hash maphash.Hash
	hash.SetSeed(keySeed)
	for _, part := range parts {
		maphash.WriteComparable(&hash, part)
	}
	return key(hash.Sum64())
}

// counter counts different keys. Once it remembers maxDistinct, it counts any other each time that it is added, so
// its count is never too low.
type counter struct {
	seen  map[key]struct{}
	count int
}

func (c *counter) add(k key) {
	if _, known := c.seen[k]; known {
		return
	}
	c.count++
	if c.seen == nil {
		c.seen = map[key]struct{}{}
	}
	if len(c.seen) < maxDistinct {
		c.seen[k] = struct{}{}
	}
}

// tally gathers any number of records into a bounded number of lines, one for each key, in the order in which the keys
// first came. It counts the lines for which it had no room. The zero value is ready.
type tally[V any] struct {
	// maxLines is zero for defaultMaxLines.
	maxLines int
	lines    []*V
	omitted  counter
	extras   allowance

	byKey  map[key]*V
	perJob map[string]int
}

// line gives the line of a key, which is zero when it is new. It gives nil if there is no room for it.
func (t *tally[V]) line(job string, k key) *V {
	if t.isCrowded(job, k) {
		t.omitted.add(k)
		return nil
	}
	return t.essentialLine(job, k)
}

// isCrowded reports whether line would refuse a key because its job has enough lines. Half of the room is kept for
// the first line of each job, so that a job with much to say does not hide the others.
func (t *tally[V]) isCrowded(job string, k key) bool {
	held := t.perJob[job]
	return t.byKey[k] == nil && held > 0 && (held >= maxLinesPerJob || len(t.lines) >= t.capacity()/2)
}

// essentialLine is line, however many lines the job has.
func (t *tally[V]) essentialLine(job string, k key) *V {
	if line := t.byKey[k]; line != nil {
		return line
	}
	if len(t.lines) == t.capacity() {
		t.omitted.add(k)
		return nil
	}
	if t.byKey == nil {
		t.byKey, t.perJob = map[key]*V{}, map[string]int{}
	}
	line := new(V)
	t.lines, t.byKey[k] = append(t.lines, line), line
	t.perJob[job]++
	return line
}

func (t *tally[V]) capacity() int {
	if t.maxLines == 0 {
		return defaultMaxLines
	}
	return t.maxLines
}

// allowance counts the bytes that have been used of maxExtraBytes.
type allowance int

// perItem is roughly what it takes to hold an item, besides its text.
const perItem = 64

// take uses up some bytes, and reports whether there were that many left.
func (a *allowance) take(bytes int) bool {
	if int(*a)+bytes+perItem > maxExtraBytes {
		return false
	}
	*a += allowance(bytes + perItem)
	return true
}

// giveBack undoes a take.
func (a *allowance) giveBack(bytes int) { *a -= allowance(bytes + perItem) }

// idSet is a set of record numbers. It takes about one bit for each, when they lie close together.
type idSet[ID ~uint64] map[ID]uint64

func (s idSet[ID]) add(id ID)      { s[id/64] |= 1 << (id % 64) }
func (s idSet[ID]) has(id ID) bool { return s[id/64]&(1<<(id%64)) != 0 }

func (s idSet[ID]) ascending() iter.Seq[ID] {
	return func(yield func(ID) bool) {
		for _, word := range slices.Sorted(maps.Keys(s)) {
			for id := word * 64; id < (word+1)*64; id++ {
				if s.has(id) && !yield(id) {
					return
				}
			}
		}
	}
}
