package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"gatewayd/internal/money"
	"gatewayd/internal/rig"
)

const account = "shop"

var price, credit = mustAmount("0.042"), mustAmount("100000000")

func mustAmount(s string) money.Amount {
	amount, err := money.Parse(s)
	if err != nil {
		panic(err)
	}
	return amount
}

// gateway is one `gatewayd serve` with a database, a virtual host and a prepaid account of its own.
// Apart from binds and window, its settings are the defaults.
type gateway struct {
	*rig.Gateway
	lab  *lab
	node *rig.Node
}

func startGateway(ctx context.Context, l *lab, name, carrier string, accountFlags ...string) (*gateway, error) {
	if err := l.startServers(ctx); err != nil {
		return nil, err
	}
	database, err := l.postgres.CreateDatabase(ctx, name)
	if err != nil {
		return nil, err
	}
	vhost, err := l.broker.AddVhost(ctx, name)
	if err != nil {
		return nil, err
	}
	g := &gateway{lab: l}
	g.Gateway, err = rig.New(rig.Options{Binary: l.binary, Dir: filepath.Join(l.dir, name), Postgres: database, AMQP: []string{vhost}})
	if err != nil {
		return nil, err
	}
	limits := []string{"binds: " + strconv.Itoa(binds), "window: " + strconv.Itoa(window)}
	if err := g.WriteProfile(rig.Profile{Name: "carrier", Address: carrier, SMPP: limits}); err != nil {
		return nil, err
	}
	if err := g.AddAccount(ctx, rig.Account{Name: account, Price: price, Credit: credit, Flags: accountFlags}); err != nil {
		return nil, err
	}
	return g, g.serve(ctx, name)
}

func (g *gateway) serve(ctx context.Context, name string) (err error) {
	if dir := g.lab.CPUProfile; dir != "" {
		const variable = "GATEWAYD_CPU_PROFILE"
		if err := os.MkdirAll(dir, 0o750); err != nil {
			return err
		}
		if err := os.Setenv(variable, filepath.Join(dir, name+".pprof")); err != nil {
			return err
		}
		defer os.Unsetenv(variable)
	}
	if g.node, err = g.Serve(ctx); err == nil {
		g.lab.onClose(g.node.Stop) // a clean exit writes the profile
	}
	return err
}

func (g *gateway) processes() processes {
	return processes{cpuGateway: {g.node.PID()}, cpuPostgres: {g.lab.postgres.PID()}, cpuBroker: {g.lab.broker.PID()}}
}

func (g *gateway) verify(ctx context.Context, sent int) error {
	funds, err := g.Funds(ctx, account)
	if want := credit - price*money.Amount(sent); err == nil && (funds.Balance != want || funds.Frozen != 0) {
		err = fmt.Errorf("after %d messages the balance is %s with %s frozen, but should be %s with none",
			sent, funds.Balance, funds.Frozen, want)
	}
	return err
}
