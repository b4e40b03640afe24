package probe

import (
	"fmt"
	"os"
)

func environmentOf(pid int) ([]byte, error) { return os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid)) }
