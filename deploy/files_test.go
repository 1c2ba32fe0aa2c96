package deploy

import (
	"encoding/json"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

type alert struct {
	Name        string `yaml:"alert"`
	Expr        string
	Labels      struct{ Severity string }
	Annotations struct{ Runbook string }
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	check(t, err)
	return string(content)
}

func alerts(t *testing.T) (all []alert) {
	var file struct{ Groups []struct{ Rules []alert } }
	check(t, yaml.Unmarshal([]byte(read(t, "prometheus/alerts.yml")), &file))
	for _, g := range file.Groups {
		all = append(all, g.Rules...)
	}
	if len(all) == 0 {
		t.Fatal("there are no alerts")
	}
	return all
}

var labelValues = regexp.MustCompile(`^label_values\((.*), (\w+)\)$`)

func dashboardQueries(t *testing.T) (all []string) {
	var dashboard struct {
		Templating struct {
			List []struct{ Type, Query string }
		}
		Panels []struct {
			Type, Title string
			Targets     []struct{ Expr string }
		}
	}
	check(t, json.Unmarshal([]byte(read(t, "grafana/gatewayd.json")), &dashboard))
	for _, p := range dashboard.Panels {
		if p.Type != "row" && len(p.Targets) == 0 {
			t.Errorf("the panel %s has no query", p.Title)
		}
		for _, target := range p.Targets {
			all = append(all, target.Expr)
		}
	}
	for _, variable := range dashboard.Templating.List {
		if variable.Type == "query" { // label_values is Grafana's own; this asks Prometheus the same
			all = append(all, labelValues.ReplaceAllString(variable.Query, `count by ($2) ($1)`))
		}
	}
	if len(all) == 0 {
		t.Fatal("the dashboard has no queries")
	}
	return all
}

func TestEveryAlertHasARunbookEntryAndATest(t *testing.T) {
	entries := map[string]string{}
	for _, section := range strings.Split(read(t, "../docs/runbook.md"), "\n### ")[1:] {
		name, body, _ := strings.Cut(section, "\n")
		entries[name] = strings.ToLower(strings.TrimSpace(body))
	}
	cases := read(t, "prometheus/alerts_test.yml")
	for _, a := range alerts(t) {
		if !strings.HasPrefix(entries[a.Name], a.Labels.Severity+". ") {
			t.Errorf("the runbook needs an entry %s that starts with its severity, %s", a.Name, a.Labels.Severity)
		}
		if want := "docs/runbook.md#" + strings.ToLower(a.Name); a.Annotations.Runbook != want {
			t.Errorf("%s links to %q, want %s", a.Name, a.Annotations.Runbook, want)
		}
		if !strings.Contains(cases, `alertname="`+a.Name+`"`) {
			t.Errorf("no case in alerts_test.yml fires %s", a.Name)
		}
		delete(entries, a.Name)
	}
	for name := range entries {
		t.Errorf("the runbook's entry %s has no alert", name)
	}
}

// With one node a sum looks right, so no run against the demo would show this mistake.
func TestClusterMetricsAreNotSummedOverNodes(t *testing.T) {
	var ofCluster []string
	for _, row := range regexp.MustCompile("`(gatewayd_\\w+)` \\|[^|]*\\| cluster ").FindAllStringSubmatch(read(t, "../docs/metrics.md"), -1) {
		ofCluster = append(ofCluster, row[1])
	}
	if len(ofCluster) == 0 {
		t.Fatal("docs/metrics.md lists no metric of the cluster")
	}
	queries := dashboardQueries(t)
	for _, a := range alerts(t) {
		queries = append(queries, a.Expr)
	}
	use := regexp.MustCompile(`((?:max|min)(?: by \([\w, ]+\) )?\((?:rate\()?)?(gatewayd_\w+)`)
	for _, query := range queries {
		for _, found := range use.FindAllStringSubmatch(query, -1) {
			if found[1] == "" && slices.Contains(ofCluster, found[2]) {
				t.Errorf("%s must go through max or min first: %s", found[2], query)
			}
		}
	}
}
