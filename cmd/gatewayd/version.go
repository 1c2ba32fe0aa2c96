package main

import (
	"fmt"
	"runtime"
	"runtime/debug"
)

type versionCmd struct{}

func (versionCmd) Run(app *app) error {
	version := "(devel)"
	if build, ok := debug.ReadBuildInfo(); ok {
		version = build.Main.Version
	}
	_, err := fmt.Fprintln(app.out, "gatewayd", version, runtime.Version(), runtime.GOOS+"/"+runtime.GOARCH)
	return err
}
