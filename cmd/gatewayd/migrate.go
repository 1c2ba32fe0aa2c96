package main

import (
	"context"
	"fmt"
)

type migrateCmd struct{}

func (migrateCmd) Run(ctx context.Context, app *app) error {
	if _, err := app.database(ctx); err != nil {
		return err
	}
	_, err := fmt.Fprintln(app.out, "The database is up to date.")
	return err
}
