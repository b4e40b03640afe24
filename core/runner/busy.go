package runner

// IsBusy reports whether any run is live.
func (r *Runner) IsBusy() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.live) > 0
}
