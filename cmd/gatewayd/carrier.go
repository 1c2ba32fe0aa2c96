package main

type carrierCmd struct {
	Import carrierImportCmd `cmd:"" help:"Turn the SMPP groups of a kannel.conf into profiles."`
	Schema carrierSchemaCmd `cmd:"" help:"Print the JSON Schema of a profile, for editors."`
}
