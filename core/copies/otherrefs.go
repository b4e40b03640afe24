package copies

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/veglia-bot/veglia/core"
)

// notInRef finds what is replaced in the name of an other ref.
var notInRef = core.LazyRegexp(`[^\pL\pN_-]+`)

// addOther adds one of a change's other refs. If its name is taken, it gets a longer one.
func (all refs) addOther(id core.ChangeID, name, hash string) {
	const longest = 50
	letters := []rune(notInRef().ReplaceAllString(name, "-"))
	ref := refOf(id) + "-" + string(letters[:min(len(letters), longest)])
	isTaken := func(other string) bool { return strings.EqualFold(other, ref) && all[other] != hash }
	if slices.ContainsFunc(all.names(), isTaken) {
		ref += "-" + hash[:8]
	}
	all[ref] = hash
}

// otherRefs gives refs to the squad's work that tip does not lead to, and to its tags.
func (k *keeping) otherRefs(ctx context.Context, h *history, tip string, inherited refs) (refs, error) {
	others := refs{}
	maps.Copy(others, inherited)
	delete(others, refOf(k.Change))
	names := slices.DeleteFunc(h.tips.names(), func(name string) bool { return !h.hasWork(h.tips[name]) })
	if len(names) == 0 {
		return others, nil
	}
	apart, err := h.walk(ctx, h.tips.hashes(), append(others.hashes(), tip))
	for _, name := range names {
		hash := h.tips[name]
		isTag := h.refs[tagRefs+strings.TrimPrefix(name, "tag-")] != "" && h.isPrivate[hash]
		if !apart[hash] && !isTag {
			continue
		}
		if len(others) >= h.limits.otherRefs {
			k.trouble(core.Say("copies.too_many_refs").With("Most", strconv.Itoa(h.limits.otherRefs)))
			break
		}
		others.addOther(k.Change, name, hash)
	}
	return others, err
}
