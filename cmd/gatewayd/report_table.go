package main

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"gatewayd/internal/sheet"
)

// table is a report for a terminal or a spreadsheet. Each row has its texts, then its values.
type table struct {
	title         string
	texts, values []string // headings
	rows          [][]string
	notes         []string
}

func (t *table) add(cells ...string) { t.rows = append(t.rows, cells) }

type tableFormat struct {
	JSON bool `xor:"format" help:"Print JSON."`
	CSV  bool `xor:"format" help:"Print CSV."`
}

// print shows v as JSON, or else the table.
func (f tableFormat) print(app *app, v any, t *table) error {
	if !f.CSV {
		return app.show(f.JSON, v, t.writeText)
	}
	for _, note := range t.notes {
		fmt.Fprintln(os.Stderr, note)
	}
	return t.writeCSV(app.out)
}

func (t *table) writeText(w io.Writer) {
	printable := func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}
	fmt.Fprintf(w, "%s\n%s\n", t.title, strings.ToUpper(strings.Join(slices.Concat(t.texts, t.values), "\t")))
	for _, row := range t.rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = strings.Map(printable, cell)
		}
		fmt.Fprintln(w, strings.Join(cells, "\t"))
	}
	for _, note := range t.notes {
		fmt.Fprintln(w, note)
	}
}

func (t *table) writeCSV(w io.Writer) error {
	out, err := sheet.NewWriter(w, slices.Concat(t.texts, t.values)...)
	if err != nil {
		return err
	}
	for _, row := range t.rows {
		cells := make([]sheet.Cell, len(row))
		for i, cell := range row {
			if cells[i] = sheet.Value(cell); i < len(t.texts) && t.texts[i] != "day" {
				cells[i] = sheet.Text(cell)
			}
		}
		if err := out.Write(cells...); err != nil {
			return err
		}
	}
	return out.Flush()
}

func counts[N ~int | ~int64](numbers ...N) (cells []string) {
	for _, n := range numbers {
		cells = append(cells, strconv.FormatInt(int64(n), 10))
	}
	return cells
}

func blankZero[N ~int | ~int64](n N) string {
	if n == 0 {
		return ""
	}
	return counts(n)[0]
}
