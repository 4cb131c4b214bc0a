// Command souk is a market where software agents are hired and paid by the job.
package main

import (
	"os"

	"souk/internal/cli"
)

func main() {
	os.Exit(cli.Run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
