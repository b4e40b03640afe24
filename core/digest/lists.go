package digest

// groupBy keeps the order of the items, and puts each group where its first item was.
func groupBy[V any, K comparable](items []V, keyOf func(V) K) (groups [][]V) {
	places := map[K]int{}
	for _, item := range items {
		key := keyOf(item)
		place, found := places[key]
		if !found {
			place, places[key] = len(groups), len(groups)
			groups = append(groups, nil)
		}
		groups[place] = append(groups[place], item)
	}
	return groups
}

func lastOf[V any](items []V) V { return items[len(items)-1] }
