// Command bench measures gatewayd, durable and billed, against Kannel storing nothing: in one run,
// on the same simulated carrier, with the same binds and window. It runs on Linux.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/alecthomas/kong"

	"gatewayd/internal/localenv"
)

type options struct {
	Messages   int           `default:"50000" help:"Messages in a round."`
	WarmUp     int           `default:"10000" help:"Messages sent through each system before the first round."`
	Rounds     int           `default:"5" help:"Rounds of each scenario. They take turns, and the median counts."`
	Scenario   []string      `default:"${scenarios}" enum:"${scenarios}" help:"Which of ${scenarios} to run."`
	Patience   time.Duration `default:"30s" help:"Give up on a round when no status has come for this long."`
	CPUProfile string        `name:"cpu-profile" type:"path" placeholder:"DIR" help:"Write each gateway's CPU profile to DIR/SCENARIO.pprof."`
	Keep       bool          `help:"Keep the folder of configurations, logs and data."`
}

func (o *options) Validate() error {
	if o.Messages < 1 || o.Rounds < 1 || o.WarmUp < 1 {
		return errors.New("--messages, --warm-up and --rounds must be at least 1")
	}
	return nil
}

func main() {
	var o options
	cli := kong.Parse(&o, kong.Name("bench"), kong.Description("Measure gatewayd against Kannel."),
		kong.Vars{"scenarios": scenarioNames()})
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, o)
	stop()
	cli.FatalIfErrorf(err)
}

func run(ctx context.Context, o options) (err error) {
	dir, err := localenv.TempDir()
	if err != nil {
		return err
	}
	l := &lab{options: o, dir: dir}
	defer func() {
		err = errors.Join(err, l.close())
		if o.Keep {
			fmt.Println("Kept", dir)
		} else {
			err = errors.Join(err, os.RemoveAll(dir))
		}
	}()

	var rows []*row
	for _, s := range chosenScenarios(o.Scenario) {
		fmt.Printf("Starting and warming up: %s\n", s.title)
		r, err := startRow(ctx, l, s)
		if err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
		rows = append(rows, r)
	}
	for round := 1; round <= o.Rounds; round++ {
		for _, r := range rows {
			result, err := r.measure(ctx, o.Messages)
			if err != nil {
				return fmt.Errorf("%s, round %d: %w", r.name, round, err)
			}
			r.results = append(r.results, result)
			fmt.Printf("Round %d  %-12s %7.0f messages/s\n", round, r.name, result.rate)
		}
	}
	return report(os.Stdout, o, rows)
}
