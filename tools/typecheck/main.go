// Typecheck checks the types of the module in the current folder, with its tests, for each system that is named, such
// as darwin. It compiles nothing, so with an empty build cache it takes a small part of the time of go vet.
package main

import (
	"fmt"
	"os"

	"golang.org/x/tools/go/packages"
)

func main() {
	for _, system := range os.Args[1:] {
		if err := check(system); err != nil {
			fmt.Fprintf(os.Stderr, "%s: %v\n", system, err)
			os.Exit(1)
		}
	}
}

func check(system string) error {
	loaded, err := packages.Load(&packages.Config{
		// With NeedDeps, the dependencies are read from their source.
		Mode:  packages.NeedName | packages.NeedImports | packages.NeedDeps | packages.NeedTypes,
		Env:   append(os.Environ(), "GOOS="+system, "CGO_ENABLED=0"),
		Tests: true,
	}, "./...")
	if err != nil {
		return err
	}
	if count := packages.PrintErrors(loaded); count > 0 {
		return fmt.Errorf("%d errors", count)
	}
	return nil
}
