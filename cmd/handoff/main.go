// Command handoff moves work between coding agents.
package main

import (
	"os"

	"handoff/internal/frontend/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
