package carriers

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"gatewayd/dlr"
)

// fields looks a value up by the name that a profile gives. What is missing is "".
type fields func(name string) string

// cleaned makes the values fit to store.
func cleaned(raw fields) fields {
	return func(name string) string {
		if name == "" {
			return ""
		}
		return dlr.Clean(raw(name))
	}
}

// decodeJSON returns nil for what is not JSON. Numbers keep their digits, since they may be ids.
func decodeJSON(body []byte) (document any) {
	decoder := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(body, []byte("\uFEFF"))))
	decoder.UseNumber()
	if decoder.Decode(&document) != nil {
		return nil
	}
	return document
}

func jsonFields(document any) fields {
	return cleaned(func(path string) string {
		switch value := follow(document, path).(type) {
		case string, json.Number, bool:
			return fmt.Sprint(value)
		}
		return ""
	})
}

// follow walks a path such as "messages.0.id".
func follow(document any, path string) any {
	if path == "" {
		return document
	}
	step, rest, _ := strings.Cut(path, ".")
	switch node := document.(type) {
	case map[string]any:
		return follow(node[step], rest)
	case []any:
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(node) {
			return follow(node[i], rest)
		}
	}
	return nil
}
