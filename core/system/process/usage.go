package process

// Usage is what one process takes of the machine.
type Usage struct {
	// Name is the program's, as the process gives it.
	Name    string
	Threads int
	// Memory is in bytes. On Linux it leaves out mapped files, which the system can drop.
	Memory uint64

	pid     int
	started uint64
}
