package runindex

import (
	"bytes"
	"encoding/json"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
)

// maxWordBytes bounds the size of a block's words. A run that would take it further is left to be read directly.
const maxWordBytes = 1 << 20

// wordBlock has the words in the notes and summaries of a block.
type wordBlock struct {
	Block blockID `json:"block"`
	// Direct are the places of the runs that it does not cover.
	Direct []byte     `json:"direct,omitempty"`
	Words  vocabulary `json:"words,omitzero"`
	Jobs   vocabulary `json:"jobs,omitzero"`
}

var wordBlocks = &core.Schema[blockID, wordBlock]{
	Name: "run-words",
	ID:   func(b wordBlock) blockID { return b.Block },
	Key:  core.NumberKey[blockID],
}

// vocabulary says which runs of a block have each of some terms.
type vocabulary struct {
	// Terms are as core.FoldName gives them, each between two line feeds.
	Terms string `json:"terms"`
	// Places has for each term in turn the number of its runs less one, and then their places. From bitmapFrom runs on,
	// it has a placeSet instead of the places.
	Places []byte `json:"places"`
}

// placeSet has a bit for each place in a block.
type placeSet [blockSize / 8]byte

const bitmapFrom = len(placeSet{})

func (s *placeSet) add(places ...byte) {
	for _, place := range places {
		s[place/8] |= 1 << (place % 8)
	}
}

func (s *placeSet) has(place byte) bool { return s[place/8]&(1<<(place%8)) != 0 }

func (s *placeSet) keepOnly(others placeSet) {
	for i := range s {
		s[i] &= others[i]
	}
}

func newVocabulary(placesOf map[string][]byte) (v vocabulary) {
	if len(placesOf) == 0 {
		return v
	}
	terms := slices.Sorted(maps.Keys(placesOf))
	for _, term := range terms {
		places := placesOf[term]
		if v.Places = append(v.Places, byte(len(places)-1)); len(places) >= bitmapFrom {
			var set placeSet
			set.add(places...)
			places = set[:]
		}
		v.Places = append(v.Places, places...)
	}
	v.Terms = "\n" + strings.Join(terms, "\n") + "\n"
	return v
}

// placesWith gives the runs that have a term which passes a test.
func (v vocabulary) placesWith(test func(term string) bool) (found placeSet) {
	rest := v.Places
	for term := range strings.SplitSeq(strings.TrimPrefix(v.Terms, "\n"), "\n") {
		if len(rest) == 0 {
			break
		}
		places := rest[1:min(1+min(int(rest[0])+1, bitmapFrom), len(rest))]
		switch rest = rest[1+len(places):]; {
		case !test(term):
		case len(places) < bitmapFrom:
			found.add(places...)
		default:
			for i, bits := range places {
				found[i] |= bits
			}
		}
	}
	return found
}

// Words splits a text at its spaces, and folds the case of each letter.
func Words(text string) []string { return strings.Fields(core.FoldName(text)) }

// jobTerm is a job's name as a term, which is never empty and has no line feed.
func jobTerm(job string) string { return "@" + strings.Join(Words(job), " ") }

func newWordBlock(block blockID, entries []Entry) wordBlock {
	record, words, jobs, size := wordBlock{Block: block}, map[string][]byte{}, map[string][]byte{}, 0
	for _, entry := range entries {
		place := placeOf(entry.ID)
		own, growth := core.Unique(Words(strings.Join(append(entry.NoteTexts(), entry.Run.Summary), " "))), 0
		for _, word := range own {
			if growth++; words[word] == nil {
				growth += len(word)
			}
		}
		if entry.mayChange() || size+growth > maxWordBytes {
			record.Direct = append(record.Direct, place)
			continue
		}
		for _, word := range own {
			words[word] = append(words[word], place)
		}
		job := jobTerm(entry.Job())
		jobs[job], size = append(jobs[job], place), size+growth
	}
	record.Words, record.Jobs = newVocabulary(words), newVocabulary(jobs)
	return record
}

// Candidates lists, newest first, the entries of a job or of all that may hold each of some Words, even inside a longer
// one. It leaves out none that does, and gives others too. If before is set, it begins below that run.
func Candidates(tx *core.Tx, words []string, job string, before core.RunID) iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		newest, wanted := newestID(tx), newWordQuery(words, job)
		if before != 0 {
			newest = min(newest, before-1)
		}
		for block := blockOf(newest); block > 0 && tx.Err() == nil; {
			places, isIndexed := wanted.placesIn(tx, block)
			entries := entriesAt(tx, block, places)
			if !isIndexed {
				entries = slices.Values(loadBlock(tx, block))
			}
			for entry := range entries {
				if entry.ID <= newest && (job == "" || core.SameName(entry.Job(), job)) && !yield(entry) {
					return
				}
			}
			block = block.below(tx, isIndexed)
		}
	}
}

type wordQuery struct {
	words []string
	// job is a term, or empty for all jobs.
	job string
	// encoded is what the JSON of a block must contain for the block to have a candidate.
	encoded [][]byte
}

func newWordQuery(words []string, job string) wordQuery {
	query, needed := wordQuery{words: words}, words
	if job != "" {
		query.job = jobTerm(job)
		needed = append([]string{"\n" + query.job + "\n"}, words...)
	}
	for _, text := range needed {
		// JSON encodes each character by itself, so a part of a string is encoded as a part of its encoding.
		quoted, _ := json.Marshal(text)
		query.encoded = append(query.encoded, quoted[1:len(quoted)-1])
	}
	return query
}

// entriesAt lists the entries at some places of a block, newest first.
func entriesAt(tx *core.Tx, block blockID, places placeSet) iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		for place := blockSize - 1; place >= 0 && places != (placeSet{}); place-- {
			if !places.has(byte(place)) {
				continue
			}
			if entry, found := load(tx, block.run(byte(place))); found && !yield(entry) {
				return
			}
		}
	}
}

func (q wordQuery) placesIn(tx *core.Tx, block blockID) (places placeSet, isIndexed bool) {
	encoded := wordBlocks.In(tx).Encoded(block)
	isLacking := func(text []byte) bool { return !bytes.Contains(encoded, text) }
	if mayBeSkipped(encoded) && slices.ContainsFunc(q.encoded, isLacking) {
		return places, true
	}
	record, isIndexed := wordBlocks.In(tx).Get(block)
	places = record.Jobs.placesWith(func(job string) bool { return q.job == "" || job == q.job })
	for _, word := range q.words {
		places.keepOnly(record.Words.placesWith(func(term string) bool { return strings.Contains(term, word) }))
	}
	places.add(record.Direct...)
	return places, isIndexed
}
