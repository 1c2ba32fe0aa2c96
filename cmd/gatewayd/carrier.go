package main

type carrierCmd struct {
	Probe    carrierProbeCmd    `cmd:"" help:"Try a profile against its carrier. Needs no broker or database."`
	Import   carrierImportCmd   `cmd:"" help:"Turn the SMPP groups of a kannel.conf into profiles."`
	Reload   carrierReloadCmd   `cmd:"" help:"Make every running node reread its profiles, and show what each did."`
	Receipts carrierReceiptsCmd `cmd:"" help:"List receipts that are unmatched, ambiguous, unmapped or contradicting."`
	Schema   carrierSchemaCmd   `cmd:"" help:"Print the JSON Schema of a profile, for editors."`
}
