package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/user"
	"slices"
	"strconv"
	"time"

	"gatewayd/carriers"
	"gatewayd/internal/cluster"
	"gatewayd/internal/db"
	"gatewayd/internal/ops"
	"gatewayd/routing"
)

// commandUser is the person at the terminal, as the audit log names them.
func commandUser(why string) ops.Actor {
	name := "uid " + strconv.Itoa(os.Getuid())
	if u, err := user.Current(); err == nil {
		name = u.Username
	}
	host, _ := os.Hostname() // the name alone will do
	return ops.Actor{Who: cmp.Or(os.Getenv("SUDO_USER"), name) + "@" + host, Why: why}
}

// record adds a command's action to the audit log.
func (a *app) record(ctx context.Context, action, target, detail string) error {
	return ops.Record(context.WithoutCancel(ctx), a.db, commandUser(""), action, target, detail)
}

type reasonFlag struct {
	Why string `required:"" placeholder:"TEXT" help:"The reason, for the audit log."`
}

type lengthFlag struct {
	For *time.Duration `placeholder:"TIME" help:"End by itself after this long, such as 30m. By default it does not."`
}

// length keeps "--for 0s" from meaning for ever.
func (f lengthFlag) length() (time.Duration, error) {
	if f.For == nil {
		return 0, nil
	} else if *f.For == 0 {
		return 0, ops.OrderError("--for is zero: leave it out for a control without an end")
	}
	return *f.For, nil
}

func untilWhen(c *ops.Control) string {
	if c.Until.IsZero() {
		return "until further notice"
	}
	return "until " + c.Until.UTC().Format(time.DateTime) + " UTC"
}

// order gives the database for an order about a carrier, or "" for none. Running nodes know the
// carriers; without any, the name is checked against the profiles.
func (a *app) order(ctx context.Context, carrier string) (*db.DB, error) {
	d, err := a.database(ctx)
	if err != nil {
		return nil, err
	}
	if nodes, err := cluster.Running(ctx, d); err != nil || nodes > 0 {
		return d, err
	}
	if carrier != "" {
		profiles, err := carriers.LoadDir(a.cfg.CarriersDir)
		if err != nil {
			return nil, err
		} else if !slices.ContainsFunc(profiles, func(p *carriers.Profile) bool { return p.Name == carrier }) {
			return nil, fmt.Errorf("there is no carrier %q in %s", carrier, a.cfg.CarriersDir)
		}
	}
	warnIfStopped(ctx, d)
	return d, nil
}

type targetArgs struct {
	Kind cluster.ControlKind `arg:"" enum:"carrier,class,account" help:"carrier, class or account."`
	Name string              `arg:"" help:"Its name."`
}

type pauseCmd struct {
	targetArgs `embed:""`
	lengthFlag `embed:""`
	reasonFlag `embed:""`
}

func (c *pauseCmd) Run(ctx context.Context, app *app) error {
	length, err := c.length()
	if err != nil {
		return err
	}
	carrier := ""
	if c.Kind == cluster.PausedCarrier {
		carrier = c.Name
	}
	d, err := app.order(ctx, carrier)
	if err != nil {
		return err
	}
	pause, err := ops.Pause(ctx, d, commandUser(c.Why), ops.Target(c.targetArgs), length)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(app.out, "The %s %s is paused %s.\n", c.Kind, c.Name, untilWhen(pause))
	return err
}

type resumeCmd struct {
	targetArgs `embed:""`
	reasonFlag `embed:""`
}

func (c *resumeCmd) Run(ctx context.Context, app *app) error {
	d, err := app.order(ctx, "")
	if err != nil {
		return err
	}
	if err := ops.Resume(ctx, d, commandUser(c.Why), ops.Target(c.targetArgs)); err != nil {
		return err
	}
	_, err = fmt.Fprintf(app.out, "The %s %s is no longer paused.\n", c.Kind, c.Name)
	return err
}

type trafficFlags struct {
	Country string `placeholder:"ISO" help:"Only messages to this country."`
	Prefix  string `help:"Only messages to numbers that start so, such as +62812."`
	Class   string `help:"Only this class."`
	Account string `help:"Only this account's."`
}

func (f trafficFlags) through(carrier string) routing.Forced {
	return routing.Forced{Carrier: carrier, Country: f.Country, Prefix: f.Prefix, Class: f.Class, Account: f.Account}
}

type routeForceCmd struct {
	Carrier      string `arg:"" help:"The carrier that gets the traffic."`
	trafficFlags `embed:""`
	lengthFlag   `embed:""`
	reasonFlag   `embed:""`
}

func (c *routeForceCmd) Run(ctx context.Context, app *app) error {
	length, err := c.length()
	if err != nil {
		return err
	}
	d, err := app.order(ctx, c.Carrier)
	if err != nil {
		return err
	}
	forced, err := ops.ForceRoute(ctx, d, commandUser(c.Why), c.through(c.Carrier), length)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(app.out, "New messages (%s) go through %s %s.\n", forced.Name, c.Carrier, untilWhen(forced))
	return err
}

type routeUnforceCmd struct {
	trafficFlags `embed:""`
	reasonFlag   `embed:""`
}

func (c *routeUnforceCmd) Run(ctx context.Context, app *app) error {
	route := c.through("")
	if err := route.Check(); err != nil {
		return err
	}
	d, err := app.order(ctx, "")
	if err != nil {
		return err
	}
	if err := ops.Resume(ctx, d, commandUser(c.Why), ops.Target{Kind: cluster.ForcedRoute, Name: route.Traffic()}); err != nil {
		return err
	}
	_, err = fmt.Fprintf(app.out, "New messages (%s) are no longer forced.\n", route.Traffic())
	return err
}

type rebindCmd struct {
	Carrier    string  `arg:"" help:"The carrier's name."`
	Bind       *uint16 `placeholder:"N" help:"Only this bind, as gatewayd status numbers them."`
	reasonFlag `embed:""`
}

func (c *rebindCmd) Run(ctx context.Context, app *app) error {
	d, err := app.database(ctx)
	if err != nil {
		return err
	}
	slot := carriers.AllSlots
	if c.Bind != nil {
		slot = int(*c.Bind)
	}
	if err := ops.Rebind(ctx, d, commandUser(c.Why), c.Carrier, slot); err != nil {
		return err
	}
	_, err = fmt.Fprintf(app.out, "%s binds again as soon as what is in flight has been answered.\n", c.Carrier)
	return err
}

type auditLogCmd struct {
	Limit  uint16 `default:"50" help:"How many lines to show."`
	Before int64  `placeholder:"ID" help:"Only lines older than this one."`
	JSON   bool   `help:"Print JSON."`
}

func (c *auditLogCmd) Run(ctx context.Context, app *app) error {
	d, err := app.database(ctx)
	if err != nil {
		return err
	}
	lines, err := ops.AuditLog(ctx, d, c.Before, int(c.Limit))
	if err != nil {
		return err
	}
	return app.show(c.JSON, lines, func(w io.Writer) {
		fmt.Fprintln(w, "ID\tAT (UTC)\tWHO\tACTION\tON\tDETAIL\tWHY")
		for _, l := range lines {
			fmt.Fprintf(w, "%d\t%s\t%s\t%s\t%s\t%s\t%s\n", l.ID, l.At.UTC().Format(time.DateTime), l.Who, l.Action,
				cmp.Or(l.Target, "-"), cmp.Or(l.Detail, "-"), cmp.Or(l.Why, "-"))
		}
	})
}
