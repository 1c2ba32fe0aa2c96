package main

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
)

func TestRunbookCommandsParse(t *testing.T) {
	runbook, err := os.ReadFile("../../docs/runbook.md")
	if err != nil {
		t.Fatal(err)
	}
	commands := regexp.MustCompile("`gatewayd ([^`]+)`").FindAllStringSubmatch(string(runbook), -1)
	if len(commands) == 0 {
		t.Fatal("the runbook has no commands")
	}
	parser, quoted := kong.Must(new(cli)), regexp.MustCompile(`".*?"`)
	for _, command := range commands {
		if _, err := parser.Parse(strings.Fields(quoted.ReplaceAllString(command[1], "words"))); err != nil {
			t.Errorf("%s: %v", command[0], err)
		}
	}
}
