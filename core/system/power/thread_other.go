//go:build !windows

package power

import "errors"

func inhibitFromThread() (release func(), err error) { return nil, errors.ErrUnsupported }
