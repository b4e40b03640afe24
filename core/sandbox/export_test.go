package sandbox

// LimitLandlock makes the sandboxes use no newer Landlock than an older kernel has.
func (s *Sandboxes) LimitLandlock(version int) { s.landlockLimit = version }
