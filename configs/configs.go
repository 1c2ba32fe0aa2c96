// Package configs holds the files that `gatewayd init` writes.
package configs

import "embed"

// Files is this folder.
//
//go:embed *.yaml *.json carriers examples
var Files embed.FS
