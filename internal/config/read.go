package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The limits of one file.
const (
	maxBytes    = 1 << 20
	maxDepth    = 32
	maxValues   = 200_000 // with aliases expanded
	maxProblems = 50
)

// Read fills the struct that into points to from a YAML file. Its error joins a *Problem for
// everything that is wrong.
//
// Only fields with a yaml tag are read (`yaml:",inline"` embeds a struct). Other tags:
//
//	default:"30s"    used when the key is absent and the field is zero
//	required:"true"  the key must be there
//	enum:"a,b"       the words allowed, in any case
//	min:"1" max:"9"  bounds of a number or a duration
//	path:"true"      a relative path starts from the file's folder
//	doc:"…"          the description in the JSON Schema
//
// A scalar reaches a string or an encoding.TextUnmarshaler exactly as it was typed, with ${NAME}
// expanded. A list of one may be written as its element. A struct that has both keys and an
// UnmarshalText method may be written either way. Each struct's `Check() error` method is called
// once it is filled, innermost first, and may return errors made by At, joined.
func Read(path string, into any) error {
	data, err := ReadText(path)
	if err != nil {
		return err
	}
	return Parse(path, data, into)
}

// ReadText returns a settings file's content without its byte order mark.
func ReadText(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(f, unicode.BOMOverride(transform.Nop)), maxBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxBytes {
		return nil, &Problem{File: path, Text: "is over 1 MiB, the limit for a settings file"}
	}
	return data, nil
}

// Parse is Read for content that is already in memory. The path names it in errors.
func Parse(path string, data []byte, into any) error {
	root, problem := parseYAML(shieldVariables(data))
	if problem != nil {
		problem.File = path
		return problem
	}
	d := decoder{file: path, lines: map[string]int{"": max(root.Line, 1)}}
	d.decode(root, reflect.ValueOf(into).Elem(), "", "")
	slices.SortStableFunc(d.problems, func(a, b *Problem) int { return cmp.Compare(a.Line, b.Line) })
	var all []error
	for _, p := range d.problems {
		all = append(all, p)
	}
	return errors.Join(all...)
}

// Files lists a folder's *.yaml and *.yml files by name, less hidden files and editors' leavings.
func Files(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, entry := range entries {
		name := entry.Name()
		extension := strings.ToLower(filepath.Ext(name))
		if (extension == ".yaml" || extension == ".yml") && !entry.IsDir() && !strings.ContainsAny(name[:1], ".#~") {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths, nil
}

func parseYAML(data []byte) (*yaml.Node, *Problem) {
	root := &yaml.Node{Kind: yaml.MappingNode}
	found := false
	for stream := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		switch err := stream.Decode(&document); {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, syntaxProblem(err, data)
		case isNull(document.Content[0]):
		case found:
			return nil, &Problem{Line: document.Line, Text: "a second YAML document starts here: give it a file of its own"}
		default:
			root, found = document.Content[0], true
		}
	}
}

var (
	syntaxError   = regexp.MustCompile(`^yaml: (?:line (\d+): )?(.*)`)
	unknownAnchor = regexp.MustCompile(`^unknown anchor '(.*)' referenced`)
)

// syntaxProblem words the parser's error. The only source text that it can hold is an alias's
// name, which is most often a password that starts with an asterisk.
func syntaxProblem(err error, data []byte) *Problem {
	parts := syntaxError.FindStringSubmatch(err.Error())
	if parts == nil {
		return &Problem{Text: "is not valid YAML"}
	}
	line, _ := strconv.Atoi(parts[1])
	cause := parts[2]
	hint := "check the indentation (spaces, not tabs) and the space after each colon, and quote a value that starts with punctuation"
	switch alias := unknownAnchor.FindStringSubmatch(cause); {
	case alias != nil:
		before, _, _ := bytes.Cut(data, []byte("*"+alias[1]))
		line = 1 + bytes.Count(before, []byte("\n"))
		cause, hint = "unknown alias", "quote a value that starts with *"
	case strings.Contains(cause, "UTF-8") || strings.Contains(cause, "control characters"):
		hint = "save the file as UTF-8 text"
	case strings.Contains(cause, "max depth"):
		hint = fmt.Sprintf("the limit is %d levels", maxDepth)
	}
	return &Problem{Line: line, Text: fmt.Sprintf("is not valid YAML (%s): %s", cause, hint)}
}
