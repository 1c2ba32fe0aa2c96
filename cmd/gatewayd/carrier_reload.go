package main

import (
	"context"
	"errors"
	"fmt"

	"gatewayd/internal/ops"
	"gatewayd/routing"
)

type carrierReloadCmd struct{}

func (carrierReloadCmd) Run(ctx context.Context, app *app) error {
	cfg, err := app.config()
	if err != nil {
		return err
	}
	files, err := routing.LoadFiles(cfg)
	if err != nil {
		return fmt.Errorf("nothing was reloaded:\n%w", err)
	}
	d, err := app.database(ctx)
	if err != nil {
		return err
	}
	nodes, err := ops.Reload(ctx, d)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(app.out, "Valid profiles: %d. Nodes that will reread theirs within a second: %d.\n", len(files.Profiles), nodes)
	return errors.Join(err, app.record(ctx, "reload", "profiles", fmt.Sprint(len(files.Profiles), " profiles")))
}
