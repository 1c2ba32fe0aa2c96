// Command gatewayd is an SMPP gateway: SMS in over AMQP, out to carriers, receipts billed.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"
)

type cli struct {
	Config string `help:"The configuration file." env:"GATEWAYD_CONFIG" default:"gatewayd.yaml" placeholder:"FILE"`

	Demo            demoCmd         `cmd:"" help:"Run everything locally, with simulated carriers and some traffic."`
	Serve           serveCmd        `cmd:"" help:"Run the gateway."`
	Check           checkCmd        `cmd:"" help:"Validate the configuration and the carrier profiles, offline."`
	Migrate         migrateCmd      `cmd:"" help:"Apply pending database migrations."`
	Account         accountCmd      `cmd:"" help:"Add, change, credit and show accounts."`
	Webhook         webhookCmd      `cmd:"" help:"Post an account's events to a URL."`
	Rates           ratesCmd        `cmd:"" help:"Import and list prices, costs and exchange rates."`
	Networks        networksCmd     `cmd:"" help:"Import the table of number ranges and their mobile networks."`
	Send            sendCmd         `cmd:"" help:"Send one message and follow it."`
	Campaign        campaignCmd     `cmd:"" help:"Send a template to a file of recipients, and follow, pause or cancel that."`
	Trace           traceCmd        `cmd:"" help:"Show the whole history of one message."`
	Inbound         inboundCmd      `cmd:"" help:"List messages from phones."`
	Carrier         carrierCmd      `cmd:"" help:"Probe, import and reload carrier profiles."`
	ControlCommands controlCommands `embed:""`
	PolicyCommands  policyCommands  `embed:""`
	RouteCommands   routeCommands   `embed:""`
	FinanceCommands financeCommands `embed:""`
	UpkeepCommands  upkeepCommands  `embed:""`
	User            userCmd         `cmd:"" help:"Add, change and remove the users of the web console."`
	Sim             simCmd          `cmd:"" help:"Run a simulated carrier, well behaved or not."`
	Version         versionCmd      `cmd:"" help:"Print the version."`
}

func main() {
	if err := execute(); err != nil {
		fmt.Fprintln(os.Stderr, "gatewayd:", err)
		os.Exit(1)
	}
}

func execute() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	var flags cli
	command := kong.Parse(&flags, kong.Name("gatewayd"), kong.BindTo(ctx, (*context.Context)(nil)),
		kong.Description("An SMPP gateway. Try it with: gatewayd demo"),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true}))
	app := &app{configPath: flags.Config, out: os.Stdout}
	defer app.close()
	return command.Run(app)
}
