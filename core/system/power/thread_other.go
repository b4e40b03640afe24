//go:build !windows

package power

import "errors"

func holdThread() (release func(), err error) { return nil, errors.ErrUnsupported }
