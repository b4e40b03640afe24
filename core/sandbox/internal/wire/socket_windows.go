package wire

import (
	"errors"
	"os"
)

// Pair always fails: Windows has no sandbox.
func Pair() (*Conn, *os.File, error) { return nil, nil, errors.ErrUnsupported }

// Adopt always fails.
func Adopt(*os.File) (*Conn, error) { return nil, errors.ErrUnsupported }

func (*Conn) writeWithFiles([]byte, []*os.File) (int, error) { return 0, errors.ErrUnsupported }

func (*Conn) readWithFiles([]byte) (int, []*os.File, error) { return 0, nil, errors.ErrUnsupported }
