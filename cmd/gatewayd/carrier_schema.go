package main

import "gatewayd/carriers"

type carrierSchemaCmd struct{}

func (*carrierSchemaCmd) Run(app *app) error {
	schema, err := carriers.Schema()
	if err != nil {
		return err
	}
	_, err = app.out.Write(schema)
	return err
}
