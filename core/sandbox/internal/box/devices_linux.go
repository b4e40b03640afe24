package box

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

var (
	devices     = []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"}
	deviceLinks = [][2]string{
		{"/dev/ptmx", "pts/ptmx"}, {"/dev/fd", "/proc/self/fd"},
		{"/dev/stdin", "fd/0"}, {"/dev/stdout", "fd/1"}, {"/dev/stderr", "fd/2"},
	}
	// kernelControls are files of root's, so in a box of root's they could be written without any capability.
	kernelControls = []string{"sys", "sysrq-trigger", "irq", "bus", "fs", "acpi", "scsi", "mtrr", "dynamic_debug"}
	// kernelSecrets tell root, and anyone of the keyring, more than a process needs to know.
	kernelSecrets = []string{"kcore", "keys", "kmsg", "timer_list", "sched_debug", "kpageflags", "kpagecount"}
)

// mountDevices gives the box a /dev with the harmless devices, and a /proc with its own processes.
func (t *fileTree) mountDevices(sharedMemory uint64) error {
	for _, path := range devices {
		// Devices can be written on a read-only mount. Their modes and times cannot.
		device, err := t.machine.cloneAt(path, unix.MOUNT_ATTR_NOSUID|unix.MOUNT_ATTR_RDONLY)
		if errors.Is(err, unix.ENOENT) {
			continue
		}
		if err := t.place(path, device, err); err != nil {
			return err
		}
	}
	for _, link := range deviceLinks {
		if err := t.root.link(link[0], link[1]); err != nil {
			return err
		}
	}
	terminals, err := newFileSystem("devpts", unix.MOUNT_ATTR_NOEXEC, "ptmxmode=666", "mode=620")
	if err := t.place("/dev/pts", terminals, err); err != nil {
		return err
	}
	options := []string{"mode=1777"}
	if sharedMemory > 0 {
		options = append(options, fmt.Sprint("size=", sharedMemory))
	}
	memory, err := newFileSystem("tmpfs", unix.MOUNT_ATTR_NODEV, options...)
	if err := t.place("/dev/shm", memory, err); err != nil {
		return err
	}
	processes, err := newFileSystem("proc", unix.MOUNT_ATTR_NODEV|unix.MOUNT_ATTR_NOEXEC)
	if err := t.place("/proc", processes, err); err != nil {
		return err
	}
	// A covered /proc keeps programs from mounting one of their own, as browsers do, so only root pays that price.
	if os.Getuid() == 0 {
		return t.coverKernelFiles()
	}
	return nil
}

// place attaches a mount that was just made, unless making it failed.
func (t *fileTree) place(path string, made handle, err error) error {
	if err == nil {
		defer made.close()
		err = made.attachAt(t.root, path)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func (t *fileTree) coverKernelFiles() (err error) {
	for _, name := range kernelControls {
		err = errors.Join(err, t.mount(Mount{Kind: ReadOnly, Path: "/proc/" + name, Guard: true}))
	}
	for _, name := range kernelSecrets {
		err = errors.Join(err, t.mount(Mount{Kind: Hidden, Path: "/proc/" + name, Guard: true}))
	}
	return err
}
