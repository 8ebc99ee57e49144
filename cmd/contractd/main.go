// Command contractd tests the promises in data contracts that the warehouse doesn't enforce.
package main

import (
	"os"
	_ "time/tzdata" // the image has no zone files

	"github.com/contractd/contractd/internal/cli"
)

// version is set by the linker for a release.
var version string

func main() { os.Exit(cli.Main(version)) }
