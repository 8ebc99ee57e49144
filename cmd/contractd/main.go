// Command contractd tests the promises in data contracts that the warehouse doesn't enforce.
package main

import (
	"os"
	_ "time/tzdata"

	"github.com/contractd/contractd/internal/cli"
	"github.com/contractd/contractd/internal/warehouse/duckdb"
)

// version is set by the linker for a release.
var version string

func main() {
	program := cli.Program{Version: version, Wiring: wiring(), RunDemoScript: duckdb.Exec}
	os.Exit(cli.Main(program))
}
