package core

import "iter"

// First is the first item of a listing.
func First[V any](listing iter.Seq[V]) (first V, found bool) {
	for item := range listing {
		return item, true
	}
	return first, false
}

// Page collects at most limit items of a listing, after skipping some.
func Page[V any](listing iter.Seq[V], skip, limit int) []V {
	var page []V
	if limit <= 0 {
		return nil
	}
	for item := range listing {
		if skip > 0 {
			skip--
			continue
		}
		page = append(page, item)
		if len(page) == limit {
			break
		}
	}
	return page
}

// Unique gives the items without repeats, in the order of their first appearance.
func Unique[V comparable](items []V) (unique []V) {
	if len(items) < 2 {
		return items
	}
	seen := make(map[V]bool, len(items))
	for _, item := range items {
		if !seen[item] {
			seen[item] = true
			unique = append(unique, item)
		}
	}
	return unique
}
