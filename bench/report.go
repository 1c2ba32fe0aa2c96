package main

import (
	"fmt"
	"io"
	"runtime"
	"slices"
	"text/tabwriter"
)

func report(out io.Writer, o options, rows []*row) error {
	var baselineRate float64
	if i := slices.IndexFunc(rows, func(r *row) bool { return r.name == baseline }); i >= 0 {
		baselineRate = median(rows[i].sorted(rate))
	}
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "\nMedians of %d rounds of %d messages; %d binds of window %d; %d cores for everything.\n\n",
		o.Rounds, o.Messages, binds, window, runtime.NumCPU())
	fmt.Fprintln(w, "\t\t\t\tCPU µs a message\t\t\t")
	fmt.Fprintln(w, "Scenario\tMessages/s\tRange\tRatio\tgateway\tPostgreSQL\tRabbitMQ\tclient and carrier")
	for _, r := range rows {
		rates, ratio := r.sorted(rate), "-"
		if baselineRate > 0 {
			ratio = fmt.Sprintf("%.2fx", median(rates)/baselineRate)
		}
		fmt.Fprintf(w, "%s\t%.0f\t%.0f-%.0f\t%s", r.title, median(rates), rates[0], rates[len(rates)-1], ratio)
		for part := range cpuParts {
			fmt.Fprintf(w, "\t%.0f", median(r.sorted(func(x result) float64 { return x.cpu[part].Seconds() * 1e6 })))
		}
		fmt.Fprintln(w)
	}
	fmt.Fprintln(w, "\nEvery message reached the carrier once and was reported delivered, and gatewayd's balances are exact.")
	return w.Flush()
}

func rate(r result) float64 { return r.rate }

// sorted lists one figure of every round.
func (r *row) sorted(figure func(result) float64) []float64 {
	var figures []float64
	for _, result := range r.results {
		figures = append(figures, figure(result))
	}
	slices.Sort(figures)
	return figures
}

func median(sorted []float64) float64 {
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
