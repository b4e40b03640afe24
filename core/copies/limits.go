package copies

// limits bound what is taken from a copy, and what a mirror holds for nothing.
type limits struct {
	// newFiles and newBytes bound the files of a rest that git does not track yet.
	newFiles int
	newBytes int64
	// objectBytes bounds the objects of a git folder, and also the tracked files that were changed.
	objectBytes int64
	// otherRefs bounds the branches, tags and stashes.
	otherRefs int
	// A mirror is packed anew once it has staleFiles or staleBytes that the owner's repository no longer has.
	staleFiles int
	staleBytes int64
}

var usualLimits = limits{
	newFiles: 10_000, newBytes: 500_000_000, objectBytes: 4_000_000_000, otherRefs: 100,
	staleFiles: 2000, staleBytes: 50_000_000,
}
